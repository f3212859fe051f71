package cluster

import (
	"redoubt/internal/control"
	"redoubt/internal/dataset"
	"redoubt/internal/group"
	"redoubt/internal/hashslot"
	"redoubt/internal/uptime"
)

// claimOf returns nil unless the node is its shard's primary.
func claimOf(s group.State) *dataset.Claim {
	if s.Leads() == 0 {
		return nil
	}
	t, own := s.Topology(), s.Node.Shard
	claim := &dataset.Claim{Group: t.Group, Shard: own, Layout: t.Layout, Owners: map[int]hashslot.Set{}, Open: map[int]hashslot.Set{}}
	for shard := range t.Shards {
		if slots := t.SlotsOf(shard); !slots.IsEmpty() {
			claim.Owners[shard] = slots
		}
	}
	for _, open := range t.Open {
		if open.To == own || t.OwnerOf(open.Slot) == own {
			claim.Open[open.To] = claim.Open[open.To].With(hashslot.Range(open.Slot, open.Slot))
		}
	}
	return claim
}

// LedShard returns the last claim of the shard whose primary this node is. It is nil for a spare, and until the log has one.
func (c *Cluster) LedShard() (claim *dataset.Claim) {
	c.Group.With(func(s group.State) {
		if last := c.Data.Claim(); last != nil && s.Serves() && isOwnAndInUse(last, s.Topology(), s.Node.Shard) {
			claim = last
		}
	})
	return claim
}

func isOwnAndInUse(claim *dataset.Claim, t *control.Topology, shard int) bool {
	return claim.Group == t.Group && claim.Shard == shard && (t.IsInUse(shard) || !claim.Own().IsEmpty())
}

// HasLease reports that no other node can have acknowledged a write of this one's shard.
func (c *Cluster) HasLease() (has bool) {
	c.Group.With(func(s group.State) { has = s.Serves() && s.Gate().LeaseUntil > uptime.Now() })
	return has
}
