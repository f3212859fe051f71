// Package hashdir is the directory of an extendible hash table.
//
// The top bits of a 64-bit hash choose a segment, so every segment owns one
// contiguous span of hashes, and the spans tile the whole range. A full
// segment splits in two and a sparse one merges with its buddy; no other
// segment moves, so a table grows without a pause or a spike in memory.
//
// Since a hash keeps its place in that order whatever the table's shape, a
// hash is also a cursor: a walk that goes on from "the next hash" meets every
// element that was present throughout. The usual alternative, doubling one
// array and rehashing it bit by bit, holds both arrays at once and needs a
// reversed-bit cursor.
package hashdir

import (
	"iter"
	"slices"
)

// Directory maps hashes to segments of type S. Make one with New.
type Directory[S any] struct {
	cells []cell[S] // 1<<depth of them
	depth uint8
}

type cell[S any] struct {
	segment *S
	depth   uint8 // how many top bits the segment's hashes share
}

// New returns a directory in which one segment owns every hash.
func New[S any](segment *S) Directory[S] {
	return Directory[S]{cells: []cell[S]{{segment: segment}}}
}

// At returns the segment that owns hash, and how many top bits its hashes share.
func (d *Directory[S]) At(hash uint64) (segment *S, depth uint8) {
	c := &d.cells[hash>>(64-d.depth)]
	return c.segment, c.depth
}

// Span returns the first and last hash that share depth top bits with hash.
func Span(hash uint64, depth uint8) (first, last uint64) {
	rest := ^uint64(0) >> depth
	return hash &^ rest, hash | rest
}

// Replace puts segment in the place of the one that owns hash.
func (d *Directory[S]) Replace(hash uint64, segment *S) {
	_, depth := d.At(hash)
	d.assign(hash, depth, segment)
}

// Split gives the lower and upper half of the span that holds hash to low and high.
func (d *Directory[S]) Split(hash uint64, low, high *S) {
	_, depth := d.At(hash)
	if depth == d.depth {
		doubled := make([]cell[S], 2*len(d.cells))
		for i := range doubled {
			doubled[i] = d.cells[i/2]
		}
		d.cells, d.depth = doubled, d.depth+1
	}
	first, last := Span(hash, depth)
	d.assign(first, depth+1, low)
	d.assign(last, depth+1, high)
}

// Buddy returns the segment that the owner of hash can merge with, or nil.
func (d *Directory[S]) Buddy(hash uint64) *S {
	_, depth := d.At(hash)
	if depth == 0 {
		return nil
	}
	buddy, buddyDepth := d.At(hash ^ 1<<(64-depth))
	if buddyDepth != depth {
		return nil
	}
	return buddy
}

// Merge puts merged in the place of the owner of hash and of its Buddy.
func (d *Directory[S]) Merge(hash uint64, merged *S) {
	_, depth := d.At(hash)
	d.assign(hash, depth-1, merged)
	if depth == 1 {
		*d = New(merged)
	}
}

// All yields each segment with the first hash of its span, in hash order.
func (d *Directory[S]) All() iter.Seq2[uint64, *S] {
	return func(yield func(uint64, *S) bool) {
		for hash := uint64(0); ; {
			segment, depth := d.At(hash)
			first, last := Span(hash, depth)
			if !yield(first, segment) || last == ^uint64(0) {
				return
			}
			hash = last + 1
		}
	}
}

// Clone returns a directory that shares the segments but not the cells.
func (d *Directory[S]) Clone() Directory[S] {
	return Directory[S]{cells: slices.Clone(d.cells), depth: d.depth}
}

func (d *Directory[S]) assign(hash uint64, depth uint8, segment *S) {
	first, last := Span(hash, depth)
	for i := first >> (64 - d.depth); i <= last>>(64-d.depth); i++ {
		d.cells[i] = cell[S]{segment, depth}
	}
}
