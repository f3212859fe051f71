// Package list is the sequence of byte strings behind the list commands.
//
// Elements lie end to end as entries that can be walked both ways. A small
// list is a count and one run of entries. A large one is a deque of chunks,
// each a run of up to 4 KiB with free room on both sides, so a push or a pop
// touches only its own bytes. A long element is a chunk by itself, which edits
// around it never copy. These hold for the chunks:
//
//   - None is empty, and each knows the position of its first element, so an
//     index is found by binary search and a walk within one chunk.
//   - Away from the two ends, neighbors that would fit in half a chunk are
//     merged, and no buffer is mostly unused.
//   - A buffer that a clone can see is never written again.
//
// A linked list of chunks, as in Redis, was rejected: it is indexed in linear
// time, and a clone could share none of its nodes. The price is that an edit
// in the middle renumbers the chunks between it and the nearer end.
package list

import (
	"iter"
	"slices"

	"redoubt/internal/types"
)

// End is one of the two ends of a list.
type End bool

// The ends. Redis calls them left and right.
const (
	Front End = true
	Back  End = false
)

// List is a types.Collection. Indexes count from 0 at the front; one that is
// out of range is a bug in the caller. An element passed to a changing method
// must not be bytes that the same list returned.
type List struct {
	small packed
	large *deque // nil while the list is small
}

var _ types.Collection = (*List)(nil)

// Kind is types.List.
func (*List) Kind() types.Kind { return types.List }

// Len counts the elements.
func (l *List) Len() int {
	if l.large != nil {
		return l.large.length
	}
	return l.small.count()
}

// Reset makes l the list that packed encodes.
func (l *List) Reset(packed []byte) { *l = List{small: packed} }

// Packed returns the bytes for Reset, unless the list has outgrown them.
func (l *List) Packed() (packed []byte, ok bool) { return l.small, l.large == nil }

// Clone returns an independent copy that shares l's buffers until either writes.
func (l *List) Clone() types.Collection {
	if l.large != nil {
		return &List{large: l.large.clone()}
	}
	return &List{small: slices.Clone(l.small)}
}

// Bytes is the memory held.
func (l *List) Bytes() int {
	if l.large != nil {
		return l.large.bytes()
	}
	return len(l.small)
}

// At returns the element at index.
func (l *List) At(index int) []byte {
	if l.large != nil {
		return l.large.at(index)
	}
	element, _ := l.small.run().after(l.small.offset(index))
	return element
}

// Peek returns the element at one end of a list that is not empty.
func (l *List) Peek(end End) []byte {
	if l.large != nil {
		return l.large.outermost(end).peek(end)
	}
	return l.small.run().peek(end)
}

// All yields the elements from front to back.
func (l *List) All() iter.Seq[[]byte] { return l.Walk(Front, 0) }

// Walk yields the elements from one end to the other, but for the first skip.
func (l *List) Walk(from End, skip int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) { l.walk(from, skip, yield) }
}

func (l *List) walk(from End, skip int, yield func([]byte) bool) {
	switch {
	case skip >= l.Len():
	case l.large != nil:
		l.large.walk(from, skip, yield)
	default:
		l.small.run().without(from, skip, l.small.count()).walk(from, yield)
	}
}

// PushBack is Push at the back.
func (l *List) PushBack(element []byte) { l.Push(Back, element) }

// Push adds an element at one end.
func (l *List) Push(end End, element []byte) {
	switch {
	case l.large != nil:
		l.large.push(end, element)
	case end == Front:
		l.splice(0, 0, element)
	default:
		l.splice(l.Len(), 0, element)
	}
}

// Insert adds an element so that it is at index, which may be Len.
func (l *List) Insert(index int, element []byte) { l.splice(index, 0, element) }

// Set replaces the element at index.
func (l *List) Set(index int, element []byte) { l.splice(index, 1, element) }

// splice puts element in the place of the 0 or 1 elements at index.
func (l *List) splice(index, replaced int, element []byte) {
	if l.large == nil {
		if l.small.splice(index, replaced, element) {
			return
		}
		large := new(deque)
		for old := range l.All() {
			large.push(Back, old)
		}
		*l = List{large: large}
	}
	l.large.splice(index, replaced, element)
}

// Drop removes n elements, at most Len, from one end.
func (l *List) Drop(end End, n int) {
	switch {
	case n == 0:
	case l.large != nil:
		l.large.drop(end, n)
	default:
		l.small.drop(end, n)
	}
}

// Rotate moves the element at one end to the other.
func (l *List) Rotate(from End) {
	element := l.Peek(from)
	var buffer [maxInlineBytes]byte
	// A long element's bytes are never overwritten, so only others need saving.
	if len(element) <= maxInlineBytes {
		element = buffer[:copy(buffer[:], element)]
	}
	l.Drop(from, 1)
	l.Push(!from, element)
}

// Remove deletes up to limit elements equal to element, nearest to one end first.
func (l *List) Remove(from End, element []byte, limit int) (removed int) {
	if l.large != nil {
		return l.large.remove(from, element, limit)
	}
	return l.small.remove(from, element, limit)
}
