package zset

import (
	"encoding/binary"

	"redoubt/internal/types"
	"redoubt/internal/types/dict"
)

// large is the form of a set that is not packed.
type large struct {
	tree   tree
	scores *dict.Dict // member to encoded score
}

func newLarge() *large { return &large{newTree(), dict.New()} }

func (l *large) insert(e element) {
	var scratch [maxScoreBytes]byte
	l.scores.Set(e.member, appendScore(scratch[:0], e.score))
	l.tree.insert(e)
}

// Encoding is Redis's name for the present form.
func (z *SortedSet) Encoding() string {
	if z.large != nil {
		return "skiplist"
	}
	return "listpack"
}

// Expect announces count members at once. If they are too many to pack, the
// set becomes large now rather than after packing the first of them.
func (z *SortedSet) Expect(count int, limits *types.Limits) {
	if count > limits.SortedSetEntries {
		z.Unpack()
	}
}

// Unpack makes the set large, whatever it holds.
func (z *SortedSet) Unpack() {
	if z.large != nil {
		return
	}
	l := newLarge()
	for member, score := range z.All() {
		l.insert(element{score, member})
	}
	*z = SortedSet{large: l}
}

// Repack makes the set packed if the limits allow it.
func (z *SortedSet) Repack(limits *types.Limits) {
	if z.Len() > limits.SortedSetEntries {
		return
	}
	var p packed
	if z.Len() > 0 {
		p = binary.AppendUvarint(p, uint64(z.Len()))
	}
	for member, score := range z.All() {
		if len(member) > limits.SortedSetValueBytes {
			return
		}
		p = appendPacked(p, element{score, member})
	}
	z.Reset(p)
}
