package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	cmd "redoubt/internal/command"
	"redoubt/internal/control"
	"redoubt/internal/group"
	"redoubt/internal/hashslot"
)

// An order for what the running plan does already joins that plan. So one may be repeated when its reply is lost.

// Preview is the reply to GROUP REBALANCE and GROUP DRAIN.
type Preview struct {
	Plan    int64  `json:"plan"` // its ID, or zero if none has begun
	Purpose string `json:"purpose"`
	Slots   int    `json:"slots"`  // as it began
	Layout  uint64 `json:"layout"` // a view with a lower one may not know of the plan yet
	Steps   []Step `json:"steps"`  // that are left
	// WasRunning says that the plan is not this order's doing.
	WasRunning bool `json:"was_running,omitempty"`
}

// Step is the slots that go from one shard to another.
type Step struct {
	From  int          `json:"from"`
	To    int          `json:"to"`
	Slots hashslot.Set `json:"slots"`
	Bytes int64        `json:"bytes,omitempty"` // only by memory
}

const (
	byMemory = " by memory"
	// Memory changes by the moment, and slots should not follow every ripple.
	memoryTolerance = 0.02
)

type planOptions struct {
	shards           int
	byMemory, dryRun bool
}

func parsePlanOptions(args []string) (o planOptions, err error) {
	for ; len(args) > 0; args = args[1:] {
		switch option := strings.ToLower(args[0]); {
		case option == "dryrun":
			o.dryRun = true
		case len(args) < 2:
			return o, cmd.ErrSyntax
		case option == "by" && (strings.EqualFold(args[1], "slots") || strings.EqualFold(args[1], "memory")):
			o.byMemory, args = strings.EqualFold(args[1], "memory"), args[1:]
		case option == "shards":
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

func countOfShards(count int) string {
	if count == 1 {
		return "1 shard"
	}
	return fmt.Sprint(count, " shards")
}

// rebalance makes new shards of all the spares that suffice, unless it is told how many shards there are to be.
func (c *Cluster) rebalance(ctx context.Context, args []string) (string, error) {
	o, err := parsePlanOptions(args)
	if err != nil {
		return "", err
	}
	view := c.Group.View()
	if plan := &view.Plan; plan.IsRunning() {
		isAsMany := o.shards == 0 || strings.HasPrefix(plan.Purpose, "balance "+countOfShards(o.shards))
		return joinRunning(&view, isAsMany && (!o.byMemory || strings.HasSuffix(plan.Purpose, byMemory)))
	}
	takers := slices.Concat(owners(&view), newShards(&view))
	if o.shards > len(takers) {
		return "", fmt.Errorf("there are nodes for only %s, with replicas %d; start more, with any member in --peers", countOfShards(len(takers)), view.Replicas)
	} else if o.shards > 0 {
		takers = takers[:o.shards]
	}
	slices.Sort(takers)
	purpose := "balance " + countOfShards(len(takers))
	if o.byMemory {
		purpose += byMemory
	}
	return c.plan(ctx, &view, aim{takers: takers}, o, purpose)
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
	view, purpose := c.Group.View(), fmt.Sprint("drain shard ", node.Shard)
	switch open := slices.IndexFunc(view.Open, func(open control.OpenSlot) bool { return open.To == node.Shard }); {
	case node.Witness || node.Shard >= len(view.Shards) || !view.Shards[node.Shard].IsInUse:
		return encode(Preview{Purpose: purpose, Layout: view.Layout}), nil
	case view.Plan.IsRunning():
		return joinRunning(&view, view.Plan.Purpose == purpose)
	case open >= 0:
		return "", fmt.Errorf("hash slot %d is being moved to shard %d with MIGRATE; wait for that", view.Open[open].Slot, node.Shard)
	}
	takers := slices.DeleteFunc(slices.Sorted(slices.Values(owners(&view))), func(shard int) bool { return shard == node.Shard })
	if fresh := newShards(&view); len(takers) == 0 && len(fresh) == 0 {
		return "", errors.New("no other shard could take the slots; start more nodes, with any member in --peers")
	} else if len(takers) == 0 {
		takers = fresh[:1]
	}
	return c.plan(ctx, &view, aim{takers: takers, onlyEmpties: true}, o, purpose)
}

func joinRunning(view *control.View, isWhatIsAsked bool) (string, error) {
	plan := &view.Plan
	if !isWhatIsAsked {
		return "", fmt.Errorf("slots are being moved already, to %s; see redoubt rebalance --follow, or --cancel", plan.Purpose)
	}
	steps := stepsOf(plan, view, make([]int64, hashslot.Count))
	return encode(Preview{Plan: plan.ID, Purpose: plan.Purpose, Slots: plan.Slots, Layout: view.Layout, Steps: steps, WasRunning: true}), nil
}

func encode(preview Preview) string {
	encoded, _ := json.Marshal(preview) // it has nothing that could fail
	return string(encoded)
}

func (c *Cluster) plan(ctx context.Context, view *control.View, a aim, o planOptions, purpose string) (_ string, err error) {
	if len(view.Owners) == 0 {
		return "", errors.New("no shard has any slots")
	}
	for _, shard := range owners(view) {
		if view.Shards[shard].Head == 0 {
			return "", fmt.Errorf("shard %d has no node left; see redoubt status", shard)
		}
	}
	bytes := make([]int64, hashslot.Count)
	if o.byMemory {
		if bytes, err = c.weighAll(ctx, view); err != nil {
			return "", err
		}
		a.tolerance = memoryTolerance
	}
	for _, size := range bytes {
		a.weights = append(a.weights, size+1) // so that empty slots are shared too
	}
	plan, layout := control.Plan{Purpose: purpose, Transfers: balance(&view.Slots, a)}, view.Layout
	if !o.dryRun && plan.IsRunning() {
		if err := c.beginUnless(ctx, &plan, func(t *control.Topology) bool {
			return !slices.Equal(t.Owners, view.Owners) ||
				slices.ContainsFunc(a.takers, func(shard int) bool { return shard >= len(t.Shards) || t.HeadOf(shard) == nil })
		}); err != nil {
			return "", err
		}
		c.Group.With(func(s group.State) { layout = s.Topology().Layout })
	}
	return encode(Preview{Plan: plan.ID, Purpose: purpose, Slots: plan.Left().Len(), Layout: layout, Steps: stepsOf(&plan, view, bytes)}), nil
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
	return c.beginUnless(ctx, plan, func(*control.Topology) bool { return false })
}

func (c *Cluster) beginUnless(ctx context.Context, plan *control.Plan, isOvertaken func(*control.Topology) bool) error {
	plan.ID = time.Now().UnixMicro()
	return c.Group.Until(ctx, func(s group.State) (bool, error) {
		if t := s.Topology(); t.Plan.ID == plan.ID {
			return true, nil
		} else if !t.Plan.IsRunning() && isOvertaken(t) {
			return false, errors.New("the cluster has changed since the plan was made; try again")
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
