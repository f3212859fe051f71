package cluster

import (
	"cmp"
	"maps"
	"slices"

	"redoubt/internal/control"
	"redoubt/internal/hashslot"
)

// balance returns the transfers that leave some shards about equal in weight, and the others without slots.
// A shard gives its highest slots, and one taker is filled at a time, so that runs stay long.
func balance(layout *control.Slots, takers []int, weight func(slot int) int64, tolerance float64) []control.Transfer {
	loads, total := make(map[int]int64), int64(0)
	for slot := range layout.Assigned().All() {
		loads[layout.OwnerOf(slot)] += weight(slot)
		total += weight(slot)
	}
	share := float64(total) / float64(len(takers))
	lightest := func() int {
		return slices.MinFunc(takers, func(a, b int) int { return cmp.Compare(loads[a], loads[b]) })
	}
	given, taker := make(map[int]*hashslot.Set), lightest()
	for _, giver := range slices.Sorted(maps.Keys(loads)) {
		stays := slices.Contains(takers, giver)
		if stays && float64(loads[giver]) <= share*(1+tolerance) {
			continue
		}
		for _, slot := range slices.Backward(slices.Collect(layout.SlotsOf(giver).All())) {
			w := weight(slot)
			if float64(loads[taker]+w) > share {
				taker = lightest()
			}
			if stays && (float64(loads[giver]) <= share || loads[taker]+w >= loads[giver]) {
				continue
			}
			if given[taker] == nil {
				given[taker] = new(hashslot.Set)
			}
			given[taker].Add(slot)
			loads[giver], loads[taker] = loads[giver]-w, loads[taker]+w
		}
	}
	var transfers []control.Transfer
	for _, to := range slices.Sorted(maps.Keys(given)) {
		transfers = append(transfers, control.Transfer{To: to, Slots: *given[to]})
	}
	return transfers
}

// owners returns the shards that have slots.
func owners(view *control.View) (shards []int) {
	for _, span := range view.Owners {
		shards = append(shards, span.Shard)
	}
	slices.Sort(shards)
	return slices.Compact(shards)
}

// newShards returns as many shards without slots as the spares can fill, the best first.
func newShards(view *control.View) (shards []int) {
	copies, spares := make([]int, len(view.Shards)), 0
	var heads, primaries []control.Node
	for _, node := range view.Nodes {
		if node.Witness || !node.IsLive {
			continue
		}
		shard := view.Shards[node.Shard]
		if copies[node.Shard]++; !shard.IsInUse {
			spares++
		}
		if shard.Head == node.ID && shard.IsInUse {
			primaries = append(primaries, node.Node)
		} else if shard.Head == node.ID {
			heads = append(heads, node.Node)
		}
	}
	slices.SortStableFunc(heads, func(a, b control.Node) int { return copies[b.Shard] - copies[a.Shard] })
	picked, _ := control.SpreadOut(heads, spares/(view.Replicas+1), primaries...)
	for _, head := range picked {
		shards = append(shards, head.Shard)
	}
	return shards
}
