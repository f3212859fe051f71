package test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"redoubt/test/harness"
)

// awaitLargeClusterPlace has one cluster of many nodes run at a time, in the place of a group.
func awaitLargeClusterPlace(t *testing.T) {
	t.Parallel()
	largeClusterPlace.Lock()
	t.Cleanup(largeClusterPlace.Unlock)
	groupPlaces <- struct{}{}
	t.Cleanup(func() { <-groupPlaces })
}

var largeClusterPlace sync.Mutex

// slotLoad sets, deletes and reads keys all over the slots through go-redis. Each key has one writer, which knows what it may hold.
type slotLoad struct {
	t       *testing.T
	client  *redis.ClusterClient
	stopped atomic.Bool
	writers sync.WaitGroup

	keys      []loadedKey
	successes atomic.Int64
	failure   atomic.Pointer[error] // the first
}

// loadedKey may hold the last value that was acknowledged, or any that failed since. An empty one stands for no key.
type loadedKey struct {
	name    string
	mayHold []string
}

func startSlotLoad(t *testing.T, c *harness.Cluster) *slotLoad {
	const keys, writers, batchKeys = 600, 4, 30
	// A write that the client gave up on could overtake the next.
	l := &slotLoad{t: t, client: redis.NewClusterClient(&redis.ClusterOptions{Addrs: c.Addrs(), ReadTimeout: harness.Patience})}
	t.Cleanup(func() {
		l.stopped.Store(true)
		_ = l.client.Close()
		l.writers.Wait()
	})
	for i := range keys {
		l.keys = append(l.keys, loadedKey{fmt.Sprint("load:", i), []string{""}})
	}
	for writer, own := range slices.Collect(slices.Chunk(l.keys, keys/writers)) {
		rng := rand.New(rand.NewPCG(*seed, uint64(writer)))
		l.writers.Go(func() {
			// Batches get writes into the last moments of a move, at little cost to a crowded machine.
			for batches, turn := slices.Collect(slices.Chunk(own, batchKeys)), 0; !l.stopped.Load(); turn++ {
				l.read(batches[turn%len(batches)])
				l.write(batches[turn%len(batches)], func() string { return []string{"", fmt.Sprint(turn), fmt.Sprint("value ", turn)}[rng.IntN(3)] })
				time.Sleep(time.Millisecond)
			}
		})
	}
	l.awaitSuccesses(2 * keys)
	return l
}

func (l *slotLoad) note(err error) (succeeded bool) {
	if err != nil && !errors.Is(err, redis.Nil) {
		l.failure.CompareAndSwap(nil, &err)
		return false
	}
	l.successes.Add(1)
	return true
}

func (l *slotLoad) read(keys []loadedKey) {
	pipeline := l.client.Pipeline()
	var gets []*redis.StringCmd
	for _, key := range keys {
		gets = append(gets, pipeline.Get(context.Background(), key.name))
	}
	_, _ = pipeline.Exec(context.Background()) // each command has its own error
	for i, get := range gets {
		if l.note(get.Err()) && !slices.Contains(keys[i].mayHold, get.Val()) {
			l.t.Errorf("%s holds %q, and not one of %q", keys[i].name, get.Val(), keys[i].mayHold)
			l.stopped.Store(true)
		}
	}
}

func (l *slotLoad) write(keys []loadedKey, draw func() string) {
	pipeline := l.client.Pipeline()
	var writes []redis.Cmder
	for i := range keys {
		value := draw()
		if keys[i].mayHold = append(keys[i].mayHold, value); value == "" {
			writes = append(writes, pipeline.Del(context.Background(), keys[i].name))
		} else {
			writes = append(writes, pipeline.Set(context.Background(), keys[i].name, value, 0))
		}
	}
	_, _ = pipeline.Exec(context.Background()) // likewise
	for i, write := range writes {
		if key := &keys[i]; l.note(write.Err()) {
			key.mayHold = key.mayHold[len(key.mayHold)-1:]
		}
	}
}

func (l *slotLoad) awaitSuccesses(count int64) {
	l.t.Helper()
	wanted := l.successes.Load() + count
	harness.Eventually(l.t, "the load to get on", func() bool { return l.t.Failed() || l.successes.Load() >= wanted })
}

// finish checks that the cluster holds what it should, and nothing else.
func (l *slotLoad) finish(c *harness.Cluster) {
	l.t.Helper()
	c.AwaitWhole()
	l.awaitSuccesses(2000)
	l.stopped.Store(true)
	l.writers.Wait()
	data := c.ExpectSoundData()
	for _, key := range l.keys {
		name := fmt.Sprintf("db0 %q", key.name)
		value := strings.Trim(strings.TrimPrefix(data[name], "string expiring at -1 "), `"`)
		if delete(data, name); !slices.Contains(key.mayHold, value) {
			l.t.Errorf("%s ends as %q, and not as one of %q", key.name, value, key.mayHold)
		}
	}
	data.Expect(l.t, harness.Dataset{}, "besides the load's keys")
}

func countOwners(status harness.GroupStatus) int {
	owners := map[int]bool{}
	for _, span := range status.Owners {
		owners[span.Shard] = true
	}
	return len(owners)
}

// growAndShrink has three shards become four, and then three others. meanwhile follows the start of each plan.
func growAndShrink(t *testing.T, c *harness.Cluster, meanwhile func()) {
	for _, plan := range []struct {
		order  []string
		shards int
	}{{[]string{"GROUP", "REBALANCE"}, 4}, {[]string{"GROUP", "DRAIN", c.Members[0].Addr()}, 3}} {
		c.Order(plan.order...)
		meanwhile()
		harness.Eventually(t, fmt.Sprint(plan.shards, " shards"), func() bool { return countOwners(c.AwaitWhole()) == plan.shards })
	}
}

func TestClusterGrowsAndShrinksWithoutAnError(t *testing.T) {
	awaitLargeClusterPlace(t)
	c := harness.StartCluster(t, 3, 0) // a lone copy never fails over, so no stall can excuse an error
	load := startSlotLoad(t, c)
	c.AddSpares(1)
	c.SetMoveRate("20kb")
	growAndShrink(t, c, func() {})
	if load.finish(c); load.failure.Load() != nil {
		t.Errorf("the client has seen an error: %v", *load.failure.Load())
	}
}

func TestClusterGrowsAndShrinksWhileNodesAreKilled(t *testing.T) {
	awaitLargeClusterPlace(t)
	const slow = "300"
	c := harness.StartCluster(t, 3, 1)
	load := startSlotLoad(t, c)
	c.AddSpares(2)
	c.SetMoveRate(slow)
	growAndShrink(t, c, func() {
		for _, part := range []string{"source", "target", "leader"} {
			move, source, target := c.AwaitArrivals()
			victim := map[string]*harness.Member{"source": source, "target": target}[part]
			harness.Eventually(t, "a leader", func() bool {
				if status := source.Status(); part == "leader" {
					victim = c.Member(status, status.Leader)
				}
				return victim != nil
			})
			victim.Kill()
			if part == "leader" { // the move goes on, and its end has to wait for the next one
				c.SetMoveRate("0")
			}
			c.AwaitEnd(move)
			victim.Launch()
			awaitCopiesInSync(t, c)
			load.awaitSuccesses(500)
		}
		c.AwaitWhole()
		c.SetMoveRate(slow)
	})
	load.finish(c)
}

// awaitCopiesInSync is AwaitWhole while slots are still being moved.
func awaitCopiesInSync(t *testing.T, c *harness.Cluster) {
	t.Helper()
	for _, member := range c.Members {
		harness.Eventually(t, member.Addr()+" to be in sync", func() bool {
			status := member.Status()
			return status.Node(member.Addr()).InSync && status.Shards[status.Node(member.Addr()).Shard].Serving
		})
	}
}
