package hashdir

import "iter"

// Forest is a Directory for each value of a hash's first few bits, which are
// then free to be anything but uniform. Depths count those bits too.
type Forest[S any] struct {
	parts []Directory[S]
	bits  uint8
}

// NewForest gives each directory one segment to start with.
func NewForest[S any](bits uint8, newSegment func() *S) Forest[S] {
	f := Forest[S]{make([]Directory[S], 1<<bits), bits}
	for i := range f.parts {
		f.parts[i] = New(newSegment())
	}
	return f
}

func (f *Forest[S]) part(hash uint64) *Directory[S] { return &f.parts[hash>>(64-f.bits)] }

// At is as for a Directory.
func (f *Forest[S]) At(hash uint64) (segment *S, depth uint8) {
	segment, depth = f.part(hash).At(hash << f.bits)
	return segment, depth + f.bits
}

// Split is as for a Directory.
func (f *Forest[S]) Split(hash uint64, low, high *S) { f.part(hash).Split(hash<<f.bits, low, high) }

// Buddy is as for a Directory, and never in another.
func (f *Forest[S]) Buddy(hash uint64) *S { return f.part(hash).Buddy(hash << f.bits) }

// Merge is as for a Directory.
func (f *Forest[S]) Merge(hash uint64, merged *S) { f.part(hash).Merge(hash<<f.bits, merged) }

// Part yields the segments of the directory that has a hash, each with the first hash of its span.
func (f *Forest[S]) Part(hash uint64) iter.Seq2[uint64, *S] {
	return func(yield func(uint64, *S) bool) {
		start, _ := Span(hash, f.bits)
		for first, segment := range f.part(hash).All() {
			if !yield(start|first>>f.bits, segment) {
				return
			}
		}
	}
}
