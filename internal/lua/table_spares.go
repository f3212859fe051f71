package lua

import "math/bits"

// spareSizes is how many powers of two, from 1 on, have a spare.
const spareSizes = 6

// spares keeps the small arrays that tables have outgrown, one of each size. A
// table must pass through every size to get Lua's order of keys, and with these
// it allocates only the last. They are empty, and too small to be worth charging for.
type spares[T any] [spareSizes][]T

// placeFor returns where a spare of some size is kept, or nil.
func (s *spares[T]) placeFor(size int) *[]T {
	if power := bits.TrailingZeros(uint(size)); power < spareSizes && size == 1<<power {
		return &s[power]
	}
	return nil
}

// take returns size zero items.
func (s *spares[T]) take(size int) (items []T) {
	if place := s.placeFor(size); place != nil && *place != nil {
		items, *place = *place, nil
	} else if size > 0 {
		items = make([]T, size)
	}
	return items
}

// keep is for items that nothing refers to any more.
func (s *spares[T]) keep(items []T) {
	if place := s.placeFor(len(items)); place != nil && len(items) == cap(items) {
		clear(items)
		*place = items
	}
}
