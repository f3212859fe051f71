// Package cluster shows a group with several shards as a Redis Cluster, and moves slots between them.
//
// It decides nothing. Who owns a slot is in the group's topology, and what Redis's
// CLUSTER commands would change on one node and spread by gossip is a proposal there.
//
// A slot's keys are never in two places that serve, nor in none, because:
//   - a primary stops serving a slot before it proposes to give it up, and goes on only once that is decided;
//   - it proposes only when the slot is empty, or when the target has committed all of it;
//   - keys in a slot that a shard does not own are hidden, and are deleted before the slot can come back.
package cluster

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"redoubt/internal/config"
	"redoubt/internal/dataset"
	"redoubt/internal/engine"
	"redoubt/internal/group"
	"redoubt/internal/hashslot"
	"redoubt/internal/store"
)

// Parts are what a Cluster works with. All are set before Start.
type Parts struct {
	Settings *config.Live
	Logger   *slog.Logger
	Data     *dataset.Dataset
	Store    *store.Store
	Engine   *engine.Engine
	Group    *group.Group
}

// Cluster is one node's part in a cluster.
type Cluster struct {
	Parts
	ctx        context.Context
	stop       context.CancelFunc
	goroutines sync.WaitGroup

	joining     sync.Mutex // one MEET or RESET at a time
	defecting   sync.Mutex // is held from leaving one cluster to joining the next
	isDefecting atomic.Bool
	offered     atomic.Pointer[offer]

	importing sync.Mutex // one stream at a time
	imported  moveName   // the last move that one was taken for

	mu        sync.Mutex // is held while the routes are set
	holds     map[*hashslot.Set]struct{}
	heldSince time.Time
	sealed    moveName // the last move whose source has stopped serving
}

// New returns a cluster that does nothing until Start.
func New() *Cluster {
	c := &Cluster{holds: make(map[*hashslot.Set]struct{})}
	c.ctx, c.stop = context.WithCancel(context.Background())
	return c
}

// Start has the node follow the topology.
func (c *Cluster) Start() {
	c.goroutines.Go(func() { c.atEachChange(0, c.Reroute) })
	c.goroutines.Go(func() { c.atEachChange(time.Second, new(sweeper{Cluster: c}).dropLeftovers) })
	c.goroutines.Go(func() { c.atEachChange(100*time.Millisecond, new(mover{Cluster: c}).advance) })
	c.goroutines.Go(func() { c.atEachChange(time.Second, new(finisher{Cluster: c}).finishAbandoned) })
	c.goroutines.Go(func() { c.atEachChange(0, c.closeStrangers) })
	c.goroutines.Go(c.keepListening)
}

// Stop returns once nothing more is moved or logged.
func (c *Cluster) Stop() {
	c.stop()
	c.importing.Lock() // for good
	c.goroutines.Wait()
}

// atEachChange also works at an interval, unless that is zero.
func (c *Cluster) atEachChange(interval time.Duration, work func()) {
	for ticks := time.Tick(interval); c.ctx.Err() == nil; {
		changed := c.Group.Changed()
		work()
		select {
		case <-changed:
		case <-ticks:
		case <-c.ctx.Done():
		}
	}
}

// while returns a context that ends once something no longer holds.
func (c *Cluster) while(holds func(group.State) bool) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(c.ctx)
	go func() {
		defer cancel()
		for ctx.Err() == nil {
			changed, stillHolds := c.Group.Changed(), false
			if c.Group.With(func(s group.State) { stillHolds = holds(s) }); !stillHolds {
				return
			}
			select {
			case <-changed:
			case <-ctx.Done():
			}
		}
	}()
	return ctx, cancel
}

// watch calls fail with the first error that check finds before ctx ends.
func watch(ctx context.Context, fail context.CancelCauseFunc, check func() error) {
	for ticks := time.Tick(100 * time.Millisecond); ctx.Err() == nil; <-ticks {
		if err := check(); err != nil {
			fail(err)
		}
	}
}

// countKeys counts those of some slots, expired or not.
func (c *Cluster) countKeys(slots hashslot.Set) (count int) {
	view := c.Data.Space.NewView(nil)
	c.Data.WithAllKeys(func() {
		for slot := range slots.All() {
			count += view.CountInSlot(slot)
		}
	})
	return count
}
