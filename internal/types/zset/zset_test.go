package zset

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"redoubt/internal/types"
)

func numberedMembers(format string, count int) [][]byte {
	members := make([][]byte, count)
	for i := range members {
		members[i] = fmt.Appendf(nil, format, i)
	}
	return members
}

func filled(members [][]byte) *SortedSet {
	z := new(SortedSet)
	z.Expect(len(members), &types.DefaultLimits)
	for i, member := range members {
		z.Set(member, float64(i*7%len(members)), &types.DefaultLimits)
	}
	return z
}

func TestScoresAreEncodedExactly(t *testing.T) {
	for _, score := range awkwardScores {
		encoded := appendScore(nil, score)
		if got := readScore(encoded); math.Float64bits(got) != math.Float64bits(score) || scoreBytes(encoded[0]) != len(encoded) {
			t.Errorf("%v is encoded as %x and read as %v", score, encoded, got)
		}
	}
	for score, want := range map[float64]int{127: 1, 16383: 2, -1: 2, 1.7e9: 5, 1.7e12: 7, 0.5: 9} {
		if got := len(appendScore(nil, score)); got != want {
			t.Errorf("%v takes %d bytes, want %d", score, got, want)
		}
	}
}

func TestLimitsDecideTheForm(t *testing.T) {
	limits := &types.DefaultLimits
	for _, test := range []struct {
		members    int
		then       string
		wantPacked bool
	}{
		{127, "new", true},
		{128, "0", true},
		{128, "new", false},
		{0, strings.Repeat("x", 64), true},
		{0, strings.Repeat("x", 65), false},
	} {
		z := filled(numberedMembers("%d", test.members))
		z.Set([]byte(test.then), 0.5, limits)
		if _, packed := z.Packed(); packed != test.wantPacked {
			t.Errorf("%d members and %q: packed is %v", test.members, test.then, packed)
		}
	}
}

func TestSpanLimit(t *testing.T) {
	for _, test := range []struct {
		order       Order
		skip, count int
		want        Span
	}{
		{Ascending, 2, 3, Span{12, 15}},
		{Descending, 2, 3, Span{15, 18}},
		{Ascending, 8, math.MaxInt, Span{18, 20}},
		{Descending, math.MaxInt, math.MaxInt, Span{10, 10}},
	} {
		if got := (Span{10, 20}).Limit(test.order, test.skip, test.count); got != test.want {
			t.Errorf("%+v: got %v", test, got)
		}
	}
}

func TestScanVisitsEveryElement(t *testing.T) {
	for _, count := range []int{5, 2000} {
		z := filled(numberedMembers("%d", count))
		seen := map[string]float64{}
		visit := func(member []byte, score float64) { seen[string(member)] = score }
		for cursor := z.Scan(0, 10, visit); cursor != 0; {
			cursor = z.Scan(cursor, 10, visit)
		}
		for member, score := range z.All() {
			if got, found := seen[string(member)]; !found || got != score {
				t.Fatalf("the scan gave %q the score %v (found: %v), want %v", member, got, found, score)
			}
		}
	}
}

func TestMemoryPerElement(t *testing.T) {
	members := numberedMembers("value:%d", 1000)
	sets := make([]*SortedSet, 100)
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	reported := 0
	for i := range sets {
		sets[i] = filled(members)
		reported += sets[i].Bytes()
	}
	runtime.GC()
	runtime.ReadMemStats(&after)
	elements := float64(len(sets) * len(members))
	live := float64(after.HeapAlloc-before.HeapAlloc) / elements
	allocated := float64(after.TotalAlloc-before.TotalAlloc) / elements
	claimed := float64(reported) / elements
	t.Logf("bytes per element: %.1f live, %.1f allocated, %.1f by Bytes", live, allocated, claimed)
	if live > 45 || math.Abs(claimed-live) > live/10 {
		t.Error("want at most 45 live, and Bytes within a tenth")
	}
	runtime.KeepAlive(sets)
}

func TestGrowingTreeMakesNoGarbage(t *testing.T) {
	members := numberedMembers("value:%d", 1000)
	var grown tree
	allocations := testing.AllocsPerRun(5, func() {
		grown = newTree()
		for i, member := range members {
			grown.insert(element{float64(i * 7 % 1000), member})
		}
	})
	const ownerAndBranch = 3
	if leaves := len(grown.root.branch.children); int(allocations) > leaves+ownerAndBranch {
		t.Errorf("%v allocations for %d leaves", allocations, leaves)
	}
}

func TestCommonOperationsDoNotAllocate(t *testing.T) {
	for _, count := range []int{100, 20000} {
		members := numberedMembers("member:%d", count)
		z := filled(members)
		random := rand.New(rand.NewPCG(1, 2))
		allocations := testing.AllocsPerRun(2000, func() {
			member := members[random.IntN(count)]
			z.Set(member, float64(random.IntN(count)), &types.DefaultLimits)
			rank, _, _ := z.Rank(member)
			for range z.Range(Span{rank, rank + 1}, Descending) {
				z.ByScore(ScoreBound{Score: 1}, ScoreBound{Score: 50})
			}
		})
		if allocations != 0 {
			t.Errorf("%d members: %v allocations per round", count, allocations)
		}
	}
}

func BenchmarkLargeSet(b *testing.B) {
	members := numberedMembers("element:%012d", 200_000)
	z := filled(members)
	random := rand.New(rand.NewPCG(1, 2))
	b.Run("Set", func(b *testing.B) {
		for b.Loop() {
			z.Set(members[random.IntN(len(members))], float64(random.IntN(len(members))), &types.DefaultLimits)
		}
	})
	b.Run("Rank", func(b *testing.B) {
		for b.Loop() {
			z.Rank(members[random.IntN(len(members))])
		}
	})
}
