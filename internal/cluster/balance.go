package cluster

import (
	"cmp"
	"maps"
	"slices"
	"sort"

	"redoubt/internal/control"
	"redoubt/internal/hashslot"
)

// An aim is how the slots are to be shared.
type aim struct {
	takers  []int // the shards that are to have slots; any other gives up all
	weights []int64
	// onlyEmpties leaves the takers the slots that they have, however uneven that is.
	onlyEmpties bool
	// tolerance is the fraction by which every shard may miss its quota without any slot being moved.
	tolerance float64
}

// balance returns the transfers that leave the takers about equal in weight. Every weight is above zero.
// A shard gives its highest slots, and one taker is filled at a time, so that runs stay long.
func balance(layout *control.Slots, a aim) (transfers []control.Transfer) {
	loads, heaviest := make(map[int]int64), make(map[int]int)
	for slot := range layout.Assigned().All() {
		owner := layout.OwnerOf(slot)
		if loads[owner] == 0 || a.weights[slot] > a.weights[heaviest[owner]] {
			heaviest[owner] = slot
		}
		loads[owner] += a.weights[slot]
	}
	kept := maps.Clone(loads)
	if !a.onlyEmpties {
		for shard, slot := range heaviest {
			kept[shard] = a.weights[slot]
		}
	}
	quotas := quotasOf(a.takers, loads, kept)
	room := func(shard int) int64 { return quotas[shard] - loads[shard] }
	isOff := func(shard int) bool {
		return float64(max(room(shard), -room(shard))) > a.tolerance*float64(quotas[shard])
	}
	givers := slices.Sorted(maps.Keys(loads))
	if !slices.ContainsFunc(slices.Concat(givers, a.takers), isOff) {
		return nil
	}

	roomiest := func() int {
		return slices.MaxFunc(a.takers, func(a, b int) int { return cmp.Compare(room(a), room(b)) })
	}
	given, taker := make(map[int]*hashslot.Set), roomiest()
	for _, giver := range givers {
		stays := slices.Contains(a.takers, giver)
		for _, slot := range slices.Backward(slices.Collect(layout.SlotsOf(giver).All())) {
			if stays && (room(giver) >= 0 || a.onlyEmpties) {
				break
			}
			weight := a.weights[slot]
			if weight > room(taker) {
				taker = roomiest()
			}
			if stays && (slot == heaviest[giver] || weight >= room(taker)-room(giver)) {
				continue // it would make matters no better
			}
			if given[taker] == nil {
				given[taker] = new(hashslot.Set)
			}
			given[taker].Add(slot)
			loads[giver], loads[taker] = loads[giver]-weight, loads[taker]+weight
		}
	}
	for _, to := range slices.Sorted(maps.Keys(given)) {
		transfers = append(transfers, control.Transfer{To: to, Slots: *given[to]})
	}
	return transfers
}

// quotasOf pours the whole load over what each taker keeps in any case, up to one level.
// What does not divide goes to those that have the most now, and so need not move.
func quotasOf(takers []int, loads, kept map[int]int64) map[int]int64 {
	var total int64
	for _, load := range loads {
		total += load
	}
	filledTo := func(level int64) (sum int64) {
		for _, shard := range takers {
			sum += max(level, kept[shard])
		}
		return sum
	}
	level := int64(sort.Search(int(total), func(level int) bool { return filledTo(int64(level)+1) > total }))
	quotas, rest := make(map[int]int64), total-filledTo(level)
	for _, shard := range slices.SortedStableFunc(slices.Values(takers), func(a, b int) int { return cmp.Compare(loads[b], loads[a]) }) {
		if quotas[shard] = max(level, kept[shard]); rest > 0 && quotas[shard] == level {
			quotas[shard], rest = level+1, rest-1
		}
	}
	return quotas
}

// owners returns the shards that have slots, those with the most first.
func owners(view *control.View) []int {
	counts := view.SlotCounts()
	return slices.SortedFunc(maps.Keys(counts), func(a, b int) int { return cmp.Or(counts[b]-counts[a], a-b) })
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
		// A shard that comes into use keeps all its copies, so those beyond the number wanted fill no other.
		if copies[node.Shard]++; !shard.IsInUse && copies[node.Shard] <= view.Replicas+1 {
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
