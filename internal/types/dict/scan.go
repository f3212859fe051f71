package dict

import (
	"math/rand/v2"

	"redoubt/internal/hashdir"
)

// A cursor is the top 53 bits of a hash, so that it survives clients that keep
// it in a float. That is finer than a fragment in any dict that fits in memory.
const cursorShift = 64 - 53

// Scan visits about count entries from cursor on, and returns the cursor to go
// on from; 0 starts and ends a walk. A walk meets every entry that is present
// from its start to its end, and may meet one twice if the dict shrinks.
// visit must not change the dict.
func (d *Dict) Scan(cursor uint64, count int, visit func(key, value []byte)) (next uint64) {
	const fragments = 1 << fragmentBits
	hash := cursor << cursorShift
	for wanted := max(count, 1); wanted > 0; {
		s, _ := d.directory.At(hash)
		// Hashes are spread evenly, so a share of the fragments holds that share of the entries.
		from, to := s.fragment(hash), uint32(fragments)
		if entries := int(s.load.entries); wanted < entries {
			to = min(to, from+uint32(wanted*fragments/entries))
		}
		for _, slot := range s.slots {
			if slot != vacant && from <= slot.fragment() && slot.fragment() < to {
				visit(s.entry(slot))
				wanted--
			}
		}
		if to < fragments {
			hash = s.first | uint64(to)<<(64-fragmentBits)>>s.depth
			continue
		}
		_, last := hashdir.Span(hash, s.depth)
		if hash = last + 1; hash == 0 {
			break
		}
	}
	return hash >> cursorShift
}

// Random returns an entry, each with the same chance, or nils if there is none.
//
// It draws a segment and a slot until they hold an entry. Merging and trimming
// keep a fixed share of the draws lucky. Drawing a hash instead would be slow
// and unfair once a scan had emptied one end of the range.
func (d *Dict) Random() (key, value []byte) {
	for d.count > 0 {
		s := d.segments[rand.IntN(len(d.segments))]
		if at := rand.IntN(d.widest); at < len(s.slots) && s.slots[at] != vacant {
			return s.entry(s.slots[at])
		}
	}
	return nil, nil
}
