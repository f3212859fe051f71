package cluster

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"redoubt/internal/config"
	"redoubt/internal/control"
	"redoubt/internal/group"
	"redoubt/internal/hashslot"
)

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
	var leaving []control.OpenSlot
	f.Group.With(func(s group.State) {
		for i := 0; s.Serves() && i < len(s.Topology().Open); i++ {
			if open := s.Topology().Open[i]; s.Topology().OwnerOf(open.Slot) == s.Node.Shard {
				leaving = append(leaving, open)
			}
		}
	})
	seen, timeout := make(map[control.OpenSlot]progress), f.Settings.Current().Cluster.OpenSlotTimeout
	for _, open := range leaving {
		last, keys := f.seen[open], f.countKeys(hashslot.Range(open.Slot, open.Slot))
		if last.since.IsZero() || last.keysLeft != keys {
			last = progress{keys, time.Now()}
		} else if timeout > 0 && time.Since(last.since) >= timeout {
			f.Logger.Info("Finishing the move of a slot that was left open", "slot", open.Slot, "keys", keys, "shard", open.To)
			if err := f.finish(f.ctx, open); err != nil {
				f.Logger.Warn("Cannot finish the move of a slot; trying again later", "slot", open.Slot, "cause", err)
			}
			continue
		}
		seen[open] = last
	}
	f.seen = seen
}

// finish does as the tool would have, as a client of this node.
func (c *Cluster) finish(ctx context.Context, open control.OpenSlot) error {
	const timeoutMs, patience = "60000", 2 * time.Minute
	conn, err := c.Group.Dial(ctx, c.Group.Address())
	if err != nil {
		return err
	}
	defer conn.Close() //nolint:errcheck // every reply has been read
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	conn.Timeout = func() time.Duration { return patience }
	settings, options := c.Settings.Current(), []string{"", "0", timeoutMs, "REPLACE"}
	if password := cmp.Or(settings.Replication.Password, settings.RequirePass); password != "" {
		options = append(options, "AUTH2", cmp.Or(settings.Replication.User, "default"), password)
	}
	for {
		to, err := c.targetOf(ctx, open)
		if err != nil {
			return err
		}
		keys := c.someKeysIn(open.Slot)
		if len(keys) == 0 {
			return c.yield(ctx, hashslot.Range(open.Slot, open.Slot), open.To)
		}
		if _, err := conn.Do(slices.Concat([]string{"MIGRATE", to.Host, strconv.Itoa(to.Port)}, options, []string{"KEYS"}, keys)...); err != nil {
			return err
		}
	}
}

// targetOf waits for a lease. A primary that wakes from a pause may have been replaced, and its keys would overwrite newer ones.
func (c *Cluster) targetOf(ctx context.Context, open control.OpenSlot) (to config.Endpoint, err error) {
	err = c.Group.Until(ctx, func(s group.State) (_ bool, err error) {
		if t := s.Topology(); s.Leads() == 0 {
			return false, errNotPrimary
		} else if t.OwnerOf(open.Slot) != s.Node.Shard || t.OpenTo(open.Slot) != open.To {
			return false, errors.New("the slot has been closed meanwhile")
		} else if to, err = config.ParseEndpoint(addressOfPrimary(t, open.To)); err != nil {
			return false, errors.New("the slot's target has no primary")
		}
		return s.HasLease(), nil
	})
	return to, err
}

func (c *Cluster) someKeysIn(slot int) (keys []string) {
	const keysPerCommand = 100
	space := c.Data.Space
	view := space.NewView(nil)
	space.Lock(space.StripeOfSlot(slot))
	defer space.Unlock(space.StripeOfSlot(slot))
	for key := range view.KeysInSlot(slot) {
		if keys = append(keys, string(key)); len(keys) == keysPerCommand {
			break
		}
	}
	return keys
}
