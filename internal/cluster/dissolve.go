package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"redoubt/internal/config"
	"redoubt/internal/control"
	"redoubt/internal/group"
	"redoubt/internal/hashslot"
)

// Two logs of Raft cannot be merged. So of two clusters of several nodes, one that has no keys
// is dissolved: its nodes leave it one by one, keeping their IDs, and join the other as lone nodes do.

// rosterEntry is a member of a cluster that may be dissolved.
type rosterEntry struct {
	Address   string `json:"address"`
	Primary   string `json:"primary,omitempty"` // its long ID, if this is a replica
	IsWitness bool   `json:"witness,omitempty"`
}

// rosterOf puts the replicas first, or else a primary would leave its slots to them.
func rosterOf(t *control.Topology) (roster []rosterEntry) {
	for _, node := range t.Nodes {
		if entry := (rosterEntry{Address: node.Address, IsWitness: node.Witness}); node.Witness || isHead(t, &node) {
			roster = append(roster, entry)
		} else {
			entry.Primary = t.HeadOf(node.Shard).ID.Long()
			roster = slices.Insert(roster, 0, entry)
		}
	}
	return roster
}

// dissolveEither chooses the same cluster whichever asks, or they could change places.
func (c *Cluster) dissolveEither(ctx context.Context, a, b introduction) error {
	if a.Group < b.Group {
		a, b = b, a
	}
	for range 2 {
		if hasKeys, err := c.clusterHasKeys(ctx, a); err != nil {
			return err
		} else if !hasKeys {
			return c.dissolve(ctx, a, b.Node.Address)
		}
		a, b = b, a
	}
	return errBothHoldData
}

func (c *Cluster) dissolve(ctx context.Context, member introduction, into string) error {
	if slices.ContainsFunc(member.Roster, func(entry rosterEntry) bool { return entry.IsWitness }) {
		return fmt.Errorf("the cluster of %s has a sentinel, which cannot follow it into another; remove that first", member.Node.Address)
	}
	ctx = context.WithoutCancel(ctx) // or it would be left in two parts
	roster := member.Roster
	for i := 0; i < len(roster); i++ {
		var latest []rosterEntry
		if err := c.ask(ctx, roster[i].Address, request{Verb: leaveCluster, From: member.Group, Address: into}, &latest); err != nil {
			return fmt.Errorf("%s cannot leave its cluster for that of %s: %w", roster[i].Address, into, err)
		}
		for _, entry := range latest { // some may have joined meanwhile
			if !slices.ContainsFunc(roster, func(known rosterEntry) bool { return known.Address == entry.Address }) {
				roster = append(roster, entry)
			}
		}
	}
	for _, entry := range roster {
		if entry.Primary == "" {
			continue
		}
		if err := c.ask(ctx, entry.Address, request{Verb: followPrimary, Primary: entry.Primary}, nil); err != nil {
			return fmt.Errorf("%s has joined, but no longer follows its primary: %w", entry.Address, err)
		}
	}
	return nil
}

// defect takes this node from one cluster to that at an address, with those of its slots that are free there. It returns whom it has left.
func (c *Cluster) defect(ctx context.Context, from, address string) (left []rosterEntry, err error) {
	to, err := config.ParseEndpoint(address)
	if err != nil {
		return nil, err
	}
	c.defecting.Lock()
	defer c.defecting.Unlock()
	c.isDefecting.Store(true)
	defer c.isDefecting.Store(false)
	c.Group.CatchUp(ctx)
	t, own, err := c.standing(ctx)
	if err != nil || t.Group != from {
		return nil, err
	}
	slots := t.SlotsOf(own)
	if len(t.Nodes) > 1 {
		if left, err = c.secede(ctx, t); err != nil {
			return nil, err
		}
	}
	if err := c.uniteWith(ctx, to, nil, true); err != nil {
		return nil, err
	}
	if t, _, err = c.standing(ctx); err != nil || slots.Without(t.Assigned()).IsEmpty() {
		return left, err
	}
	return left, c.claim(ctx, slots.Without(t.Assigned()))
}

// secede may keep the node's ID, as the cluster that had its votes has banned it.
func (c *Cluster) secede(ctx context.Context, t *control.Topology) (left []rosterEntry, err error) {
	c.joining.Lock()
	defer c.joining.Unlock()
	defer c.hold(hashslot.Every())()
	self := c.Group.View().Self
	if node := t.Node(self); node == nil || c.countKeys(t.SlotsOf(node.Shard).With(importedBy(t, node.Shard))) > 0 {
		return nil, errors.New("it has been removed, or has got keys meanwhile")
	}
	if err := patiently(ctx, 10*time.Second, c.resign); err != nil {
		return nil, err
	}
	c.Group.With(func(s group.State) { left = rosterOf(s.Topology()) })
	return left, c.startAfresh(ctx, self)
}
