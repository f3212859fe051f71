package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"redoubt/internal/control"
	"redoubt/internal/hashslot"
)

// weighAll has every owner's primary weigh its slots, all at once.
func (c *Cluster) weighAll(ctx context.Context, view *control.View) (bytes []int64, err error) {
	shards := owners(view)
	bytes, failures := make([]int64, hashslot.Count), make([]error, len(shards))
	var all sync.WaitGroup
	for i, shard := range shards {
		all.Go(func() {
			var weights []int64
			err := c.askPrimary(ctx, shard, request{Verb: weighSlots}, &weights)
			if err == nil && len(weights) != hashslot.Count {
				err = errors.New("its reply is not a weight for each")
			}
			if err != nil {
				failures[i] = fmt.Errorf("cannot weigh the slots of shard %d: %w", shard, err)
				return
			}
			for slot := range view.SlotsOf(shard).All() {
				bytes[slot] = weights[slot]
			}
		})
	}
	all.Wait()
	return bytes, cmp.Or(failures...)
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
