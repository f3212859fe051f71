package cluster

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	cmd "redoubt/internal/command"
	"redoubt/internal/config"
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

func (c *Cluster) setSlot(ctx context.Context, args []string) (err error) {
	var s setting
	action := strings.ToLower(args[1])
	if err := c.Group.Until(ctx, func(state group.State) (bool, error) {
		t := state.Topology()
		if t.Node(state.Node.ID) == nil || !isHead(t, &state.Node) {
			return false, refusal("Please use SETSLOT only with masters.")
		} else if s.slot, err = parseSlot(args[0]); err != nil {
			return false, err
		}
		s.alone, s.own, s.owner, s.next = hashslot.Range(s.slot, s.slot), state.Node.Shard, t.OwnerOf(s.slot), t.OpenTo(s.slot)
		if isFree(t, s.slot) {
			s.owner = control.NoShard
		}
		return true, s.check(t, action, args[2:])
	}); err != nil {
		return err
	}
	switch action {
	case "importing":
		return c.haveOpen(ctx, s.alone, s.own)
	case "migrating":
		return c.haveOpen(ctx, s.alone, s.named)
	case "node":
		return c.settle(ctx, &s)
	}
	if s.next == control.NoShard || s.own != s.owner && s.own != s.next {
		return nil
	}
	return c.rollBack(ctx, &s)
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
	isOpen := func(s group.State) (bool, error) {
		return !slot.Within(importedBy(s.Topology(), target)).IsEmpty(), nil
	}
	var wasOpen bool
	var err error
	if c.Group.With(func(s group.State) { wasOpen, _ = isOpen(s) }); !wasOpen {
		if err = c.askPrimary(ctx, target, request{Verb: openSlot, Slots: slot}, nil); err == nil {
			err = c.Group.Until(ctx, isOpen)
		}
	}
	c.Reroute()
	return err
}

// open first deletes what an earlier move may have left of the slot.
func (c *Cluster) open(ctx context.Context, alone hashslot.Set) error {
	var slot int
	for slot = range alone.All() {
		break
	}
	for isOpen := false; !isOpen; {
		var layout uint64
		if err := c.Group.Until(ctx, func(s group.State) (bool, error) {
			if layout = s.Topology().Layout; s.Leads() == 0 {
				return false, errNotPrimary
			} else if s.Topology().OwnerOf(slot) == s.Node.Shard {
				return false, refusal("I'm already the owner of hash slot %d", slot)
			}
			return s.Serves(), nil
		}); err != nil {
			return err
		}
		c.Reroute()
		if err := c.Engine.DropSlots(ctx, alone); err != nil {
			return err
		}
		if err := c.Group.Until(ctx, func(s group.State) (bool, error) {
			if isOpen = s.Topology().OpenTo(slot) == s.Node.Shard; isOpen || s.Topology().Layout != layout {
				return true, nil
			}
			return false, s.OpenSlot(slot)
		}); err != nil {
			return err
		}
	}
	c.Reroute()
	return nil
}

// settle is SETSLOT NODE, which in Redis can drop keys. Here they are moved, or else it is refused.
func (c *Cluster) settle(ctx context.Context, s *setting) error {
	switch {
	case s.next == control.NoShard && s.owner == s.named:
		return nil
	case s.owner == control.NoShard:
		defer c.Reroute()
		return c.Group.Until(ctx, func(state group.State) (bool, error) {
			if t := state.Topology(); !isFree(t, s.slot) {
				return true, nil
			}
			return false, state.Assign(s.alone, s.named)
		})
	case s.next == s.named:
		if s.own == s.named {
			defer c.hold(s.alone)() // or a client that the source has sent here would be sent back
		}
		return c.haveYield(ctx, s.owner, s.alone, s.named)
	case s.owner == s.named:
		return c.rollBack(ctx, s)
	case s.next != control.NoShard:
		return refusal("Hash slot %d is being moved to another node", s.slot)
	}
	if _, hasKeys := c.findKeys(s.alone); hasKeys {
		return errStillHoldsKeys(s.slot)
	}
	plan := control.Plan{Purpose: "carry out CLUSTER SETSLOT", Transfers: []control.Transfer{{To: s.named, Slots: s.alone}}}
	if err := c.begin(ctx, &plan); err != nil {
		return err
	}
	defer c.Reroute()
	return c.Group.Until(ctx, func(state group.State) (bool, error) { return state.Topology().OwnerOf(s.slot) == s.named, nil })
}

func (c *Cluster) rollBack(ctx context.Context, s *setting) error {
	err := c.haveYield(ctx, s.next, s.alone, s.owner)
	if err != nil && strings.Contains(err.Error(), "still hold keys") {
		return refusal("Some keys of hash slot %d have moved, and would be lost. Move the rest, or leave that to the cluster", s.slot)
	}
	return err
}

// finisher completes the moves of open slots whose tool has gone away.
type finisher struct {
	*Cluster
	seen map[control.OpenSlot]progress
}

type progress struct {
	keysLeft int
	since    time.Time
}

func (f *finisher) finishAbandoned() {
	targets := make(map[control.OpenSlot]string)
	f.Group.With(func(s group.State) {
		for i := 0; s.Serves() && i < len(s.Topology().Open); i++ {
			if open := s.Topology().Open[i]; s.Topology().OwnerOf(open.Slot) == s.Node.Shard {
				targets[open] = addressOfPrimary(s.Topology(), open.To)
			}
		}
	})
	seen, timeout := make(map[control.OpenSlot]progress), f.Settings.Current().Cluster.OpenSlotTimeout
	for open, target := range targets {
		last, keys := f.seen[open], f.countKeys(hashslot.Range(open.Slot, open.Slot))
		if last.since.IsZero() || last.keysLeft != keys {
			last = progress{keys, time.Now()}
		} else if timeout > 0 && time.Since(last.since) >= timeout {
			f.Logger.Info("Finishing the move of a slot that was left open", "slot", open.Slot, "keys", keys, "to", target)
			if err := f.finish(open, target); err != nil {
				f.Logger.Warn("Cannot finish the move of a slot; trying again later", "slot", open.Slot, "cause", err)
			}
			continue
		}
		seen[open] = last
	}
	f.seen = seen
}

// finish does as the tool would have, as a client of this node.
func (f *finisher) finish(open control.OpenSlot, target string) error {
	const keysPerCommand, timeoutMs = 100, "60000"
	to, err := config.ParseEndpoint(target)
	if err != nil {
		return errors.New("the target has no primary")
	}
	conn, err := f.Group.Dial(f.ctx, f.Group.Address())
	if err != nil {
		return err
	}
	defer conn.Close() //nolint:errcheck // every reply has been read
	defer context.AfterFunc(f.ctx, func() { _ = conn.Close() })()
	conn.Timeout = func() time.Duration { return 2 * targetTimeout }
	settings, migrate := f.Settings.Current(), []string{"MIGRATE", to.Host, strconv.Itoa(to.Port), "", "0", timeoutMs, "REPLACE"}
	if password := cmp.Or(settings.Replication.Password, settings.RequirePass); password != "" {
		migrate = append(migrate, "AUTH2", cmp.Or(settings.Replication.User, "default"), password)
	}
	for {
		keys, view := []string{"KEYS"}, f.Data.Space.NewView(nil)
		f.Data.WithAllKeys(func() {
			for key := range view.KeysInSlot(open.Slot) {
				if keys = append(keys, string(key)); len(keys) > keysPerCommand {
					break
				}
			}
		})
		if len(keys) == 1 {
			return f.yield(f.ctx, hashslot.Range(open.Slot, open.Slot), open.To)
		} else if _, err := conn.Do(append(migrate, keys...)...); err != nil {
			return err
		}
	}
}
