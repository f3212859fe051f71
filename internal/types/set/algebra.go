package set

import (
	"cmp"
	"iter"
	"slices"

	"redoubt/internal/numeric"
	"redoubt/internal/types"
)

// Common yields the members that all of one or more sets have, in the order of the smallest.
func Common(sets []*Set) iter.Seq[[]byte] {
	bySize := slices.Clone(sets)
	slices.SortStableFunc(bySize, func(a, b *Set) int { return cmp.Compare(a.Len(), b.Len()) })
	return func(yield func([]byte) bool) {
		for member := range bySize[0].All() {
			lacking := slices.ContainsFunc(bySize[1:], func(s *Set) bool { return !s.Contains(member) })
			if !lacking && !yield(member) {
				return
			}
		}
	}
}

// Intersection returns a new set of the Common members. It keeps their order,
// unless they make a set of integers.
func Intersection(sets []*Set, limits *types.Limits) *Set {
	result, allIntegers := new(Set), true
	for member := range Common(sets) {
		if allIntegers {
			_, allIntegers = numeric.ParseInt(member)
		}
		result.addString(member, limits)
	}
	if allIntegers && result.Len() <= limits.IntegerSetEntries {
		return Union([]*Set{result}, limits)
	}
	return result
}

// Union returns a new set of the members that any of sets has.
func Union(sets []*Set, limits *types.Limits) *Set {
	result := new(Set)
	for _, s := range sets {
		for member := range s.All() {
			result.Add(member, limits)
		}
	}
	return result
}

// Difference returns a new set of the members that only the first of sets has.
func Difference(sets []*Set, limits *types.Limits) *Set {
	first := sets[0]
	others := slices.DeleteFunc(slices.Clone(sets[1:]), func(s *Set) bool { return s.Len() == 0 })
	members := first.Len()
	for _, s := range others {
		members += s.Len()
	}
	// Against many small sets, striking their members out beats asking each about every member.
	if lookups := first.Len() * (1 + len(others)) / 2; lookups > members {
		return strikeOut(Union(sets[:1], limits), others)
	}
	result := new(Set)
	for member := range first.All() {
		if !slices.ContainsFunc(others, func(s *Set) bool { return s.Contains(member) }) {
			result.Add(member, limits)
		}
	}
	return result
}

func strikeOut(from *Set, sets []*Set) *Set {
	for _, s := range sets {
		for member := range s.All() {
			from.Remove(member)
		}
	}
	return from
}
