// Package set is the Redis set: distinct strings.
//
// A small set of canonical integers is a sorted array of them, as narrow as its
// widest has needed. Any other small set is a flat sequence in the order of
// insertion. Past its limits a set becomes a dict without values, and stays one.
//
// One packed form would be simpler, but clients see the order of a small set
// and some depend on it, so a set changes form exactly when Redis 7.2's does.
package set

import (
	"iter"
	"math/rand/v2"
	"slices"
	"strconv"

	"redoubt/internal/numeric"
	"redoubt/internal/types"
	"redoubt/internal/types/dict"
	"redoubt/internal/types/dict/flat"
)

// digits has room for any int64 in decimal.
type digits [20]byte

func (d *digits) format(n int64) []byte { return strconv.AppendInt(d[:0], n, 10) }

// Set is a types.Collection of members.
type Set struct {
	packed []byte     // integers or flat.Strings
	table  *dict.Dict // nil while packed
	drawn  digits     // the text of the integer that Random returned last
}

// Kind implements types.Collection.
func (*Set) Kind() types.Kind { return types.Set }

// Prefetch implements types.Prefetcher.
func (s *Set) Prefetch(names [][]byte) {
	if s.table != nil {
		s.table.Prefetch(names)
	}
}

// Len counts the members.
func (s *Set) Len() int {
	switch {
	case s.table != nil:
		return s.table.Len()
	case holdsIntegers(s.packed):
		return s.integers().len()
	}
	return s.strings().Len()
}

// Reset implements types.Collection.
func (s *Set) Reset(packed []byte) { s.packed, s.table = packed, nil }

// Packed implements types.Collection.
func (s *Set) Packed() (packed []byte, ok bool) { return s.packed, s.table == nil }

// Clone implements types.Collection.
func (s *Set) Clone() types.Collection {
	if s.table != nil {
		return &Set{table: s.table.Clone()}
	}
	return &Set{packed: slices.Clone(s.packed)}
}

// Bytes implements types.Collection.
func (s *Set) Bytes() int {
	if s.table != nil {
		return s.table.Bytes()
	}
	return len(s.packed)
}

// Encoding is Redis's name for the present form.
func (s *Set) Encoding() string {
	switch {
	case s.table != nil:
		return "hashtable"
	case holdsIntegers(s.packed):
		return "intset"
	}
	return "listpack"
}

// Contains reports whether member is in the set.
func (s *Set) Contains(member []byte) (found bool) {
	if s.table != nil {
		_, found = s.table.Get(member)
	} else {
		_, found = s.findPacked(member)
	}
	return found
}

// Remove takes member out, and reports whether it was there.
func (s *Set) Remove(member []byte) bool {
	if s.table != nil {
		return s.table.Delete(member)
	}
	place, found := s.findPacked(member)
	switch {
	case !found:
	case holdsIntegers(s.packed):
		s.packed = s.integers().delete(place)
	default:
		s.strings().Delete(place, 1)
	}
	return found
}

// All yields each member, whose bytes last only for the step. The set must not change meanwhile.
func (s *Set) All() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		switch {
		case s.table != nil:
			s.table.All()(func(member, _ []byte) bool { return yield(member) })
		case holdsIntegers(s.packed):
			var text digits
			for i := range s.integers().len() {
				if !yield(text.format(s.integers().at(i))) {
					return
				}
			}
		default:
			for offset := s.strings().First(); offset < len(s.packed); {
				member, next := s.strings().At(offset)
				if !yield(member) {
					return
				}
				offset = next
			}
		}
	}
}

// Scan is dict's Scan, except that a packed set is visited whole, whatever the cursor.
func (s *Set) Scan(cursor uint64, count int, visit func(member []byte)) (next uint64) {
	if s.table != nil {
		return s.table.Scan(cursor, count, func(member, _ []byte) { visit(member) })
	}
	for member := range s.All() {
		visit(member)
	}
	return 0
}

// Random returns a member of a set that is not empty, each with the same
// chance. The bytes last until the next change or call of Random.
func (s *Set) Random() (member []byte) {
	switch {
	case s.table != nil:
		member, _ = s.table.Random()
	case holdsIntegers(s.packed):
		member = s.drawn.format(s.integers().at(rand.IntN(s.Len())))
	default:
		strings := s.strings()
		member, _ = strings.At(strings.Skip(strings.First(), rand.IntN(s.Len())))
	}
	return member
}

func (s *Set) integers() integers     { return s.packed }
func (s *Set) strings() *flat.Strings { return (*flat.Strings)(&s.packed) }

// findPacked returns the index of an integer, or the offset of a string.
func (s *Set) findPacked(member []byte) (place int, found bool) {
	if !holdsIntegers(s.packed) {
		return s.strings().Find(member, 1)
	}
	if n, ok := numeric.ParseInt(member); ok {
		return s.integers().search(n)
	}
	return 0, false
}
