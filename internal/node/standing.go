package node

import (
	"slices"

	"redoubt/internal/config"
	"redoubt/internal/endpoint/health"
	"redoubt/internal/group"
	"redoubt/internal/watch"
)

// standing is what the health checks show.
func (n *node) standing() health.Standing {
	switch {
	case n.watcher != nil:
		return health.Standing{IsHealthy: !slices.ContainsFunc(n.watcher.Pictures(), func(p *watch.Picture) bool { return !p.IsAuthorized() })}
	case n.isWitness():
		return n.witnessStanding()
	case !n.hasLoaded() || n.engine.Loading():
		return health.Standing{}
	}
	standing := n.serverStanding()
	standing.IsHealthy = standing.IsHealthy && n.store.WriteRefusal() == nil
	return standing
}

func (n *node) isWitness() bool { return n.store == nil }

// hasLoaded also says that the loops run, which a server's group needs before it is asked anything.
func (n *node) hasLoaded() bool {
	select {
	case <-n.ready:
		return true
	default:
		return false
	}
}

func (n *node) witnessStanding() (standing health.Standing) {
	n.group.With(func(s group.State) { standing.IsHealthy = s.IsInTouch() })
	return standing
}

func (n *node) serverStanding() (standing health.Standing) {
	link := n.replication.Status().Link
	isFed := link != nil && link.IsUp && n.engine.ShowsData()
	if n.group == nil {
		return health.Standing{IsHealthy: link == nil || isFed, IsPrimary: link == nil, IsReplica: isFed}
	}
	n.group.With(func(s group.State) {
		if s.IsSpare() {
			standing.IsHealthy = s.IsInTouch()
			return
		}
		standing.IsPrimary, standing.IsReplica = s.HasLease(), isFed && s.Follows() && s.IsInSyncWithPrimary()
		standing.IsHealthy = standing.IsPrimary || standing.IsReplica
	})
	return standing
}

// watchedServers names none unless a majority of the sentinels agrees, since the others
// may have failed over. A check beside a cut-off primary would otherwise go on passing.
func (n *node) watchedServers(name string) (servers health.Servers) {
	p := n.watcher.Picture(name)
	if p == nil || p.Usable < p.Majority {
		return servers
	}
	if primary := p.Primary; primary.Down == 0 && primary.HasReported && !primary.IsReplica {
		servers.Primaries = []config.Endpoint{primary.Address}
	}
	for _, replica := range p.Replicas {
		if replica.IsInStep && !replica.IsHidden {
			servers.Replicas = append(servers.Replicas, replica.Address)
		}
	}
	return servers
}
