package zset

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"redoubt/internal/types"
)

type pair struct {
	member string
	score  float64
}

func comparePairs(a, b pair) int {
	return cmp.Or(cmp.Compare(a.score, b.score), cmp.Compare(a.member, b.member))
}

func collect(z *SortedSet, span Span, order Order) (pairs []pair) {
	for member, score := range z.Range(span, order) {
		pairs = append(pairs, pair{string(member), score})
	}
	return pairs
}

// workload says what a trial draws its members and scores from.
type workload struct {
	members int
	member  func(n int) string
	score   func(r *rand.Rand, n int) float64
	lexical bool // members sort as their scores do
}

func shortMember(n int) string { return fmt.Sprintf("m%05d", n) }

// mixedMember is empty, short, or on either side of maxInlineBytes with a long shared prefix.
func mixedMember(n int) string {
	if n == 0 {
		return ""
	}
	return strings.Repeat("x", []int{0, 0, 40, 123, 124, 125, 126, 400}[n%8]) + fmt.Sprint(n)
}

var awkwardScores = []float64{
	math.Inf(-1), -math.MaxFloat64, -1 << 63, -1<<53 - 2, -1 << 53, -129, -128, -1, -0.5, math.Copysign(0, -1), 0,
	math.SmallestNonzeroFloat64, 0.1, 1, 127, 128, 1<<14 - 1, 1 << 14, 1 << 32, 1<<53 - 1, 1 << 53, 1 << 63, math.MaxFloat64, math.Inf(1),
}

func awkwardScore(r *rand.Rand, _ int) float64 { return awkwardScores[r.IntN(len(awkwardScores))] }
func randomScore(r *rand.Rand, _ int) float64  { return r.NormFloat64() }
func sameScore(*rand.Rand, int) float64        { return 7 }
func risingScore(_ *rand.Rand, n int) float64  { return float64(n / 3) }

// trial applies the same random operations to a set and to a sorted slice.
type trial struct {
	*testing.T
	workload
	random *rand.Rand
	limits *types.Limits
	set    *SortedSet
	model  []pair
	scores map[string]float64
}

func newTrial(t *testing.T, w workload, limits *types.Limits) *trial {
	return &trial{t, w, rand.New(rand.NewPCG(1, uint64(w.members))), limits, new(SortedSet), nil, map[string]float64{}}
}

func (t *trial) modelRank(member string) (rank int, found bool) {
	score, found := t.scores[member]
	if found {
		rank, _ = slices.BinarySearchFunc(t.model, pair{member, score}, comparePairs)
	}
	return rank, found
}

func (t *trial) modelDelete(span Span) {
	for _, p := range t.model[span.Start:span.End] {
		delete(t.scores, p.member)
	}
	t.model = slices.Delete(t.model, span.Start, span.End)
}

func (t *trial) randomSpan(longest int) Span {
	start := t.random.IntN(len(t.model) + 1)
	return Span{start, min(len(t.model), start+t.random.IntN(longest+1))}
}

// change sets a member with the given chance, and otherwise deletes.
func (t *trial) change(setPercent int) {
	n := t.random.IntN(t.members)
	member := t.member(n)
	rank, found := t.modelRank(member)
	if found {
		t.modelDelete(Span{rank, rank + 1})
	}
	if t.random.IntN(100) >= setPercent {
		if t.set.Delete([]byte(member)) != found {
			t.Fatalf("Delete(%q) is not %v", member, found)
		}
		return
	}
	p := pair{member, t.score(t.random, n)}
	if t.set.Set([]byte(member), p.score, t.limits) == found {
		t.Fatalf("Set(%q) is not %v", member, !found)
	}
	rank, _ = slices.BinarySearchFunc(t.model, p, comparePairs)
	t.model, t.scores[member] = slices.Insert(t.model, rank, p), p.score
}

func (t *trial) deleteRange(longest int) {
	span := t.randomSpan(longest)
	t.set.DeleteRange(span)
	t.modelDelete(span)
}

func (t *trial) checkLookups() {
	member := t.member(t.random.IntN(t.members))
	wantRank, wantFound := t.modelRank(member)
	if rank, score, found := t.set.Rank([]byte(member)); rank != wantRank || score != t.scores[member] || found != wantFound {
		t.Fatalf("Rank(%q) = %d, %v, %v; want %d, %v, %v", member, rank, score, found, wantRank, t.scores[member], wantFound)
	}
	if wantFound {
		if got, score := t.set.At(wantRank); (pair{string(got), score}) != t.model[wantRank] {
			t.Fatalf("At(%d) = %q, %v; want %v", wantRank, got, score, t.model[wantRank])
		}
	}
	span := t.randomSpan(150)
	backwards := collect(t.set, span, Descending)
	slices.Reverse(backwards)
	if !slices.Equal(backwards, t.model[span.Start:span.End]) {
		t.Fatalf("Range(%v, Descending) differs from the model", span)
	}
}

func (t *trial) checkSpan(span Span, inside func(pair) bool) {
	for rank, p := range t.model {
		if inside(p) != (span.Start <= rank && rank < span.End) || span.Len() < 0 {
			t.Fatalf("span %v is wrong about %v at rank %d", span, p, rank)
		}
	}
}

func within[T cmp.Ordered](value, low, high T, lowExclusive, highExclusive bool) bool {
	return (value > low || value == low && !lowExclusive) && (value < high || value == high && !highExclusive)
}

func (t *trial) checkBounds() {
	a, b := t.random.IntN(t.members), t.random.IntN(t.members)
	openLow, openHigh := t.random.IntN(2) == 0, t.random.IntN(2) == 0
	low, high := t.score(t.random, a), t.score(t.random, b)
	t.checkSpan(t.set.ByScore(ScoreBound{low, openLow}, ScoreBound{high, openHigh}), func(p pair) bool {
		return within(p.score, low, high, openLow, openHigh)
	})
	if !t.lexical {
		return
	}
	first, last := t.member(a), t.member(b)
	from, to := LexBound{Member: []byte(first), Exclusive: openLow}, LexBound{Member: []byte(last), Exclusive: openHigh}
	t.checkSpan(t.set.ByLex(from, to), func(p pair) bool { return within(p.member, first, last, openLow, openHigh) })
	t.checkSpan(t.set.ByLex(LexBound{Infinity: -1}, to), func(p pair) bool { return within(p.member, "", last, false, openHigh) })
	t.checkSpan(t.set.ByLex(from, LexBound{Infinity: 1}), func(p pair) bool { return within(p.member, first, "\xff", openLow, false) })
}

func (t *trial) checkAll() {
	checkInvariants(t.T, t.set)
	if !slices.Equal(collect(t.set, t.set.Whole(), Ascending), t.model) {
		t.Fatal("the set differs from the model")
	}
	for range 10 {
		t.checkLookups()
		t.checkBounds()
	}
	if packed, ok := t.set.Packed(); ok {
		t.set = new(SortedSet)
		t.set.Reset(slices.Clone(packed))
	}
}

// run grows the set, churns it and drains it, calling pause now and then.
func (t *trial) run(pause func()) {
	for _, setPercent := range []int{100, 90, 50, 5} {
		for range 8 {
			for range t.members / 8 {
				t.change(setPercent)
			}
			t.deleteRange(t.members / 50)
			pause()
		}
	}
	for len(t.model) > 0 {
		t.deleteRange(t.members / 8)
		pause()
	}
}

var workloads = map[string]workload{
	"tiny":                  {16, shortMember, awkwardScore, false},
	"tiny, one score":       {16, shortMember, sameScore, true},
	"around the limit":      {170, shortMember, randomScore, false},
	"random scores":         {5000, shortMember, randomScore, false},
	"rising scores":         {4000, shortMember, risingScore, true},
	"mixed lengths":         {3000, mixedMember, awkwardScore, false},
	"mixed lengths, a tie":  {3000, mixedMember, sameScore, true},
	"long, with one score":  {600, func(n int) string { return strings.Repeat("y", 200) + shortMember(n) }, sameScore, true},
	"wide, for four levels": {10000, func(n int) string { return shortMember(n) + strings.Repeat("z", 120) }, randomScore, false},
}

func TestAgainstModel(t *testing.T) {
	for name, w := range workloads {
		t.Run(name, func(t *testing.T) {
			trial := newTrial(t, w, &types.DefaultLimits)
			trial.run(trial.checkAll)
		})
	}
}

func TestPackedFormUnderRaisedLimits(t *testing.T) {
	limits := &types.Limits{SortedSetEntries: 1000, SortedSetValueBytes: 1000}
	trial := newTrial(t, workload{400, mixedMember, awkwardScore, false}, limits)
	trial.run(trial.checkAll)
	if packed, ok := trial.set.Packed(); !ok || len(packed) != 0 {
		t.Fatalf("Packed() = %q, %v after draining; want no bytes", packed, ok)
	}
}

func TestBothFormsAgreeOnAnUndefinedLexRange(t *testing.T) {
	trial := newTrial(t, workload{100, shortMember, awkwardScore, false}, &types.DefaultLimits)
	trial.run(func() {
		low := LexBound{Member: []byte(shortMember(trial.random.IntN(50)))}
		high := LexBound{Member: []byte(shortMember(50 + trial.random.IntN(50)))}
		want := trial.set.ByLex(low, high)
		trial.set.Unpack()
		if got := trial.set.ByLex(low, high); got != want {
			t.Fatalf("the large form selects %v, the packed one %v", got, want)
		}
		trial.set.Repack(trial.limits)
		if trial.set.Encoding() != "listpack" {
			t.Fatal("Repack left a small set large")
		}
		trial.checkAll()
	})
}

func TestCloneIsReadWhileTheOriginalChanges(t *testing.T) {
	for _, name := range []string{"around the limit", "mixed lengths"} {
		trial := newTrial(t, workloads[name], &types.DefaultLimits)
		var readers sync.WaitGroup
		var rereads []func()
		trial.run(func() {
			clone, want := trial.set.Clone().(*SortedSet), slices.Clone(trial.model)
			read := func() {
				if !slices.Equal(collect(clone, clone.Whole(), Ascending), want) {
					t.Errorf("%s: a clone changed with its original", name)
				}
			}
			readers.Go(read)
			rereads = append(rereads, read, func() { checkInvariants(t, clone) })
		})
		readers.Wait()
		for _, reread := range rereads {
			reread()
		}
	}
}

func TestOriginalSurvivesChangesToItsClone(t *testing.T) {
	trial := newTrial(t, workloads["mixed lengths"], &types.DefaultLimits)
	var original *SortedSet
	var want []pair
	trial.run(func() {
		if original != nil {
			checkInvariants(t, original)
			if !slices.Equal(collect(original, original.Whole(), Ascending), want) {
				t.Fatal("an original changed with its clone")
			}
		}
		original, want = trial.set, slices.Clone(trial.model)
		trial.set = original.Clone().(*SortedSet)
	})
}
