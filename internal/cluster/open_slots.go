package cluster

import (
	"context"
	"slices"
	"strings"

	cmd "redoubt/internal/command"
	"redoubt/internal/control"
	"redoubt/internal/group"
	"redoubt/internal/hashslot"
)

// Redis's tools move a slot by opening it, sending each key with MIGRATE, and closing it. Redis
// keeps a mark at each end. Here one record stands for both, so it outlasts a failover.

// setting is a CLUSTER SETSLOT, and the state that it has found.
type setting struct {
	slot                    int
	alone                   hashslot.Set
	own, owner, next, named int // shards
}

func (c *Cluster) setSlot(ctx context.Context, args []string) error {
	action := strings.ToLower(args[1])
	s, err := c.readSetting(ctx, action, args)
	// The steps of an ordinary move come by the thousand, and are right on a node that is behind.
	if err != nil || action == "stable" || action == "node" && s.named != s.next && (s.named != s.owner || s.next != control.NoShard) {
		c.Group.CatchUp(ctx)
		s, err = c.readSetting(ctx, action, args)
	}
	switch {
	case err != nil:
		return err
	case action == "importing":
		return c.haveOpen(ctx, s.alone, s.own)
	case action == "migrating" && s.named != s.own:
		return c.haveOpen(ctx, s.alone, s.named)
	case action == "node":
		return c.settle(ctx, s)
	case action == "stable" && s.next != control.NoShard && (s.own == s.owner || s.own == s.next):
		return c.rollBack(ctx, s)
	}
	return nil
}

func (c *Cluster) readSetting(ctx context.Context, action string, args []string) (*setting, error) {
	t, own, err := c.standing(ctx)
	if err != nil {
		return nil, err
	} else if own == control.NoShard {
		return nil, refusal("Please use SETSLOT only with masters.")
	}
	slot, err := parseSlot(args[0])
	if err != nil {
		return nil, err
	}
	s := &setting{slot: slot, alone: hashslot.Range(slot, slot), own: own, owner: t.OwnerOf(slot), next: t.OpenTo(slot)}
	if isFree(t, slot) {
		s.owner = control.NoShard
	}
	return s, s.check(t, action, args[2:])
}

func (s *setting) check(t *control.Topology, action string, args []string) error {
	switch {
	case action == "stable" && len(args) == 0:
		return nil
	case len(args) != 1 || action != "importing" && action != "migrating" && action != "node":
		return refusal("Invalid CLUSTER SETSLOT action or number of arguments. Try CLUSTER HELP")
	case action == "migrating" && s.owner != s.own:
		return refusal("I'm not the owner of hash slot %d", s.slot)
	case action == "importing" && s.owner == s.own:
		return refusal("I'm already the owner of hash slot %d", s.slot)
	}
	switch node := nodeNamed(t, args[0]); {
	case node == nil && action == "node":
		return errUnknownNode(args[0])
	case node == nil:
		return refusal("I don't know about node %s", cmd.Quotable([]byte(args[0])))
	case !isHead(t, node):
		return refusal("Target node is not a master")
	default:
		s.named = node.Shard
		return nil
	}
}

// haveOpen is open on a shard's primary. It returns once this node goes by the outcome.
func (c *Cluster) haveOpen(ctx context.Context, slot hashslot.Set, target int) error {
	isOpen := func(s group.State) bool { return !slot.Within(importedBy(s.Topology(), target)).IsEmpty() }
	var wasOpen bool
	var err error
	if c.Group.With(func(s group.State) { wasOpen = isOpen(s) }); !wasOpen {
		if err = c.askPrimary(ctx, target, request{Verb: openSlot, Slots: slot}, nil); err == nil {
			err = c.Group.Until(ctx, func(s group.State) (bool, error) { return isOpen(s), nil })
		}
	}
	c.Reroute()
	return err
}

func (c *Cluster) open(ctx context.Context, alone hashslot.Set) error {
	slot := slices.Collect(alone.All())[0]
	return c.acquire(ctx, alone, func(s group.State) (isDone bool, err error) {
		if s.Leads() == 0 {
			return false, errNotPrimary
		} else if s.Topology().OwnerOf(slot) == s.Node.Shard {
			return false, refusal("I'm already the owner of hash slot %d", slot)
		}
		return s.Topology().OpenTo(slot) == s.Node.Shard, nil
	}, func(s group.State) error { return s.OpenSlot(slot) })
}

func errBeingMoved(slot int) error {
	return refusal("Hash slot %d is being moved to another node", slot)
}

// settle is SETSLOT NODE, which in Redis can drop keys. Here they are moved, or else it is refused.
func (c *Cluster) settle(ctx context.Context, s *setting) error {
	switch {
	case s.next == control.NoShard && s.owner == s.named:
		return nil
	case s.owner == control.NoShard:
		if err := c.askPrimary(ctx, s.named, request{Verb: claimSlots, Slots: s.alone}, nil); err != nil {
			return err
		}
		return c.awaitSettled(ctx, s.alone, s.named)
	case s.next == s.named:
		if s.own == s.named {
			defer c.hold(s.alone)() // or a client that the source has sent here would be sent back
		}
		return c.haveYield(ctx, s.owner, s.alone, s.named)
	case s.owner == s.named:
		return c.rollBack(ctx, s)
	case s.next != control.NoShard:
		return errBeingMoved(s.slot)
	case !c.Group.View().Shards[s.owner].IsServing:
		return refusal("The owner of hash slot %d is down. Bring it back; or, to give up its keys, CLUSTER FORGET its nodes", s.slot)
	}
	if _, hasKeys := c.findKeys(s.alone); hasKeys {
		return errStillHoldsKeys(s.slot)
	}
	return c.moveWhole(ctx, s.alone, s.named)
}

func (c *Cluster) moveWhole(ctx context.Context, slots hashslot.Set, to int) error {
	plan := control.Plan{Purpose: "carry out CLUSTER SETSLOT", Transfers: []control.Transfer{{To: to, Slots: slots}}}
	if err := c.begin(ctx, &plan); err != nil {
		return err
	}
	return c.awaitSettled(ctx, slots, to)
}

// rollBack leaves an open slot with its owner. If keys have gone, the rest follow and all come back at once:
// one that came back alone could pass a client that ASK has sent the other way.
func (c *Cluster) rollBack(ctx context.Context, s *setting) error {
	if s.owner == control.NoShard {
		s.named = s.next // which has all the keys that are left
		return c.settle(ctx, s)
	}
	if err := c.haveYield(ctx, s.next, s.alone, s.owner); !isForHoldingKeys(err) {
		return err
	}
	if err := c.askPrimary(ctx, s.owner, request{Verb: finishSlot, Slots: s.alone, To: s.next}, nil); err != nil {
		return err
	}
	if err := c.awaitSettled(ctx, s.alone, s.next); err != nil {
		return err
	}
	return c.moveWhole(ctx, s.alone, s.owner)
}
