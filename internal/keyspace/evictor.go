package keyspace

import (
	"math"
	"math/rand/v2"
	"slices"
)

// Evictor deletes keys in about the order of the Policy. It works in rounds: it
// samples keys, adds the best to a short list, and evicts a few from the top.
// An exact order would cost every key two pointers, and every read their upkeep.
//
// It takes steps, each under one stripe's lock. Several may work at once, each
// for one goroutine.
type Evictor struct {
	space  *Keyspace
	policy *Policy
	listed []candidate // the best last
	fresh  []candidate
	stripe int // to sample next
	round
}

type round struct {
	stripesSeen, keysSeen int
	anyEligible           bool
	evictionsDue          int // zero while sampling
}

const (
	evictionsPerRound = 8
	maxListed         = 4 * evictionsPerRound
	maxSamples        = 64

	// Passing this many slots takes about as long as an eviction.
	slotsPerUnit = 64
)

// NewEvictor returns an Evictor with nothing on its list.
func (k *Keyspace) NewEvictor() *Evictor { return &Evictor{space: k} }

// Next is the stripe that the next Step needs.
func (e *Evictor) Next() Stripes {
	if p := e.space.policy.Load(); p != e.policy {
		e.policy, e.listed, e.round = p, e.listed[:0], round{}
	}
	if e.evictionsDue > 0 {
		return 1 << e.listed[len(e.listed)-1].stripe
	}
	return 1 << e.stripe
}

// Step samples keys or evicts one, of which it tells onEvicted first. Work is in
// units of about one eviction, and is zero if the policy leaves nothing to evict.
func (e *Evictor) Step(v *View, onEvicted func(db int, key []byte)) (work int) {
	switch {
	case e.policy.Order == Never:
		return 0
	case e.evictionsDue == 0:
		return e.sample(v)
	}
	last := len(e.listed) - 1
	if e.evict(v, &e.listed[last], onEvicted) {
		e.evictionsDue--
	}
	if e.listed = e.listed[:last]; last == 0 {
		e.evictionsDue = 0
	}
	return 1
}

// Pause comes before a break, after which stripes that had nothing may have keys.
func (e *Evictor) Pause() {
	if !e.anyEligible {
		e.stripesSeen = 0
	}
}

func (e *Evictor) sample(v *View) (work int) {
	// Evicting small values for large ones frees holes and takes pages, faster
	// than the background could follow.
	if e.space.stripes[e.stripe].compact(partsWhileEvicting) {
		work += evictionsPerRound
	}
	samples := min(e.policy.Samples, maxSamples)
	wanted := samples * evictionsPerRound
	fresh, eligible, passed := e.space.sample(e.fresh[:0], e.stripe, wanted, e.policy.OnlyExpiring)
	for _, c := range fresh {
		if rank, ok := e.rank(v, c.slot.entry()); ok {
			c.rank = rank
			e.list(c)
			e.keysSeen++
		}
	}
	e.fresh, e.stripe = fresh, (e.stripe+1)%len(e.space.stripes)
	e.stripesSeen++
	e.anyEligible = e.anyEligible || eligible > 0

	if e.keysSeen >= wanted/2 || e.stripesSeen == len(e.space.stripes) {
		if !e.anyEligible {
			e.listed, e.round = e.listed[:0], round{}
			return 0
		}
		e.round = round{evictionsDue: min(max(e.keysSeen/samples, 1), len(e.listed))}
	}
	return work + 1 + passed/slotsPerUnit
}

func (e *Evictor) rank(v *View, of entry) (rank int64, eligible bool) {
	atMs := of.expiresAtMs()
	switch order := e.policy.Order; {
	case atMs == 0 && e.policy.OnlyExpiring:
		return 0, false
	case v.HasPassed(atMs):
		return math.MinInt64, true
	case order == LeastRecent:
		return of.clock().usedAtMs(v.NowMs), true
	case order == LeastFrequent:
		const timeBits = 48
		return int64(of.clock().count(v.NowMs, e.policy))<<timeBits + of.clock().usedAtMs(v.NowMs), true
	case order == SoonestExpiring:
		return atMs, true
	}
	return rand.Int64(), true
}

func (e *Evictor) list(c candidate) {
	if len(e.listed) == maxListed {
		if c.rank >= e.listed[0].rank {
			return
		}
		e.listed = slices.Delete(e.listed, 0, 1)
	}
	at := len(e.listed)
	for at > 0 && e.listed[at-1].rank < c.rank {
		at--
	}
	e.listed = slices.Insert(e.listed, at, c)
}

// evict spares a key that has been used, or given longer to live, since it was sampled.
func (e *Evictor) evict(v *View, c *candidate, onEvicted func(db int, key []byte)) (evicted bool) {
	at := location{stripe: &e.space.stripes[c.stripe]}
	if at.table = at.stripe.tables[c.db]; at.table == nil || !at.table.isAmong(e.space.shown, c.hash) {
		return false
	}
	found := at.table.recall(c)
	if found == nil {
		return false
	}
	if rank, eligible := e.rank(v, found); !eligible || rank > c.rank && e.policy.Order != AtRandom {
		return false
	}
	key := at.table.keyOf(found)
	at.hash = e.space.Hash(key)
	at.table.find(&at.place, key)
	if v.HasPassed(found.expiresAtMs()) {
		onEvicted = v.onExpired
	}
	onEvicted(int(c.db), key)
	v.remove(&at)
	return true
}
