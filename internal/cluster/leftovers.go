package cluster

import (
	"redoubt/internal/group"
	"redoubt/internal/hashslot"
)

// sweeper deletes the keys that a move has left behind, at either end.
type sweeper struct {
	*Cluster
	cleanLayout uint64
	cleanGroup  string
}

// dropLeftovers spares slots without an owner, as nobody else has their keys.
func (w *sweeper) dropLeftovers() {
	var others hashslot.Set
	var layout, epoch uint64
	var name string
	w.Group.With(func(s group.State) {
		if t := s.Topology(); s.Serves() && (t.Layout != w.cleanLayout || t.Group != w.cleanGroup) {
			others, layout, epoch, name = t.Assigned().Without(t.SlotsOf(s.Node.Shard)), t.Layout, s.Leads(), t.Group
			if move := s.Incoming(); move != nil {
				others = others.Without(move.Slots)
			}
			for _, open := range t.Open {
				others = others.Without(hashslot.Range(open.Slot, open.Slot))
			}
		}
	})
	if epoch == 0 || w.Engine.Loading() {
		return
	}
	if w.Reroute(); w.countKeys(others) > 0 { // until then, a move that has ended could add more
		ctx, cancel := w.while(func(s group.State) bool { return s.Leads() == epoch })
		defer cancel()
		if w.Engine.DropSlots(ctx, others) != nil {
			return
		}
	}
	w.cleanLayout, w.cleanGroup = layout, name
}
