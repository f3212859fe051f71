package set

import (
	"slices"

	"redoubt/internal/numeric"
	"redoubt/internal/types"
)

// Fill replaces the contents with distinct members, reusing packed memory. It
// spares a set of strings the search that Add makes for each.
func (s *Set) Fill(members [][]byte, limits *types.Limits) {
	if s.Reset(s.packed[:0]); len(members) > limits.IntegerSetEntries || slices.ContainsFunc(members, isText) {
		if len(members) <= limits.SetEntries && s.strings().Fill(members, limits.SetValueBytes) {
			return
		}
		s.unpack()
	}
	for _, member := range members {
		s.Add(member, limits)
	}
}

func isText(member []byte) bool {
	_, isInteger := numeric.ParseInt(member)
	return !isInteger
}
