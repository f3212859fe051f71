package hashdir

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// A span is a segment that knows which hashes it should own.
type span struct{ first, last uint64 }

// verify checks d against its segments, which are in hash order.
func verify(t *testing.T, d *Directory[span], want []*span) {
	t.Helper()
	var got []*span
	for first, s := range d.All() {
		atLast, depth := d.At(s.last)
		if from, to := Span(first, depth); first != s.first || atLast != s || (span{from, to}) != *s {
			t.Fatalf("%x is listed at %x with depth %d", *s, first, depth)
		}
		got = append(got, s)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("the %d segments differ from the model's %d", len(got), len(want))
	}
}

// buddyOf returns the index of the other half of the span that spans[i] was split from, if that is whole.
func buddyOf(spans []*span, i int) (int, bool) {
	if len(spans) == 1 {
		return 0, false
	}
	size, other := spans[i].last-spans[i].first+1, i+1
	if spans[i].first&size != 0 {
		other = i - 1
	}
	return other, spans[other].last-spans[other].first+1 == size
}

func TestAgreesWithAListOfSpans(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	spans := []*span{{0, math.MaxUint64}}
	d := New(spans[0])
	for range 4 {
		for step := 0; step < 300 || len(spans) > 1; step++ {
			clone, cloned := d.Clone(), slices.Clone(spans)
			hash := random.Uint64()
			i := slices.IndexFunc(spans, func(s *span) bool { return hash <= s.last })
			s := spans[i]
			other, whole := buddyOf(spans, i)
			if buddy := d.Buddy(hash); (buddy != nil) != whole || whole && buddy != spans[other] {
				t.Fatalf("the buddy of %x is %v", *s, buddy)
			}
			switch {
			case step < 300 && random.IntN(3) == 0:
				middle := s.first + (s.last-s.first)/2
				spans = slices.Replace(spans, i, i+1, &span{s.first, middle}, &span{middle + 1, s.last})
				d.Split(hash, spans[i], spans[i+1])
			case whole && random.IntN(3) == 0:
				low := min(i, other)
				spans = slices.Replace(spans, low, low+2, &span{spans[low].first, spans[low+1].last})
				d.Merge(hash, spans[low])
			default:
				spans[i] = &span{s.first, s.last}
				d.Replace(hash, spans[i])
			}
			verify(t, &d, spans)
			verify(t, &clone, cloned)
		}
		if len(d.cells) != 1 {
			t.Errorf("one segment has %d cells", len(d.cells))
		}
	}
}
