package dict

import (
	"slices"

	"redoubt/internal/hashdir"
)

// newSegment returns an empty segment with room for expected.
func (d *Dict) newSegment(hash uint64, depth uint8, expected load) *segment {
	first, _ := hashdir.Span(hash, depth)
	return &segment{
		slots:  newIndex(int(expected.entries)),
		inline: withRoom[byte](withSlack(expected.inlineBytes)),
		long:   withRoom[longEntry](int(expected.longs)),
		depth:  depth,
		owner:  d.owner,
		first:  first,
	}
}

// own returns s or, if a clone may be reading it, the copy that replaces it.
func (d *Dict) own(s *segment) *segment {
	if s.owner == d.owner {
		return s
	}
	return d.unshare(s)
}

func (d *Dict) unshare(shared *segment) *segment {
	s := *shared
	s.owner = d.owner
	s.slots = slices.Clone(s.slots)
	s.inline = append(withRoom[byte](cap(s.inline)), s.inline...)
	s.long = append([]longEntry(nil), s.long...)
	d.bytes += s.bytes() - shared.bytes()
	d.segments[s.rank] = &s
	d.directory.Replace(s.first, &s)
	return &s
}

// split replaces s with a segment for each half of its span.
func (d *Dict) split(s *segment) {
	half := func(hash uint64) uint64 { return hash << s.depth >> 63 }
	var loads [2]load
	for _, slot := range s.slots {
		if slot != vacant {
			side := slot.fragment() >> (fragmentBits - 1)
			loads[side] = loads[side].plus(loadOf(s.entry(slot)))
		}
	}
	first, last := hashdir.Span(s.first, s.depth)
	halves := [2]*segment{d.newSegment(first, s.depth+1, loads[0]), d.newSegment(last, s.depth+1, loads[1])}
	d.dissolve(s, func(hash uint64) *segment { return halves[half(hash)] })
	d.directory.Split(first, halves[0], halves[1])
	d.deepest = max(d.deepest, s.depth+1)
	d.enlist(halves[0])
	d.enlist(halves[1])
}

// shrink follows a removal from s, and returns the segment that now has its span.
// Buddies merge only when half full together, so the result is far from splitting.
func (d *Dict) shrink(s *segment) *segment {
	for s.load.weight() <= maxWeight/4 {
		buddy := d.directory.Buddy(s.first)
		if buddy == nil || s.load.plus(buddy.load).weight() > maxWeight/2 {
			break
		}
		s = d.merge(s, buddy)
	}
	d.bytes -= s.bytes()
	s.trim()
	d.bytes += s.bytes()
	d.widest = max(d.widest, len(s.slots))
	if s.depth == 0 {
		d.widest, d.deepest = len(s.slots), 0
	}
	return s
}

func (d *Dict) merge(s, buddy *segment) *segment {
	merged := d.newSegment(s.first, s.depth-1, s.load.plus(buddy.load))
	into := func(uint64) *segment { return merged }
	// The buddy goes first: delisting may replace a shared segment, and s is not one.
	d.dissolve(buddy, into)
	d.dissolve(s, into)
	d.directory.Merge(s.first, merged)
	d.enlist(merged)
	if cap(d.segments) > 4*len(d.segments) {
		d.segments = slices.Clone(d.segments)
	}
	return merged
}

// dissolve hands the entries of s to their heirs, and delists it.
func (d *Dict) dissolve(s *segment, heir func(hash uint64) *segment) {
	for _, slot := range s.slots {
		if slot != vacant {
			key, value := s.entry(slot)
			hash := d.hash(key)
			heir(hash).adopt(hash, key, value)
		}
	}
	d.delist(s)
}

func (d *Dict) enlist(s *segment) {
	s.rank = int32(len(d.segments))
	d.segments = append(d.segments, s)
	d.bytes += s.bytes()
	d.widest = max(d.widest, len(s.slots))
}

// delist gives the rank of s to the last segment.
func (d *Dict) delist(s *segment) {
	last := len(d.segments) - 1
	if int(s.rank) != last {
		moved := d.own(d.segments[last])
		moved.rank = s.rank
		d.segments[s.rank] = moved
	}
	d.segments = slices.Delete(d.segments, last, last+1)
	d.bytes -= s.bytes()
}
