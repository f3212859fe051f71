package steer

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"

	"redoubt/internal/cluster"
	"redoubt/internal/control"
)

const (
	mostSteps = 8
	noPlan    = "No slots are being moved.\n"
)

// Outcome is how a plan has ended. Its number is the exit status, where 1 is any failure.
type Outcome int

// The outcomes.
const (
	Done      Outcome = 0
	Cancelled Outcome = 2
)

// Moving says how to move slots.
type Moving struct{ ByMemory, DryRun bool }

// Rebalance evens out so many shards, or with zero as many as there are nodes for, and waits for that.
func (o *Operator) Rebalance(ctx context.Context, shards int, how Moving) (Outcome, error) {
	args := []string{"REBALANCE"}
	if shards != 0 {
		args = append(args, "SHARDS", strconv.Itoa(shards))
	}
	return o.move(ctx, args, how, func(*control.View) string { return "Nothing to move: the shards are as even as they can be.\n" })
}

// Drain moves all slots off a node's shard, and waits for that.
func (o *Operator) Drain(ctx context.Context, name string, how Moving) (Outcome, error) {
	return o.move(ctx, []string{"DRAIN", name}, how, func(view *control.View) string {
		text := "Nothing to move: " + Printable(name) + " has no slots.\n"
		if node := findNode(view, name); node != nil && !node.Witness {
			text += describeSpares(view, []int{node.Shard})
		}
		return text
	})
}

// FollowPlan only watches. Rebalance would start a plan if the one that it was to follow had just ended.
func (o *Operator) FollowPlan(ctx context.Context) (Outcome, error) {
	c, err := o.contactCluster(ctx)
	if err != nil {
		return 0, err
	}
	defer c.hangUp()
	plan, err := c.orderPlan(ctx, "REBALANCE", "DRYRUN")
	if err != nil {
		return 0, err
	} else if !plan.WasRunning {
		return Done, o.print(noPlan)
	}
	if err := o.print(describePlan(plan, &c.view, false)); err != nil {
		return 0, err
	}
	return c.finish(ctx, ctx, plan)
}

// CancelPlan leaves each slot where it is.
func (o *Operator) CancelPlan(ctx context.Context) error {
	c, err := o.contactCluster(ctx)
	if err != nil {
		return err
	}
	defer c.hangUp()
	plan := c.view.Plan
	if _, err := c.insist(ctx, "CANCEL"); err != nil {
		return err
	}
	if !plan.IsRunning() {
		return o.print(noPlan)
	}
	return o.print(fmt.Sprintf("Cancelled the plan to %s. The slots stay where they are now.\n", Printable(plan.Purpose)))
}

func (o *Operator) move(ctx context.Context, args []string, how Moving, ifIdle func(*control.View) string) (Outcome, error) {
	c, err := o.contactCluster(ctx)
	if err != nil {
		return 0, err
	}
	defer c.hangUp()
	if how.ByMemory {
		args = append(args, "BY", "MEMORY")
	}
	// From here on a plan may exist, so Ctrl-C has to cancel it. A second one ends us at once.
	uninterrupted, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	context.AfterFunc(uninterrupted, stop)
	if how.DryRun {
		args = append(args, "DRYRUN")
		stop()
	}
	plan, err := c.orderPlan(ctx, args...)
	if err != nil {
		return 0, err
	}
	if len(plan.Steps) == 0 {
		return Done, o.print(ifIdle(&c.view))
	}
	closing := either(how.DryRun, "This was a dry run: it has changed nothing.\n", "Ctrl-C cancels the plan.\n")
	if err := o.print(describePlan(plan, &c.view, how.DryRun) + closing); err != nil || how.DryRun {
		return Done, err
	}
	return c.finish(ctx, uninterrupted, plan)
}

func (c *contact) orderPlan(ctx context.Context, args ...string) (plan *cluster.Preview, err error) {
	encoded, err := c.insist(ctx, args...)
	if err != nil {
		return nil, err
	}
	plan = new(cluster.Preview)
	return plan, json.Unmarshal([]byte(encoded), plan)
}

func describePlan(plan *cluster.Preview, view *control.View, isDryRun bool) string {
	name := func(shard int) string {
		if shard >= 0 && shard < len(view.Shards) && view.Node(view.Shards[shard].Head) != nil {
			return fmt.Sprintf("shard %d (%s)", shard, view.Node(view.Shards[shard].Head).Address)
		}
		return fmt.Sprint("shard ", shard)
	}
	var lines []string
	left := 0
	for _, step := range slices.SortedStableFunc(slices.Values(plan.Steps), func(a, b cluster.Step) int { return a.From - b.From }) {
		size := either(step.Bytes > 0, ", "+humanize.IBytes(uint64(step.Bytes)), "")
		lines = append(lines, fmt.Sprintf("%s -> %s: %s%s", name(step.From), name(step.To), counted(step.Slots.Len(), "slot"), size))
		left += step.Slots.Len()
	}
	opening := either(isDryRun, "Would move ", "Moving ") + counted(left, "slot")
	if plan.WasRunning {
		opening = fmt.Sprintf("A plan is running already, with %d of %d slots left", left, plan.Slots)
	}
	return fmt.Sprintf("%s, to %s:\n%s", opening, Printable(plan.Purpose), indented(lines, either(isDryRun, math.MaxInt, mostSteps), "--dry-run"))
}

// finish judges by who owns the slots, since another plan may have taken this one's place by the time that we look.
func (c *contact) finish(ctx, uninterrupted context.Context, plan *cluster.Preview) (Outcome, error) {
	started := time.Now()
	err := c.follow(uninterrupted, plan)
	if uninterrupted.Err() != nil {
		if err = c.refresh(ctx); err == nil && isRunning(plan, &c.view) {
			_, err = c.insist(ctx, "CANCEL")
		}
		if err == nil {
			err = c.awaitEnd(ctx, plan, func() {})
		}
	}
	if err != nil {
		return 0, fmt.Errorf("%w\nThe plan may still be running: see redoubt rebalance --follow, or --cancel", err)
	}
	moved := slotsMoved(plan, &c.view)
	if moved < plan.Slots {
		return Cancelled, c.print(fmt.Sprintf("The plan is cancelled, with %d of %d slots moved. The slots stay where they are now.\n", moved, plan.Slots))
	}
	var emptied []int
	owned := c.view.SlotCounts()
	for _, step := range plan.Steps {
		if owned[step.From] == 0 {
			emptied = append(emptied, step.From)
		}
	}
	took := either(plan.WasRunning, "", fmt.Sprint(" in ", rounded(time.Since(started))))
	return Done, c.print(fmt.Sprintf("Moved %s%s. The cluster has %s.\n%s",
		counted(moved, "slot"), took, counted(len(owned), "shard"), describeSpares(&c.view, emptied)))
}

func describeSpares(view *control.View, shards []int) string {
	var orders []string
	for _, node := range view.Nodes {
		if !node.Witness && !isCopy(view, node) && slices.Contains(shards, node.Shard) {
			orders = append(orders, fmt.Sprintf("redoubt node %s %s", either(node.IsLive, "remove", "dead"), node.Address))
		}
	}
	if len(orders) == 0 {
		return ""
	}
	// The server that was asked may be one of those that go.
	if at := slices.IndexFunc(view.Nodes, func(n control.NodeView) bool { return n.IsLive && isCopy(view, n) }); at >= 0 {
		for i := range orders {
			orders[i] += " --server " + view.Nodes[at].Address
		}
	}
	slices.Sort(orders)
	return either(len(orders) == 1, "This node is now a spare. To retire it, run this and then stop it:\n",
		"These nodes are now spares. To retire one, run its line and then stop it:\n") + indented(orders, math.MaxInt, "")
}

func (o *Operator) print(text string) error {
	_, err := fmt.Fprint(o.Out, text)
	return err
}
