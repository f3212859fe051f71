package zset

import (
	"bytes"
	"math"
	"sort"
)

// Span is the ranks from Start up to but without End, counted from the lowest
// element. Every kind of range is first turned into one, so counting it or
// skipping into it is arithmetic.
type Span struct{ Start, End int }

// Len counts the ranks.
func (s Span) Len() int { return s.End - s.Start }

// Limit leaves out the first skip ranks as met in order, and keeps at most
// count of the rest. Neither may be negative.
func (s Span) Limit(order Order, skip, count int) Span {
	skip = min(skip, s.Len())
	count = min(count, s.Len()-skip)
	if order == Descending {
		return Span{s.End - skip - count, s.End - skip}
	}
	return Span{s.Start + skip, s.Start + skip + count}
}

// Order is the direction in which a span is read.
type Order bool

// The orders.
const (
	Ascending  Order = false
	Descending Order = true
)

// nth is the index of the nth of count things as met in this order.
func (o Order) nth(n, count int) int {
	if o == Descending {
		return count - 1 - n
	}
	return n
}

// ScoreBound is one end of a range of scores.
type ScoreBound struct {
	Score     float64
	Exclusive bool
}

// ByScore returns the span of the elements with scores from low to high.
func (z *SortedSet) ByScore(low, high ScoreBound) Span {
	start := z.countScoresBelow(low.Score, low.Exclusive)
	return Span{start, max(start, z.countScoresBelow(high.Score, !high.Exclusive))}
}

func (z *SortedSet) countScoresBelow(score float64, orEqual bool) int {
	if orEqual {
		if math.IsInf(score, 1) {
			return z.Len()
		}
		score = math.Nextafter(score, math.Inf(1))
	}
	if z.large != nil {
		return z.large.tree.rank(element{score: score})
	}
	rank, _ := z.packed.search(element{score: score})
	return rank
}

// LexBound is one end of a range of members.
type LexBound struct {
	Member    []byte
	Exclusive bool
	Infinity  int // if not 0, the bound is below (-1) or above (+1) every member
}

// ByLex returns the span of the members from low to high. That presumes that
// the members are in order, as they are when all scores are equal. Otherwise
// the span is arbitrary, but the same for all sets with these elements, so a
// logged command selects on replay what it selected at first.
func (z *SortedSet) ByLex(low, high LexBound) Span {
	start := z.countMembersBelow(low, low.Exclusive)
	return Span{start, max(start, z.countMembersBelow(high, !high.Exclusive))}
}

func (z *SortedSet) countMembersBelow(bound LexBound, orEqual bool) int {
	count := z.Len()
	if count == 0 || bound.Infinity < 0 {
		return 0
	}
	if bound.Infinity > 0 {
		return count
	}
	isPast := func(rank int) bool {
		member, _ := z.At(rank)
		order := bytes.Compare(member, bound.Member)
		return order > 0 || order == 0 && !orEqual
	}
	// The tree can steer by members only where scores are equal.
	if z.large != nil {
		if t, score := &z.large.tree, z.large.tree.at(0).score; score == t.at(count-1).score {
			rank := t.rank(element{score, bound.Member})
			if rank < count && !isPast(rank) {
				rank++
			}
			return rank
		}
	}
	return sort.Search(count, isPast)
}
