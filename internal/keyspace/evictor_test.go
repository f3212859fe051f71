package keyspace

import (
	"container/heap"
	"math/rand/v2"
	"strconv"
	"testing"

	"redoubt/internal/types"
)

// evictOne returns the key that went, unless the policy allows none to.
func (r *rig) evictOne(e *Evictor) (victim name, evicted bool) {
	onEvicted := func(db int, key []byte) { victim, evicted = name{db, string(key)}, true }
	for e.Next(); !evicted && e.Step(&r.View, onEvicted) > 0; e.Next() {
		continue
	}
	delete(r.model, victim)
	r.Logged(0)
	return victim, evicted
}

// exactCache evicts the key of the lowest rank. Its heap also holds outdated ranks.
type exactCache struct {
	ranks map[uint64]int
	heap  []rankedKey
}

type rankedKey struct {
	key  uint64
	rank int
}

func (c *exactCache) Len() int           { return len(c.heap) }
func (c *exactCache) Less(i, j int) bool { return c.heap[i].rank < c.heap[j].rank }
func (c *exactCache) Swap(i, j int)      { c.heap[i], c.heap[j] = c.heap[j], c.heap[i] }
func (c *exactCache) Push(added any)     { c.heap = append(c.heap, added.(rankedKey)) }

func (c *exactCache) Pop() (last any) {
	last, c.heap = c.heap[len(c.heap)-1], c.heap[:len(c.heap)-1]
	return last
}

func (c *exactCache) use(key uint64, step, capacity int, order Order) (hit bool) {
	const stepBits = 24
	rank, hit := c.ranks[key]
	if order == LeastFrequent {
		step += (rank>>stepBits + 1) << stepBits
	}
	for !hit && len(c.ranks) >= capacity {
		if lowest := heap.Pop(c).(rankedKey); c.ranks[lowest.key] == lowest.rank {
			delete(c.ranks, lowest.key)
		}
	}
	c.ranks[key] = step
	heap.Push(c, rankedKey{key, step})
	return hit
}

// The workload is fixed, but hashes are not: the shortfall varies by about a tenth of a point.
func TestHitRatesComeCloseToExactOnes(t *testing.T) {
	const capacity, reads, allowedShortfall = 1000, 100_000, 1000
	for _, order := range []Order{LeastRecent, LeastFrequent} {
		r, exact := newRig(t, 1, 4), exactCache{ranks: map[uint64]int{}}
		r.space.SetPolicy(Policy{Order: order, Samples: 5, LogFactor: 10})
		evictor, zipf := r.space.NewEvictor(), rand.NewZipf(r.random, 1.01, 1, 50*capacity)
		hits, exactHits := 0, 0
		for step := range reads {
			n := zipf.Uint64()
			if r.NowMs += 10; exact.use(n, step+1, capacity, order) {
				exactHits++
			}
			if key := strconv.AppendUint(nil, n, 10); r.Load(key, new(Value)) {
				hits++
			} else {
				if r.Len() == capacity {
					r.evictOne(evictor)
				}
				r.Put(key, Value{Kind: types.String})
			}
			r.Logged(0)
		}
		t.Logf("order %d: %d hits, and %d with an exact cache", order, hits, exactHits)
		if hits < exactHits-allowedShortfall {
			t.Errorf("order %d falls short by %d hits", order, exactHits-hits)
		}
	}
}

func TestEvictionFindsEveryEligibleKeyAndNoOther(t *testing.T) {
	const keys, expiringOneIn = 12_000, 1500
	for order := AtRandom; order <= SoonestExpiring; order++ {
		r := newRig(t, uint64(order), 2)
		for n := range keys {
			if r.DB = n % databases; n%expiringOneIn < databases {
				r.putSmall(n, r.NowMs+1)
			} else {
				r.putSmall(n, 0)
			}
		}
		evictor := r.space.NewEvictor()
		for _, onlyExpiring := range []bool{true, false} {
			r.space.SetPolicy(Policy{Order: order, OnlyExpiring: onlyExpiring, Samples: 5})
			for evicted := true; evicted; {
				_, evicted = r.evictOne(evictor)
			}
			r.verify()
			want := 0
			if onlyExpiring {
				want = keys - keys/expiringOneIn*databases
			}
			for n, h := range r.model {
				if h.expiresAtMs != 0 {
					t.Fatalf("order %d left %v", order, n)
				}
			}
			if len(r.model) != want {
				t.Errorf("order %d left %d keys, want %d", order, len(r.model), want)
			}
		}
	}
}

func TestAFewKeysGoInExactOrderAcrossStripesAndDatabases(t *testing.T) {
	const keys = 12
	for _, order := range []Order{LeastRecent, SoonestExpiring} {
		r := newRig(t, 1, 16)
		r.space.SetPolicy(Policy{Order: order, Samples: 5})
		for n := range keys {
			r.DB, r.NowMs = n%databases, r.NowMs+tickMs
			r.putSmall(10+n, r.NowMs+minuteMs)
		}
		evictor := r.space.NewEvictor()
		for n := range keys {
			if got, _ := r.evictOne(evictor); got != (name{n % databases, keyNumber(10 + n)}) {
				t.Fatalf("order %d: eviction %d took %v", order, n, got)
			}
		}
	}
}

func TestAKeyThatIsUsedAfterItWasSampledStays(t *testing.T) {
	r := newRig(t, 1, 1)
	r.space.SetPolicy(Policy{Order: LeastRecent, Samples: 5})
	for n := 10; n < 40; n++ {
		r.NowMs += tickMs
		r.putSmall(n, 0)
	}
	evictor := r.space.NewEvictor()
	r.evictOne(evictor)
	r.Get([]byte("11"))
	if got, _ := r.evictOne(evictor); got.key != "12" {
		t.Errorf("%q went, want 12", got.key)
	}
}

func TestEvictionAndCompactionAmidChangesMatchTheModel(t *testing.T) {
	for order := AtRandom; order <= SoonestExpiring; order++ {
		r := newRig(t, uint64(order), 2)
		r.space.SetPolicy(Policy{Order: order, Samples: 5})
		evictor := r.space.NewEvictor()
		for round := range 10 {
			r.churn(600, 3000)
			r.swap(0, round%databases)
			for range len(r.model) / 2 {
				r.evictOne(evictor)
			}
			r.compactAll()
			r.verify()
		}
	}
}
