package keyspace

import (
	"math"
	"math/bits"

	"redoubt/internal/hashdir"
)

// Expired keys are found through lower bounds on their times, kept at three
// levels: the table, the segment, and a group of about a dozen neighbouring
// keys. Setting a time lowers the bounds; the sweep descends only where a
// bound has passed, and makes it exact again. That costs under a byte for each
// key, where a heap or a timer wheel costs a pointer and a time, and unlike
// sampling it finds the last expired key among millions.

const (
	never        = math.MaxInt64
	dueGroupBits = 8
	dueGroups    = 1 << dueGroupBits
)

// dueTimes are a segment's bounds. Groups go by tag, so slots may move freely.
type dueTimes struct {
	earliestMs int64
	groupMs    [dueGroups]int64
}

func dueGroup(tag uint32) uint32 { return tag >> (tagBits - dueGroupBits) }

func (s *segment) expectExpiry(tag uint32, atMs int64) {
	if s.due == nil {
		s.due = &dueTimes{earliestMs: never}
		for i := range s.due.groupMs {
			s.due.groupMs[i] = never
		}
	}
	group := &s.due.groupMs[dueGroup(tag)]
	*group = min(*group, atMs)
	s.due.earliestMs = min(s.due.earliestMs, atMs)
}

// expiries is a table's account of its keys that will expire.
type expiries struct {
	count            int
	sumHigh, sumLow  uint64 // of their times, for the average that INFO shows
	earliestMs       int64
	earliestOfPassMs int64  // the bound for the keys behind the cursor
	cursor           uint64 // where the sweep goes on
}

func (t *table) expectExpiry(hash uint64, atMs int64) {
	seg, depth := t.directory.At(hash)
	seg.expectExpiry(tagOf(hash, depth), atMs)

	x := &t.expiries
	x.earliestMs = min(x.earliestMs, atMs)
	x.earliestOfPassMs = min(x.earliestOfPassMs, atMs)
}

func (x *expiries) note(atMs int64) {
	if atMs == 0 {
		return
	}
	x.count++
	var carry uint64
	x.sumLow, carry = bits.Add64(x.sumLow, uint64(atMs), 0)
	x.sumHigh += carry
}

func (x *expiries) forget(atMs int64) {
	if atMs == 0 {
		return
	}
	x.count--
	var borrow uint64
	x.sumLow, borrow = bits.Sub64(x.sumLow, uint64(atMs), 0)
	x.sumHigh -= borrow
}

// Sweep deletes expired keys of the View's database in one stripe, whose lock
// the caller holds. It stops after a step count of about budget, and then
// reports that there is more to do.
func (v *View) Sweep(one Stripes, budget int) (more bool) {
	stripe := &v.space.stripes[one.Index()]
	t := stripe.tables[v.DB]
	if t == nil || v.Expiry != DeleteExpired || !v.HasPassed(t.expiries.earliestMs) {
		return false
	}
	x := &t.expiries
	for ; budget > 0; budget-- {
		seg, depth := t.directory.At(x.cursor)
		mayExpire := seg.due != nil && t.isAmong(v.space.shown, x.cursor)
		if mayExpire && v.HasPassed(seg.due.earliestMs) {
			budget -= v.sweepSegment(stripe, t, seg, budget)
			continue // the segment may be unfinished, or merged into another
		}
		if mayExpire {
			x.earliestOfPassMs = min(x.earliestOfPassMs, seg.due.earliestMs)
		}
		_, last := hashdir.Span(x.cursor, depth)
		if x.cursor = last + 1; x.cursor == 0 {
			x.earliestMs, x.earliestOfPassMs = x.earliestOfPassMs, never
			return v.HasPassed(x.earliestMs)
		}
	}
	return true
}

func (v *View) sweepSegment(stripe *stripe, t *table, seg *segment, budget int) (spent int) {
	var expired []entry
	seg.due.earliestMs = never
	for group := range uint32(dueGroups) {
		bound := &seg.due.groupMs[group]
		if spent < budget && v.HasPassed(*bound) {
			*bound = never
			for _, s := range seg.slots[seg.seek(group<<(tagBits-dueGroupBits)):] {
				if dueGroup(s.tag()) > group {
					break
				}
				if s&slotExpires == 0 {
					continue
				}
				spent++
				if e := s.entry(); v.HasPassed(t.dueMs(e)) {
					expired = append(expired, e)
				} else {
					*bound = min(*bound, t.dueMs(e))
				}
			}
		}
		seg.due.earliestMs = min(seg.due.earliestMs, *bound)
	}
	// Removal moves slots and merges segments, so it waits until they are read.
	for _, e := range expired {
		key := t.keyOf(e)
		at := location{stripe: stripe, table: t, place: place{hash: t.Hash(key)}}
		t.find(&at.place, key)
		if v.meetDue(&at, key, budget) && v.HasPassed(t.dueMs(at.entry)) {
			spent += budget // on a part of its elements
		}
	}
	return spent
}
