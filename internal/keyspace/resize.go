package keyspace

import "slices"

// insert adds the slot of a new key, making room as needed.
func (t *table) insert(hash uint64, added slot) {
	for {
		seg, depth := t.directory.At(hash)
		if seg.insert(added.withTag(tagOf(hash, depth))) {
			t.count++
			t.partCounts[t.partOf(hash)]++
			return
		}
		if length := len(seg.slots); length < maxSegmentSlots {
			t.refill(seg, seg.slots, min(length+length/4, maxSegmentSlots))
		} else {
			t.split(hash, seg, depth)
		}
	}
}

func (t *table) refill(seg *segment, sorted []slot, length int) {
	t.slotCount -= len(seg.slots)
	seg.refill(sorted, length)
	t.slotCount += len(seg.slots)
}

// split halves a segment. The first bit of each tag goes to the directory, so
// the keys are hashed again to find the bit that takes its place.
func (t *table) split(hash uint64, seg *segment, depth uint8) {
	halves := [2]*segment{new(segment), new(segment)}
	var counts [2]int
	packed := seg.slots[:0]
	for i, s := range seg.slots {
		seg.prefetchAhead(i)
		if s == 0 {
			continue
		}
		half, e := s.tag()>>(tagBits-1), s.entry()
		s = s.withTag(tagOf(t.Hash(t.keyOf(e)), depth+1))
		if s&slotExpires != 0 {
			halves[half].expectExpiry(s.tag(), t.dueMs(e))
		}
		packed = append(packed, s)
		counts[half]++
	}
	for half, slots := range [2][]slot{packed[:counts[0]], packed[counts[0]:]} {
		slices.Sort(slots) // the new bit orders slots whose tags were equal
		t.refill(halves[half], slots, roomFor(len(slots)))
	}
	t.slotCount -= len(seg.slots)
	t.directory.Split(hash, halves[0], halves[1])
}

// shrink fits the sparse segment that owns hash to its keys.
func (t *table) shrink(hash uint64) {
	// A merge coarsens the tags, which could then no longer tell on which side
	// of a snapshot's cursor a key lies.
	for t.capture == nil && t.merge(hash) {
		continue
	}
	if seg, _ := t.directory.At(hash); seg.isSparse() && len(seg.slots) > minSegmentSlots {
		t.refill(seg, seg.slots, roomFor(seg.count))
	}
}

func (t *table) merge(hash uint64) (merged bool) {
	low, depth := t.directory.At(hash)
	high := t.directory.Buddy(hash)
	if high == nil || low.count+high.count > maxSegmentSlots/3 {
		return false
	}
	if hash>>(64-depth)&1 == 1 {
		low, high = high, low
	}
	whole := new(segment)
	sorted := make([]slot, 0, low.count+high.count)
	for half, seg := range [2]*segment{low, high} {
		for _, s := range seg.slots {
			if s == 0 {
				continue
			}
			tag := uint32(half)<<(tagBits-1) | s.tag()>>1
			if s&slotExpires != 0 {
				whole.expectExpiry(tag, seg.due.groupMs[dueGroup(s.tag())])
			}
			sorted = append(sorted, s.withTag(tag))
		}
		t.slotCount -= len(seg.slots)
	}
	t.refill(whole, sorted, roomFor(len(sorted)))
	t.directory.Merge(hash, whole)
	return true
}
