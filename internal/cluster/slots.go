package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"redoubt/internal/control"
	"redoubt/internal/group"
	"redoubt/internal/hashslot"
	"redoubt/internal/numeric"
)

func parseSlot(text string) (int, error) {
	slot, ok := numeric.ParseInt([]byte(text))
	if !ok || slot < 0 || slot >= hashslot.Count {
		return 0, refusal("Invalid or out of range slot")
	}
	return int(slot), nil
}

type slotsOrder func(c *Cluster, ctx context.Context, slots hashslot.Set) error

func listed(work slotsOrder) order { return inRuns(1, work) }
func ranged(work slotsOrder) order { return inRuns(2, work) }

func inRuns(argsPerRun int, work slotsOrder) order {
	return func(c *Cluster, ctx context.Context, args []string) error {
		var slots hashslot.Set
		for run := range slices.Chunk(args, argsPerRun) {
			first, err := parseSlot(run[0])
			last, lastErr := parseSlot(run[len(run)-1])
			if err != nil || lastErr != nil {
				return cmp.Or(err, lastErr)
			} else if first > last {
				return refusal("start slot number %d is greater than end slot number %d", first, last)
			}
			for slot := first; slot <= last; slot++ {
				if slots.Has(slot) {
					return refusal("Slot %d specified multiple times", slot)
				}
				slots.Add(slot)
			}
		}
		return work(c, ctx, slots)
	}
}

// isFree takes in the slots of a shard that has no node left.
func isFree(t *control.Topology, slot int) bool {
	owner := t.OwnerOf(slot)
	return owner == control.NoShard || len(t.CopiesOf(owner)) == 0
}

func (c *Cluster) addSlots(ctx context.Context, slots hashslot.Set) error {
	isProposed := false
	err := c.Group.Until(ctx, func(s group.State) (bool, error) {
		t := s.Topology()
		if isProposed && slots.Without(t.SlotsOf(s.Node.Shard)).IsEmpty() {
			return true, nil
		}
		for slot := range slots.All() {
			if !isFree(t, slot) {
				return false, refusal("Slot %d is already busy", slot)
			}
		}
		if t.Node(s.Node.ID) == nil || !isHead(t, &s.Node) {
			return false, errors.New("only a primary can be given slots")
		} else if isProposed = s.Serves(); !isProposed {
			return false, nil
		}
		return false, s.Assign(slots, s.Node.Shard)
	})
	c.Reroute()
	return err
}

func (c *Cluster) deleteSlots(ctx context.Context, slots hashslot.Set) error {
	byOwner := make(map[int]hashslot.Set)
	err := c.Group.Until(ctx, func(s group.State) (bool, error) {
		for slot := range slots.All() {
			owner := s.Topology().OwnerOf(slot)
			if isFree(s.Topology(), slot) {
				return false, refusal("Slot %d is already unassigned", slot)
			} else if _, isKnown := byOwner[owner]; !isKnown {
				byOwner[owner] = s.Topology().SlotsOf(owner).Within(slots)
			}
		}
		return true, nil
	})
	for owner, owned := range byOwner {
		if err == nil {
			err = c.haveYield(ctx, owner, owned, control.NoShard)
		}
	}
	return err
}

func (c *Cluster) flushSlots(ctx context.Context, _ []string) error {
	var own hashslot.Set
	err := c.Group.Until(ctx, func(s group.State) (bool, error) {
		if t := s.Topology(); t.Node(s.Node.ID) != nil && isHead(t, &s.Node) {
			own = t.SlotsOf(s.Node.Shard)
		}
		return true, nil
	})
	if err != nil || own.IsEmpty() {
		return err
	} else if c.countKeys(own) > 0 {
		return refusal("DB must be empty to perform CLUSTER FLUSHSLOTS.")
	}
	return c.deleteSlots(ctx, own)
}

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
	err := c.askPrimary(ctx, shard, request{Verb: yieldSlots, Slots: slots, To: to}, nil)
	if err == nil {
		err = c.Group.Until(ctx, func(s group.State) (bool, error) { return isSettled(s.Topology(), slots, to), nil })
	}
	c.Reroute()
	return err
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
	case <-time.After(yieldTimeout):
		return errors.New("the cluster has not decided in time, and may yet; see redoubt status")
	}
}

func errStillHoldsKeys(slot int) error {
	return refusal("Can't assign hashslot %d to a different node while I still hold keys for this hash slot.", slot)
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
