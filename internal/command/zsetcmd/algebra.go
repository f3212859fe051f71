package zsetcmd

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"redoubt/internal/types"
	"redoubt/internal/types/zset"
)

// An aggregate folds a member's next weighed score into its total. The total
// is never NaN, but the score may be.
type aggregate func(total, score float64) float64

func sum(total, score float64) float64 { return zeroIfNaN(total + score) }

// least and greatest are not min and max, which pass NaN on and tell -0 from 0.
func least(total, score float64) float64 {
	if score < total {
		return score
	}
	return total
}

func greatest(total, score float64) float64 { return -least(-total, -score) }

func zeroIfNaN(score float64) float64 {
	if math.IsNaN(score) {
		return 0
	}
	return score
}

// combination is the sets to combine, and how their scores add up.
type combination struct {
	inputs    []input
	aggregate aggregate
}

// smallestFirst sorts the inputs as Redis does. The order shows in how sums are rounded.
func (m *combination) smallestFirst() []input {
	slices.SortStableFunc(m.inputs, func(a, b input) int { return cmp.Compare(a.Len(), b.Len()) })
	return m.inputs
}

func (m *combination) unite(result *zset.SortedSet, limits *types.Limits) {
	for _, in := range m.smallestFirst() {
		for member, score := range in.All() {
			score = zeroIfNaN(in.weigh(score))
			result.Update(member, limits, func(total float64, found bool) (float64, bool) {
				if found {
					return m.aggregate(total, score), true
				}
				return score, true
			})
		}
	}
}

// common yields the members that all inputs have, with their totals.
func (m *combination) common() iter.Seq2[[]byte, float64] {
	inputs := m.smallestFirst()
	return func(yield func([]byte, float64) bool) {
	members:
		for member, score := range inputs[0].All() {
			total := zeroIfNaN(inputs[0].weigh(score))
			for _, in := range inputs[1:] {
				score, found := in.Score(member)
				if !found {
					continue members
				}
				total = m.aggregate(total, in.weigh(score))
			}
			if !yield(member, total) {
				return
			}
		}
	}
}

func (m *combination) intersect(result *zset.SortedSet, limits *types.Limits) {
	for member, total := range m.common() {
		result.Set(member, total, limits)
	}
}

// subtract asks the inputs that are as large as the first about its members,
// and strikes out the members of the others, so no input costs more than its size.
func (m *combination) subtract(result *zset.SortedSet, limits *types.Limits) {
	first := m.inputs[0]
	var larger, smaller []input
	for _, in := range m.inputs[1:] {
		if in.Len() >= first.Len() {
			larger = append(larger, in)
		} else {
			smaller = append(smaller, in)
		}
	}
	for member, score := range first.All() {
		if !slices.ContainsFunc(larger, func(in input) bool { _, found := in.Score(member); return found }) {
			result.Set(member, score, limits)
		}
	}
	for _, in := range smaller {
		for member := range in.All() {
			result.Delete(member)
		}
	}
}
