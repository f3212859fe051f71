package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	cmd "redoubt/internal/command"
	"redoubt/internal/control"
	"redoubt/internal/group"
	"redoubt/internal/hashslot"
)

// Preview is the reply to GROUP REBALANCE and GROUP DRAIN.
type Preview struct {
	Plan  int64  `json:"plan"` // its ID, or zero if none has begun
	Steps []Step `json:"steps"`
}

// Step is the slots that go from one shard to another.
type Step struct {
	From  int          `json:"from"`
	To    int          `json:"to"`
	Slots hashslot.Set `json:"slots"`
	Bytes int64        `json:"bytes,omitempty"` // only by memory
}

type planOptions struct {
	shards           int
	byMemory, dryRun bool
}

func parsePlanOptions(args []string) (o planOptions, err error) {
	for ; len(args) > 0; args = args[1:] {
		switch option := strings.ToLower(strings.Join(args[:min(len(args), 2)], " ")); {
		case strings.EqualFold(args[0], "dryrun"):
			o.dryRun = true
		case option == "by slots" || option == "by memory":
			o.byMemory, args = option == "by memory", args[1:]
		case strings.HasPrefix(option, "shards "):
			if o.shards, err = strconv.Atoi(args[1]); err != nil || o.shards < 1 {
				return o, errors.New("the number of shards must be 1 or more")
			}
			args = args[1:]
		default:
			return o, cmd.ErrSyntax
		}
	}
	return o, nil
}

// rebalance makes new shards of all the spares that suffice, unless it is told how many shards there are to be.
func (c *Cluster) rebalance(ctx context.Context, args []string) (string, error) {
	o, err := parsePlanOptions(args)
	if err != nil {
		return "", err
	}
	view := c.Group.View()
	takers := slices.Concat(owners(&view), newShards(&view))
	if o.shards > len(takers) {
		return "", fmt.Errorf("there are nodes for only %d shards of %d copies; start more, with any member in --peers", len(takers), view.Replicas+1)
	} else if o.shards > 0 {
		takers = takers[:o.shards]
	}
	return c.plan(ctx, &view, takers, o, fmt.Sprintf("balance %d shards", len(takers)))
}

func (c *Cluster) drain(ctx context.Context, args []string) (string, error) {
	o, err := parsePlanOptions(args[1:])
	if err != nil || o.shards != 0 {
		return "", cmd.ErrSyntax
	}
	node, err := c.Group.Member(args[0])
	if err != nil {
		return "", err
	}
	view := c.Group.View()
	if node.Witness || !slices.Contains(owners(&view), node.Shard) {
		return encode(Preview{}), nil
	}
	takers := slices.DeleteFunc(owners(&view), func(shard int) bool { return shard == node.Shard })
	if fresh := newShards(&view); len(takers) == 0 && len(fresh) == 0 {
		return "", errors.New("no other shard could take the slots")
	} else if len(takers) == 0 {
		takers = fresh[:1]
	}
	return c.plan(ctx, &view, takers, o, fmt.Sprint("drain shard ", node.Shard))
}

func encode(preview Preview) string {
	encoded, _ := json.Marshal(preview) // it has nothing that could fail
	return string(encoded)
}

func (c *Cluster) plan(ctx context.Context, view *control.View, takers []int, o planOptions, purpose string) (string, error) {
	if len(view.Owners) == 0 {
		return "", errors.New("no shard has any slots")
	}
	bytes, tolerance := make([]int64, hashslot.Count), 0.0
	for _, shard := range owners(view) {
		if view.Shards[shard].Head == 0 {
			return "", fmt.Errorf("shard %d has no node left; see redoubt status", shard)
		} else if o.byMemory {
			var weights []int64
			if err := c.askPrimary(ctx, shard, request{Verb: weighSlots}, &weights); err != nil || len(weights) != hashslot.Count {
				return "", errors.Join(fmt.Errorf("cannot weigh the slots of shard %d", shard), err)
			}
			for slot := range view.SlotsOf(shard).All() {
				bytes[slot], tolerance = weights[slot], 0.02
			}
		}
	}
	plan := control.Plan{Purpose: purpose, Transfers: balance(&view.Slots, takers, func(slot int) int64 { return bytes[slot] + 1 }, tolerance)}
	if !o.dryRun && plan.IsRunning() {
		if err := c.begin(ctx, &plan); err != nil {
			return "", err
		}
	}
	return encode(Preview{plan.ID, stepsOf(&plan, view, bytes)}), nil
}

func stepsOf(plan *control.Plan, view *control.View, bytes []int64) (steps []Step) {
	for _, transfer := range plan.Transfers {
		first := len(steps)
		for slot := range transfer.Slots.All() {
			from := view.OwnerOf(slot)
			at := slices.IndexFunc(steps[first:], func(step Step) bool { return step.From == from })
			if at < 0 {
				at, steps = len(steps)-first, append(steps, Step{From: from, To: transfer.To})
			}
			steps[first+at].Slots.Add(slot)
			steps[first+at].Bytes += bytes[slot]
		}
	}
	return steps
}

// begin gives the plan its ID.
func (c *Cluster) begin(ctx context.Context, plan *control.Plan) error {
	plan.ID = time.Now().UnixMicro()
	return c.Group.Until(ctx, func(s group.State) (bool, error) {
		if s.Topology().Plan.ID == plan.ID {
			return true, nil
		}
		return false, s.Begin(*plan)
	})
}

func (c *Cluster) cancel(ctx context.Context, _ []string) error {
	return c.Group.Until(ctx, func(s group.State) (bool, error) {
		if !s.Topology().Plan.IsRunning() {
			return true, nil
		}
		return false, s.Cancel()
	})
}

// weigh returns the bytes of each slot. It holds one slot's lock at a time, and judges a crowded slot by its first keys.
func (c *Cluster) weigh(ctx context.Context) ([]int64, error) {
	const maxWeighedKeys = 1 << 14
	space, weights := c.Data.Space, make([]int64, hashslot.Count)
	view := space.NewView(nil)
	for slot := 0; slot < hashslot.Count && ctx.Err() == nil; slot++ {
		weighed := int64(0)
		space.Lock(space.StripeOfSlot(slot))
		for _, bytes := range view.KeysInSlot(slot) {
			if weights[slot], weighed = weights[slot]+bytes, weighed+1; weighed == maxWeighedKeys {
				weights[slot] = weights[slot] / weighed * int64(view.CountInSlot(slot))
				break
			}
		}
		space.Unlock(space.StripeOfSlot(slot))
		runtime.Gosched() // to a loop that waited for the lock
	}
	return weights, ctx.Err()
}
