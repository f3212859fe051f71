package group

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"redoubt/internal/control"
)

const (
	operationTimeout = 10 * time.Second
	electionPatience = time.Second // before the want of a leader is taken for the want of a majority
	leaveTimeout     = 5 * time.Second
)

var errUndecided = errors.New("the group has not decided in time, and may yet; see redoubt status")

// until calls step, with the machine locked, until that is done or fails.
func (g *Group) until(ctx context.Context, timeout time.Duration, step func(*control.Topology) (done bool, err error)) error {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, errUndecided)
	defer cancel()
	for ticks, ledAt := time.Tick(control.TickInterval), time.Now(); ; {
		done, err := false, g.Err()
		g.tell(func(time.Duration) {
			if err = control.ErrNoGroup; g.topology != nil {
				done, err = step(g.topology)
			}
		})
		if !errors.Is(err, control.ErrNoMajority) {
			ledAt = time.Now()
		} else if time.Since(ledAt) < electionPatience {
			err = nil
		}
		if done || err != nil {
			return err
		}
		select {
		case <-ticks:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// find takes a node's address, or its ID or the start of that.
func find(nodes []control.Node, name string) (control.Node, error) {
	const minIDDigits = 4
	nodes = slices.DeleteFunc(slices.Clone(nodes), func(n control.Node) bool {
		return !strings.EqualFold(n.Address, name) && (len(name) < minIDDigits || !strings.HasPrefix(n.ID.String(), name))
	})
	switch len(nodes) {
	case 0:
		return control.Node{}, fmt.Errorf("the group has no node %.80q", name)
	case 1:
		return nodes[0], nil
	}
	return control.Node{}, fmt.Errorf("%.80q could be several nodes; give an ID from redoubt status", name)
}

func (g *Group) member(name string) (control.Node, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.topology == nil {
		return control.Node{}, control.ErrNoGroup
	}
	return find(g.topology.Nodes, name)
}

// Failover has the primary hand over to a node, or with no name to the best replica, and
// returns once that serves. With force, the node is promoted although it is not in sync.
func (g *Group) Failover(ctx context.Context, name string, force bool) error {
	var target control.Node
	if name != "" || force {
		var err error
		if target, err = g.member(name); err != nil {
			return err
		}
	}
	var from *control.Shard
	var askedAt time.Time
	return g.until(ctx, operationTimeout, func(t *control.Topology) (done bool, err error) {
		shard := &t.Shards[target.Shard]
		if from == nil {
			from = shard
		}
		switch {
		case shard.Epoch != from.Epoch && target.ID != 0 && shard.Primary.Node != target.ID:
			return false, errors.New("another failover has come first")
		case shard.Epoch != from.Epoch:
			return g.machine.View().Shards[target.Shard].IsServing, nil
		case force:
			return false, g.machine.Force(target.ID)
		case time.Since(askedAt) > 10*control.TickInterval:
			askedAt = time.Now()
			return false, g.machine.HandOver(target.Shard, target.ID)
		}
		return false, nil
	})
}

// Remove takes a node out of the group.
func (g *Group) Remove(ctx context.Context, name string, isDead bool) error {
	node, err := g.member(name)
	if err != nil {
		return err
	}
	return g.until(ctx, operationTimeout, func(t *control.Topology) (done bool, err error) {
		if t.Node(node.ID) == nil {
			return true, nil
		}
		return false, g.machine.Remove(node.ID, isDead)
	})
}

// Add lets a node that was removed join again, and waits until the one at an address is a member.
func (g *Group) Add(ctx context.Context, address string) error {
	err := g.until(ctx, operationTimeout, func(t *control.Topology) (done bool, err error) {
		for _, node := range t.Banned {
			if strings.EqualFold(node.Address, address) {
				return false, g.machine.Readmit(node)
			}
		}
		return slices.ContainsFunc(t.Nodes, func(n control.Node) bool { return strings.EqualFold(n.Address, address) }), nil
	})
	if errors.Is(err, errUndecided) {
		return fmt.Errorf("no node at %.80q has asked to join; start one there, with an empty data folder and --peers %s", address, g.node.Address)
	}
	return err
}

// Refound makes this node the only member of a new group.
func (g *Group) Refound(ctx context.Context) error {
	old := ""
	return g.until(ctx, operationTimeout, func(t *control.Topology) (done bool, err error) {
		if old == "" {
			old = t.Group
			return false, g.machine.Refound()
		}
		return t.Group != old && g.machine.View().Shards[0].IsServing, nil
	})
}

// Leave gives this node's parts to others before a shutdown, if any can take them. stay undoes it.
func (g *Group) Leave() (stay func()) {
	g.tell(func(time.Duration) { g.machine.Leave() })
	// Alone or not, it stops: the rest is as after a crash.
	_ = g.until(g.ctx, leaveTimeout, func(*control.Topology) (bool, error) { return g.machine.HasLeft(), nil })
	return func() { g.tell(func(time.Duration) { g.machine.Stay() }) }
}
