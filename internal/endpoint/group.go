package endpoint

import (
	"redoubt/internal/control"
	"redoubt/internal/group"
)

// OfGroup returns the directory of a group's own data.
func OfGroup(g *group.Group) Directory { return ofGroup{g} }

type ofGroup struct{ *group.Group }

func (g ofGroup) Services() []Service {
	return []Service{serviceOf(g.View(), g.Settings.Current().Group.Name)}
}

func serviceOf(view control.View, name string) Service {
	service := Service{Name: name, Speaks: view.Leader == view.Self}
	for _, shard := range view.Shards {
		service.Epoch = max(service.Epoch, shard.Epoch)
	}
	for _, node := range view.Nodes {
		switch shard := view.Shards[node.Shard]; {
		case node.Witness || !shard.IsInUse:
		case node.ID == shard.Primary:
			if view.VouchesFor(shard) {
				service.Primaries = append(service.Primaries, node.Address)
			}
		case node.IsFitToRead():
			service.Replicas = append(service.Replicas, node.Address)
		}
	}
	return service
}
