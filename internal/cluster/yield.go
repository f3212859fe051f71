package cluster

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"redoubt/internal/control"
	"redoubt/internal/group"
	"redoubt/internal/hashslot"
)

// isSettled reports that some slots are one shard's, and not open.
func isSettled(t *control.Topology, slots hashslot.Set, owner int) bool {
	for slot := range slots.All() {
		if t.OwnerOf(slot) != owner || t.OpenTo(slot) != control.NoShard {
			return false
		}
	}
	return true
}

// haveYield is yield on a shard's primary. It returns once this node goes by the outcome.
func (c *Cluster) haveYield(ctx context.Context, shard int, slots hashslot.Set, to int) error {
	if err := c.askPrimary(ctx, shard, request{Verb: yieldSlots, Slots: slots, To: to}, nil); err != nil {
		return err
	}
	return c.awaitSettled(ctx, slots, to)
}

func (c *Cluster) awaitSettled(ctx context.Context, slots hashslot.Set, owner int) error {
	defer c.Reroute()
	return c.Group.Until(ctx, func(s group.State) (bool, error) { return isSettled(s.Topology(), slots, owner), nil })
}

// mayYield reports that no third shard can have keys of the slots.
func mayYield(t *control.Topology, slots hashslot.Set, from, to int) bool {
	for slot := range slots.All() {
		owner, next := t.OwnerOf(slot), t.OpenTo(slot)
		if (owner != from || next != to) && (owner != to || next != from) {
			return false
		}
	}
	return true
}

// yield gives up slots in which this primary has no keys: to nobody, or to the other end of an open slot.
func (c *Cluster) yield(ctx context.Context, slots hashslot.Set, to int) error {
	var epoch uint64
	var isDone bool
	err := c.Group.Until(ctx, func(s group.State) (bool, error) {
		if epoch = s.Leads(); epoch == 0 {
			return false, errNotPrimary
		}
		if isDone = isSettled(s.Topology(), slots, to); isDone {
			return true, nil
		} else if err := s.CanDecide(); err != nil {
			return false, err
		}
		return s.Serves() && mayYield(s.Topology(), slots, s.Node.Shard, to), nil // this node may be behind the asker
	})
	if err != nil || isDone {
		return err
	}
	release := c.hold(slots)
	if slot, hasKeys := c.findKeys(slots); hasKeys {
		release()
		return errStillHoldsKeys(slot)
	}
	outcome := make(chan error, 1)
	go func() { // the slots stay held until it is decided, however long that takes
		defer release()
		outcome <- c.proposeUntilDecided(epoch, slots, to)
	}()
	select {
	case err := <-outcome:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(yieldTimeout):
		return errors.New("the cluster has not decided in time, and may yet; see redoubt status")
	}
}

func errStillHoldsKeys(slot int) error {
	return refusal("Can't assign hashslot %d to a different node while I still hold keys for this hash slot.", slot)
}

// isForHoldingKeys goes by the text, which is all that comes from another node.
func isForHoldingKeys(err error) bool {
	return err != nil && strings.Contains(err.Error(), "still hold keys")
}

// findKeys returns the first of some slots in which clients can see a key. While the data is being loaded, that may be any.
func (c *Cluster) findKeys(slots hashslot.Set) (slot int, hasKeys bool) {
	view := c.Data.Space.NewView(nil)
	c.Data.WithAllKeys(func() {
		for slot = range slots.All() {
			if hasKeys = view.Shows(slot) && view.CountInSlot(slot) > 0 || c.Engine.Loading(); hasKeys {
				break
			}
		}
	})
	return slot, hasKeys
}

const yieldTimeout = 10 * time.Second

var errNotPrimary = errors.New("the node that was asked is no longer the primary; try again")

// proposeUntilDecided ends only in a layout in which it has not proposed, so that no proposal is left that could hold.
func (c *Cluster) proposeUntilDecided(epoch uint64, slots hashslot.Set, to int) (outcome error) {
	for isOver := false; !isOver && c.ctx.Err() == nil && c.Group.Err() == nil; {
		_ = c.Group.Until(c.ctx, func(s group.State) (bool, error) { // it is tried again
			switch t := s.Topology(); {
			case isSettled(t, slots, to):
			case s.Leads() != epoch:
				outcome = errNotPrimary
			case !mayYield(t, slots, s.Node.Shard, to):
				outcome = fmt.Errorf("slots %.80v have changed hands meanwhile", slots)
			default:
				_ = s.Assign(slots, to)
				return false, nil
			}
			isOver = true
			return true, nil
		})
	}
	return outcome
}

// acquire has this primary propose to get some slots, once it has deleted what an earlier move may have left of them.
// A proposal holds only in the layout in which that was done. A lone node's keys are no leftovers, but from a dump that it was given.
func (c *Cluster) acquire(ctx context.Context, slots hashslot.Set, check func(group.State) (isDone bool, err error), propose func(group.State) error) error {
	defer c.Reroute()
	for {
		var layout uint64
		var isDone, isAlone bool
		err := c.Group.Until(ctx, func(s group.State) (_ bool, err error) {
			layout, isAlone = s.Topology().Layout, len(s.Topology().Nodes) == 1
			isDone, err = check(s)
			return isDone || s.Serves(), err
		})
		if err != nil || isDone {
			return err
		}
		if c.Reroute(); !isAlone {
			if err := c.Engine.DropSlots(ctx, slots); err != nil {
				return err
			}
		}
		if err := c.Group.Until(ctx, func(s group.State) (bool, error) {
			if s.Topology().Layout != layout {
				return true, nil
			}
			return false, propose(s)
		}); err != nil {
			return err
		}
	}
}
