package cluster

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"redoubt/internal/control"
	"redoubt/internal/hashslot"
)

func layoutOf(ownerOf []int) *control.Slots {
	layout := new(control.Slots)
	for slot, owner := range ownerOf {
		if last := len(layout.Owners) - 1; last >= 0 && layout.Owners[last].Shard == owner {
			layout.Owners[last].Last = slot
		} else {
			layout.Owners = append(layout.Owners, control.Span{First: slot, Last: slot, Shard: owner})
		}
	}
	return layout
}

func evenOwners(shards int) (ownerOf []int) {
	for slot := range hashslot.Count {
		ownerOf = append(ownerOf, slot*shards/hashslot.Count)
	}
	return ownerOf
}

func firstShards(count int) []int { return slices.Compact(evenOwners(count)) }

func equalWeights(weight int64) []int64 { return slices.Repeat([]int64{weight}, hashslot.Count) }

// randomCase has runs of any length, and takers among which some shards are missing and some are new.
func randomCase(random *rand.Rand) (ownerOf, takers []int) {
	shards := 1 + random.IntN(1<<random.IntN(7))
	for len(ownerOf) < hashslot.Count {
		ownerOf = append(ownerOf, slices.Repeat([]int{random.IntN(shards)}, 1+random.IntN(2*hashslot.Count/shards))...)
	}
	candidates := random.Perm(shards + random.IntN(4))
	return ownerOf[:hashslot.Count], candidates[:max(1, len(candidates)-random.IntN(3))]
}

// balanced carries a plan out, and checks what holds of any: that it is one that Begin takes, and leaves slots only with takers.
func balanced(t *testing.T, before []int, a aim) (after []int, loads map[int]int64, moved int) {
	t.Helper()
	after, loads = slices.Clone(before), make(map[int]int64)
	for _, transfer := range balance(layoutOf(before), a) {
		for slot := range transfer.Slots.All() {
			if after[slot] != before[slot] || transfer.To == before[slot] {
				t.Fatalf("slot %d moves twice, or to its owner", slot)
			}
			after[slot], moved = transfer.To, moved+1
		}
	}
	for _, shard := range a.takers {
		loads[shard] = 0
	}
	for slot, owner := range after {
		loads[owner] += a.weights[slot]
	}
	if len(loads) != len(a.takers) {
		t.Fatalf("the takers are %v, but the loads %v", a.takers, loads)
	}
	return after, loads, moved
}

func extremes(loads map[int]int64) (least, most int64) {
	sorted := slices.Sorted(maps.Values(loads))
	return sorted[0], sorted[len(sorted)-1]
}

func TestSlotsAreEvenedOutWithTheFewestMoves(t *testing.T) {
	for seed := range uint64(60) {
		before, takers := randomCase(rand.New(rand.NewPCG(seed, 1)))
		a := aim{takers: takers, weights: equalWeights(1)}
		after, loads, moved := balanced(t, before, a)
		if least, most := extremes(loads); most-least > 1 {
			t.Fatalf("seed %d: the shards have from %d to %d slots", seed, least, most)
		}
		counts, share := layoutOf(before).SlotCounts(), hashslot.Count/len(takers)
		couldStay, above := 0, 0
		for _, shard := range takers {
			if couldStay += min(counts[shard], share); counts[shard] > share {
				above++
			}
		}
		if fewest := hashslot.Count - couldStay - min(above, hashslot.Count%len(takers)); moved != fewest {
			t.Fatalf("seed %d: %d slots move, where %d would do", seed, moved, fewest)
		}
		if was, is := len(layoutOf(before).Owners), len(layoutOf(after).Owners); is > was+len(counts)+len(takers) {
			t.Fatalf("seed %d: %d runs have become %d", seed, was, is)
		}
		if _, _, again := balanced(t, after, a); again != 0 {
			t.Fatalf("seed %d: a second plan moves %d slots", seed, again)
		}
	}
}

func TestMemoryIsEvenedOutToWithinASlotEitherWay(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 2))
		before, takers := randomCase(random)
		a := aim{takers: takers, weights: equalWeights(1)}
		for range 1 << random.IntN(15) {
			a.weights[random.IntN(hashslot.Count)] += random.Int64N(1 << random.IntN(30))
		}
		_, loads, _ := balanced(t, before, a)
		if least, most := extremes(loads); most-least > 2*slices.Max(a.weights) {
			t.Fatalf("seed %d: loads go from %d to %d, and the heaviest slot is %d", seed, least, most, slices.Max(a.weights))
		} else if least == 0 {
			t.Fatalf("seed %d: a taker has no slot: %v", seed, loads)
		}
	}
}

func TestADrainMovesOnlyTheLeaversSlotsAndFillsTheLightest(t *testing.T) {
	for seed := range uint64(60) {
		before, takers := randomCase(rand.New(rand.NewPCG(seed, 3)))
		after, loads, _ := balanced(t, before, aim{takers: takers, weights: equalWeights(1), onlyEmpties: true})
		least, _ := extremes(loads)
		for slot, owner := range after {
			if owner != before[slot] && (slices.Contains(takers, before[slot]) || loads[owner] > least+1) {
				t.Fatalf("seed %d: slot %d goes from shard %d to %d, which leaves %v", seed, slot, before[slot], owner, loads)
			}
		}
	}
}

func TestToleranceSparesRipplesButNotANewShard(t *testing.T) {
	a := aim{takers: firstShards(100), weights: equalWeights(1000), tolerance: memoryTolerance}
	a.weights[0] += 1500
	if _, _, moved := balanced(t, evenOwners(100), a); moved != 0 {
		t.Errorf("%d slots move for a difference of 1%%", moved)
	}
	a.takers = firstShards(101)
	if _, loads, _ := balanced(t, evenOwners(100), a); loads[100] < 160_000 {
		t.Errorf("the new shard has %d", loads[100])
	}
}

func TestAHugeSlotStaysAndTheRestIsShared(t *testing.T) {
	a := aim{takers: firstShards(3), weights: equalWeights(10)}
	a.weights[8000] = 1 << 30
	if after, loads, _ := balanced(t, evenOwners(2), a); after[8000] != 0 || loads[0] != 1<<30 || max(loads[1]-loads[2], loads[2]-loads[1]) > 10 {
		t.Errorf("the huge slot is with shard %d, and the loads are %v", after[8000], loads)
	}
}

func TestNewShardsAreThoseThatSparesCanFill(t *testing.T) {
	for _, test := range []struct{ shardOfSpare, want []int }{
		{[]int{1}, nil},
		{[]int{1, 2, 3}, []int{1}},
		{[]int{1, 2, 2}, []int{2}},
		{[]int{1, 2, 2, 2}, []int{2}},
		{[]int{1, 2, 3, 3}, []int{3, 1}},
	} {
		view := control.View{Shards: make([]control.ShardView, 5), Slots: control.Slots{Replicas: 1}}
		view.Shards[0].IsInUse = true
		for i, shard := range append([]int{0, 0}, test.shardOfSpare...) {
			view.Shards[shard].Head = control.NodeID(i + 1)
			view.Nodes = append(view.Nodes, control.NodeView{Node: control.Node{ID: control.NodeID(i + 1), Shard: shard}, IsLive: true})
		}
		if got := newShards(&view); !slices.Equal(got, test.want) {
			t.Errorf("spares in %v make the shards %v, want %v", test.shardOfSpare, got, test.want)
		}
	}
}

func TestBadPlanOptionsAreRefused(t *testing.T) {
	for _, args := range [][]string{{"shards 3"}, {"by slots"}, {"by"}, {"shards"}, {"shards", "0"}, {"by", "size"}, {"shards 1", "2"}} {
		if _, err := parsePlanOptions(args); err == nil {
			t.Errorf("%q is accepted", args)
		}
	}
	if got, err := parsePlanOptions([]string{"BY", "Memory", "DRYRUN", "shards", "4"}); err != nil || got != (planOptions{4, true, true}) {
		t.Errorf("got %+v, %v", got, err)
	}
}
