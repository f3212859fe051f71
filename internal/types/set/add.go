package set

import (
	"redoubt/internal/numeric"
	"redoubt/internal/types"
	"redoubt/internal/types/dict"
	"redoubt/internal/types/dict/flat"
)

// Add puts member in the set. It may not be bytes that this set returned.
func (s *Set) Add(member []byte, limits *types.Limits) (added bool) {
	if s.table != nil {
		return s.table.Set(member, nil)
	}
	if holdsIntegers(s.packed) || len(s.packed) == 0 && limits.IntegerSetEntries > 0 {
		if n, ok := numeric.ParseInt(member); ok {
			return s.addInteger(n, limits)
		}
	}
	return s.addString(member, limits)
}

// AddAll adds one or more members, and counts the new ones. As in Redis, their
// number alone, repeats included, can rule a packed form out.
func (s *Set) AddAll(members [][]byte, limits *types.Limits) (added int) {
	switch {
	case s.table != nil:
	case len(s.packed) == 0:
		if _, ok := numeric.ParseInt(members[0]); ok && len(members) <= limits.IntegerSetEntries {
			break
		}
		if len(members) > limits.SetEntries {
			s.unpack()
		} else {
			s.addString(members[0], limits)
			added, members = 1, members[1:]
		}
	case holdsIntegers(s.packed):
		if len(members) > limits.IntegerSetEntries {
			s.unpack()
		}
	case len(members) > limits.SetEntries:
		s.unpack()
	}
	for _, member := range members {
		if s.Add(member, limits) {
			added++
		}
	}
	return added
}

func (s *Set) addInteger(n int64, limits *types.Limits) (added bool) {
	i, found := s.integers().search(n)
	if found {
		return false
	}
	s.packed = s.integers().insert(i, n)
	if s.Len() > limits.IntegerSetEntries {
		s.unpack()
	}
	return true
}

// addString adds member without keeping the set in numeric order.
func (s *Set) addString(member []byte, limits *types.Limits) (added bool) {
	if s.Contains(member) {
		return false
	}
	if s.table == nil && !s.fitsAsStringsWith(member, limits) {
		s.unpack()
	}
	if s.table != nil {
		return s.table.Set(member, nil)
	}
	if holdsIntegers(s.packed) {
		s.spellOut()
	}
	s.strings().Append(member)
	return true
}

func (s *Set) fitsAsStringsWith(member []byte, limits *types.Limits) bool {
	longest := len(member)
	if holdsIntegers(s.packed) {
		var text digits
		lowest, highest := s.integers().at(0), s.integers().at(s.Len()-1)
		longest = max(longest, len(text.format(lowest)), len(text.format(highest)))
	}
	return s.Len() < limits.SetEntries && longest <= limits.SetValueBytes
}

// spellOut turns integers into strings, in the set's own buffer if that has room.
func (s *Set) spellOut() {
	var strings flat.Strings
	for member := range s.All() {
		strings.Append(member)
	}
	s.packed = append(s.packed[:0], strings...)
}

func (s *Set) unpack() {
	table := dict.New()
	for member := range s.All() {
		table.Set(member, nil)
	}
	s.packed, s.table = nil, table
}
