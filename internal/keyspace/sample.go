package keyspace

import (
	"math"

	"redoubt/internal/hashdir"
	"redoubt/internal/lowlevel"
)

// A sample is all the keys of a stripe in a narrow window of hashes. That is as
// fair to a small database as to a large one, and reads neighbouring slots. The
// window moves by the golden ratio, which looks at every key about as often as
// any other; windows at random would miss some keys for long.

const goldenStep = 0x9e3779b97f4a7c15

// maxWindowKeys bounds the search for keys that expire, where they are rare.
const maxWindowKeys = 4096

// candidate finds a sampled key again, unless it has moved.
type candidate struct {
	rank   int64  // the lowest goes first
	hash   uint64 // as far as its slot tells
	slot   slot
	db     int32
	stripe uint8
}

// sample appends about wanted keys, and returns how many it could choose from
// and how many it had to pass.
func (k *Keyspace) sample(to []candidate, index, wanted int, onlyExpiring bool) (_ []candidate, eligible, passed int) {
	s, keys := &k.stripes[index], 0
	if k.HasSlots() {
		return k.sampleInTurn(to, index, wanted, onlyExpiring)
	}
	for _, t := range s.tables {
		if t != nil && t.eligible(onlyExpiring) > 0 {
			keys, eligible = keys+t.count, eligible+t.eligible(onlyExpiring)
		}
	}
	if eligible == 0 {
		return to, 0, 0
	}
	passed = min(keys, wanted*keys/eligible, maxWindowKeys)
	s.window += goldenStep
	first, last := s.window, s.window+math.MaxUint64/uint64(keys)*uint64(passed)
	if passed == keys {
		first, last = 0, math.MaxUint64
	}
	for db, t := range s.tables {
		if t == nil || t.eligible(onlyExpiring) == 0 {
			continue
		}
		add := func(hash uint64, found slot) {
			if !onlyExpiring || found&slotExpires != 0 {
				lowlevel.Prefetch(&found.entry()[0])
				to = append(to, candidate{hash: hash, slot: found, db: int32(db), stripe: uint8(index)})
			}
		}
		if first <= last {
			t.visitWindow(first, last, add)
		} else {
			t.visitWindow(first, math.MaxUint64, add)
			t.visitWindow(0, last, add)
		}
	}
	return to, eligible, passed
}

// sampleInTurn goes on from the last sample, since hash slots leave most windows empty and crowd the rest.
func (k *Keyspace) sampleInTurn(to []candidate, index, wanted int, onlyExpiring bool) (_ []candidate, eligible, passed int) {
	s := &k.stripes[index]
	t := s.tables[0]
	if t == nil || t.eligible(onlyExpiring) == 0 {
		return to, 0, 0
	}
	budget := min(wanted*t.count/t.eligible(onlyExpiring), maxWindowKeys)
	s.window, _ = t.walk(s.window, k.shown, &budget, func(found *slot) {
		if budget, passed = budget-1, passed+1; !onlyExpiring || *found&slotExpires != 0 {
			to = append(to, candidate{hash: t.Hash(t.keyOf(found.entry())), slot: *found, stripe: uint8(index)})
		}
	})
	if passed == 0 && t.countAmong(k.shown) == 0 {
		return to, 0, 0
	}
	return to, t.eligible(onlyExpiring), passed
}

func (t *table) eligible(onlyExpiring bool) int {
	if onlyExpiring {
		return t.expiries.count
	}
	return t.count
}

func (t *table) visitWindow(from, to uint64, visit func(hash uint64, found slot)) {
	for {
		seg, depth := t.directory.At(from)
		first, last := hashdir.Span(from, depth)
		for _, s := range seg.slots[seg.seek(tagOf(from, depth)):] {
			if s == 0 {
				continue
			}
			hash := first | uint64(s.tag())<<tagShift>>depth
			if hash > to {
				return
			}
			visit(hash, s)
		}
		if last >= to {
			return
		}
		from = last + 1
	}
}

// recall returns the candidate's entry, or nil.
func (t *table) recall(c *candidate) entry {
	seg, depth := t.directory.At(c.hash)
	tag := tagOf(c.hash, depth)
	for i := seg.seek(tag); seg.slots[i] != 0 && seg.slots[i].tag() == tag; i++ {
		if seg.slots[i].ref() == c.slot.ref() {
			return c.slot.entry()
		}
	}
	return nil
}
