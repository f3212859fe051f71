package dict

import "redoubt/internal/lowlevel"

// Prefetch starts to load what lookups of some keys will read. Each takes three
// cache misses in turn, and a step at a time those of all the keys overlap.
func (d *Dict) Prefetch(keys [][]byte) {
	const minSegments, cacheLineBytes = 64, 64 // a smaller dict stays in the cache
	if len(d.segments) < minSegments {
		return
	}
	var room [32]struct {
		*segment
		hash uint64
	}
	lookups := room[:min(len(keys), len(room))]
	for i := range lookups {
		l := &lookups[i]
		l.hash = d.hash(keys[i])
		l.segment, _ = d.directory.At(l.hash)
		lowlevel.Prefetch(l.segment)
	}
	for _, l := range lookups {
		lowlevel.Prefetch(&l.slots[l.slots.home(l.fragment(l.hash))])
	}
	for _, l := range lookups {
		fragment, position := l.fragment(l.hash), len(l.inline) // where a new entry goes
		for at := l.slots.home(fragment); l.slots[at] != vacant; at = l.slots.after(at) {
			if s := l.slots[at]; s.fragment() == fragment && !s.isLong() {
				position = s.position()
			}
		}
		for buffer, end := l.inline[:cap(l.inline)], position+2*cacheLineBytes; position < min(end, len(buffer)); position += cacheLineBytes {
			lowlevel.Prefetch(&buffer[position])
		}
	}
}
