package steer

import (
	"slices"

	"redoubt/internal/control"
)

// Health sums up a view. Its number is the exit status of redoubt status, where 1 is any failure to ask.
type Health int

// The states of a group.
const (
	Healthy    Health = 0
	Degraded   Health = 2
	NotServing Health = 3
)

func (h Health) String() string {
	return map[Health]string{Healthy: "healthy", Degraded: "degraded", NotServing: "not serving"}[h]
}

// HealthOf calls a group healthy if it has no problem, every copy is in sync, and it would outlive its primary.
func HealthOf(view control.View) Health {
	switch {
	case len(view.Shards) == 0, slices.ContainsFunc(view.Shards, func(s control.ShardView) bool { return !s.IsServing }):
		return NotServing
	case len(view.Problems) > 0,
		slices.ContainsFunc(view.Shards, func(s control.ShardView) bool { return !s.CanFailOver }),
		slices.ContainsFunc(view.Nodes, func(n control.NodeView) bool { return !n.IsLive || !n.Witness && !n.IsInSync }):
		return Degraded
	}
	return Healthy
}
