package zset

import (
	"encoding/binary"
	"math"
	"slices"

	"redoubt/internal/types"
)

// Draft collects distinct members in any order, to fill a set with them at
// once. It keeps the members, not copies.
type Draft struct{ elements []element }

// Add puts a member in the draft.
func (d *Draft) Add(member []byte, score float64) {
	d.elements = append(d.elements, element{score, member})
}

// Fill replaces the contents, reusing packed memory, and empties the draft. A
// score of -0 keeps its sign, and so rules the packed form out.
func (z *SortedSet) Fill(draft *Draft, limits *types.Limits) {
	elements := draft.elements
	draft.elements = elements[:0]
	if z.Reset(z.packed[:0]); len(elements) == 0 {
		return
	}
	if !slices.IsSortedFunc(elements, element.compare) {
		slices.SortFunc(elements, element.compare)
	}
	unpackable := func(e element) bool {
		return len(e.member) > limits.SortedSetValueBytes || e.score == 0 && math.Signbit(e.score)
	}
	if len(elements) > limits.SortedSetEntries || slices.ContainsFunc(elements, unpackable) {
		z.Unpack()
		for _, e := range elements {
			z.large.insert(e)
		}
		return
	}
	p := binary.AppendUvarint(z.packed, uint64(len(elements)))
	for _, e := range elements {
		p = appendPacked(p, e)
	}
	z.packed = p
}
