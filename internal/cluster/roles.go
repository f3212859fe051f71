package cluster

import (
	"context"
	"slices"
	"strings"
	"time"

	cmd "redoubt/internal/command"
	"redoubt/internal/control"
	"redoubt/internal/group"
	"redoubt/internal/hashslot"
)

func hasLongID(id string) func(control.Node) bool {
	return func(node control.Node) bool { return node.ID.Long() == id && !node.Witness }
}

func nodeNamed(t *control.Topology, id string) *control.Node {
	if at := slices.IndexFunc(t.Nodes, hasLongID(id)); at >= 0 {
		return &t.Nodes[at]
	}
	return nil
}

func isHead(t *control.Topology, node *control.Node) bool {
	head := t.HeadOf(node.Shard)
	return head != nil && head.ID == node.ID
}

func errUnknownNode(id string) error { return refusal("Unknown node %s", cmd.Quotable([]byte(id))) }

func (c *Cluster) replicate(ctx context.Context, args []string) error {
	return c.Group.Until(ctx, func(s group.State) (bool, error) {
		t := s.Topology()
		switch primary := nodeNamed(t, args[0]); {
		case primary == nil:
			return false, errUnknownNode(args[0])
		case primary.ID == s.Node.ID:
			return false, refusal("Can't replicate myself")
		case primary.Shard == s.Node.Shard && !isHead(t, &s.Node):
			return s.Follows(), nil
		case !isHead(t, primary):
			return false, refusal("I can only replicate a master, not a replica.")
		case isHead(t, &s.Node) && t.HoldsData(s.Node.Shard):
			return false, refusal("To set a master the node must be empty and without assigned slots.")
		default:
			return false, s.Replicate(primary.Shard)
		}
	})
}

// takeOver needs no FORCE, since a primary that is down is replaced unasked.
func (c *Cluster) takeOver(ctx context.Context, args []string) error {
	option := strings.ToLower(strings.Join(args, " "))
	if option != "" && option != "force" && option != "takeover" {
		return cmd.ErrSyntax
	}
	view := c.Group.View()
	self := view.Node(view.Self)
	if self == nil || view.Shards[self.Shard].Head == self.ID && view.Shards[self.Shard].IsServing {
		return refusal("You should send CLUSTER FAILOVER to a replica")
	}
	force := option == "takeover" && !view.Shards[self.Shard].IsServing && !self.IsInSync
	return patiently(ctx, 5*time.Second, func(ctx context.Context) error {
		if now := c.Group.View(); now.Group == view.Group && now.Shards[self.Shard].Primary == self.ID && now.Shards[self.Shard].IsServing {
			return nil
		}
		return c.Group.Failover(ctx, self.ID.String(), force)
	})
}

func (c *Cluster) forget(ctx context.Context, args []string) error {
	view := c.Group.View()
	at := slices.IndexFunc(view.Nodes, func(node control.NodeView) bool { return hasLongID(args[0])(node.Node) })
	switch self := view.Node(view.Self); {
	case slices.ContainsFunc(view.Banned, hasLongID(args[0])): // tools tell every node
		return nil
	case at < 0:
		return errUnknownNode(args[0])
	case view.Nodes[at].ID == view.Self:
		return refusal("I tried hard but I can't forget myself...")
	case self != nil && view.Shards[self.Shard].Head == view.Nodes[at].ID:
		return refusal("Can't forget my master!")
	}
	id := view.Nodes[at].ID
	err := patiently(ctx, time.Second, func(ctx context.Context) error { return c.Group.Remove(ctx, id.String(), false) })
	if node := new(c.Group.View()).Node(id); err != nil && node != nil && !node.IsLive {
		return c.Group.Remove(ctx, id.String(), true)
	}
	return err
}

func (c *Cluster) reset(ctx context.Context, args []string) error {
	option := strings.ToLower(strings.Join(args, " "))
	if option != "" && option != "soft" && option != "hard" {
		return cmd.ErrSyntax
	}
	c.joining.Lock()
	defer c.joining.Unlock()
	defer c.hold(hashslot.Every())()
	var kept hashslot.Set
	var isPrimary, mayBeLastCopy bool
	err := c.Group.Until(ctx, func(s group.State) (bool, error) {
		view, t := s.View(), s.Topology()
		if self := view.Node(view.Self); self != nil {
			kept, isPrimary = t.SlotsOf(self.Shard).With(importedBy(t, self.Shard)), isHead(t, &self.Node)
			mayBeLastCopy = self.IsInSync && !view.Node(view.Shards[self.Shard].Head).IsLive
		}
		return !c.Engine.Loading(), nil
	})
	switch hasKeys := c.countKeys(kept) > 0; {
	case err != nil:
		return err
	case hasKeys && isPrimary:
		return refusal("CLUSTER RESET can't be called with master nodes containing keys")
	case hasKeys && mayBeLastCopy && option != "hard":
		return refusal("This replica may have the last copy of its keys, as its primary is out of reach. CLUSTER RESET HARD deletes them")
	}
	if err := patiently(ctx, 2*time.Second, c.resign); err != nil {
		c.Logger.Warn("Leaving a cluster that still counts on this node; run CLUSTER FORGET there", "node", c.Group.View().Self.Long(), "cause", err)
	}
	return c.startAfresh(ctx, group.NewNodeID())
}

// startAfresh makes this node an empty cluster of its own.
func (c *Cluster) startAfresh(ctx context.Context, id control.NodeID) error {
	err := c.Group.Reset(context.WithoutCancel(ctx), id)
	if c.Reroute(); err == nil {
		err = c.Engine.DropSlots(c.ctx, hashslot.Every())
	}
	return err
}

// resign has the cluster remove this node, whose slots are empty. Or else it would wait for a voter and a
// copy that never come back, and a script that flushes and resets each node in turn would hang halfway.
func (c *Cluster) resign(ctx context.Context) error {
	t, own, err := c.standing(ctx)
	view := c.Group.View()
	if err != nil || len(view.Nodes) == 1 || view.Node(view.Self) == nil {
		return err
	}
	others := slices.DeleteFunc(view.Nodes, func(node control.NodeView) bool { return node.ID == view.Self || !node.IsLive })
	if len(others) == 0 || view.Leader == 0 {
		return control.ErrNoMajority
	}
	hasHeir := slices.ContainsFunc(others, func(node control.NodeView) bool { return node.Shard == own && node.IsInSync })
	if slots := t.SlotsOf(own); !slots.IsEmpty() && !hasHeir {
		if err := c.disown(ctx, t, own, slots); err != nil {
			return err
		}
	}
	_, err = c.Group.Call(ctx, others[0].Address, "REMOVE", view.Self.String())
	return err
}

func importedBy(t *control.Topology, shard int) (slots hashslot.Set) {
	for _, open := range t.Open {
		if open.To == shard {
			slots.Add(open.Slot)
		}
	}
	return slots
}
