package group

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"redoubt/internal/control"
)

// CatchUp returns once this node knows of all changes to the layout that the leader does, or soon if that cannot be asked.
func (g *Group) CatchUp(ctx context.Context) {
	const patience = 2 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var view control.View
	if g.Until(ctx, func(s State) (bool, error) { view = s.View(); return true, s.CanDecide() }) != nil {
		return
	}
	if leader := view.Node(view.Leader); leader != nil && leader.ID != view.Self && view.Node(view.Self) != nil {
		reply, err := g.Call(ctx, leader.Address, "LAYOUT", view.Group)
		if layout, parseErr := strconv.ParseUint(reply, 10, 64); err == nil && parseErr == nil {
			_ = g.AwaitLayout(ctx, view.Group, layout) // every proposal states what it expects, so going on is safe
		}
	}
}

// layoutIn answers CatchUp.
func (g *Group) layoutIn(group string) (layout uint64, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.topology == nil || g.topology.Group != group {
		return 0, g.errOtherGroup()
	}
	return g.topology.Layout, nil
}

// AwaitLayout returns once this node has come as far as another of its group.
func (g *Group) AwaitLayout(ctx context.Context, group string, layout uint64) error {
	return g.until(ctx, operationTimeout, func(t *control.Topology) (done bool, err error) {
		if t.Group != group {
			return false, g.errOtherGroup()
		}
		return t.Layout >= layout, nil
	})
}

func (g *Group) errOtherGroup() error {
	return fmt.Errorf("%s belongs to another cluster", g.Address())
}
