package steer

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"redoubt/internal/cluster"
	"redoubt/internal/control"
)

const (
	// stallPatience keeps quiet about what is usual, such as a new shard's wait for its replica.
	stallPatience = 2 * time.Second
	mostReasons   = 5
	barCells      = 30
	clearLine     = "\r\x1b[K"
)

// isRunning is also true while the view is too old to tell.
func isRunning(plan *cluster.Preview, view *control.View) bool {
	return view.Layout < plan.Layout || view.Plan.ID == plan.Plan && view.Plan.IsRunning()
}

func slotsMoved(plan *cluster.Preview, view *control.View) int {
	moved := plan.Slots
	for _, step := range plan.Steps {
		for slot := range step.Slots.All() {
			if view.OwnerOf(slot) != step.To {
				moved--
			}
		}
	}
	return moved
}

// awaitEnd calls show with each view in which the plan is running.
func (c *contact) awaitEnd(ctx context.Context, plan *cluster.Preview, show func()) error {
	for {
		if err := c.refresh(ctx); err != nil || !isRunning(plan, &c.view) {
			return err
		}
		show()
		if err := pause(ctx); err != nil {
			return err
		}
	}
}

func (c *contact) follow(ctx context.Context, plan *cluster.Preview) error {
	file, isFile := c.Out.(*os.File)
	p := progress{out: c.Out, hasBar: isFile && term.IsTerminal(int(file.Fd())), total: plan.Slots, movedAt: time.Now(), said: map[string]bool{}}
	defer p.drawBar("")
	return c.awaitEnd(ctx, plan, func() { p.show(&c.view, slotsMoved(plan, &c.view)) })
}

// progress is a bar on a terminal, and elsewhere a line for each tenth.
type progress struct {
	out          io.Writer
	hasBar       bool
	moved, total int
	movedAt      time.Time
	said         map[string]bool // since then
}

func (p *progress) show(view *control.View, moved int) {
	total := max(p.total, moved, 1)
	count := fmt.Sprintf("%d of %d slots (%d%%)", moved, total, 100*moved/total)
	if moved > p.moved {
		if !p.hasBar && 10*moved/total > 10*p.moved/total {
			p.sayOnce(count)
		}
		p.moved, p.movedAt = moved, time.Now()
		clear(p.said)
	}
	setback := view.Plan.Setback
	if setback != "" {
		p.sayOnce("A move was rolled back, and will be tried again: " + setback)
	}
	if time.Since(p.movedAt) > stallPatience {
		for _, reason := range reasonsToWait(view) {
			p.sayOnce("Waiting: " + reason)
		}
	}
	filled := barCells * max(moved, 0) / total
	p.drawBar("[" + strings.Repeat("#", filled) + strings.Repeat(".", barCells-filled) + "] " + count)
}

// reasonsToWait leaves out the problems that hold no slot up.
func reasonsToWait(view *control.View) (reasons []string) {
	if view.Leader == 0 {
		return []string{"no majority of the voters is in reach, so nothing can be decided"}
	}
	concerned, left := make(map[int]bool), view.Plan.Left() // true of a shard that is to get slots
	for slot := range left.All() {
		concerned[view.OwnerOf(slot)] = false
	}
	for i := range view.Plan.Transfers {
		concerned[view.Plan.Transfers[i].To] = true
	}
	inSync, silent := make(map[int]int), make(map[int]string)
	for _, node := range view.Nodes {
		if node.IsInSync {
			inSync[node.Shard]++
		}
		if !node.IsLive && !node.Witness {
			silent[node.Shard] += ", and " + node.Address + " is silent"
		}
	}
	for index, shard := range view.Shards {
		if isTarget, isConcerned := concerned[index]; isConcerned && !shard.IsServing {
			reasons = append(reasons, fmt.Sprintf("shard %d has no serving primary%s; see redoubt status", index, silent[index]))
		} else if isTarget && view.Replicas > 0 && inSync[index] < 2 {
			reasons = append(reasons, fmt.Sprintf("shard %d needs a second copy in sync before it gets slots%s", index, silent[index]))
		}
	}
	return reasons[:min(len(reasons), mostReasons)]
}

func (p *progress) sayOnce(line string) {
	if !p.said[line] {
		p.said[line] = true
		p.drawBar("")
		_, _ = fmt.Fprintln(p.out, Printable(line)) // the plan matters more than its display
	}
}

func (p *progress) drawBar(bar string) {
	if p.hasBar {
		_, _ = io.WriteString(p.out, clearLine+bar) // likewise
	}
}
