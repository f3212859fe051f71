package control

import (
	"cmp"
	"slices"
	"strings"
)

func hostOf(node *Node) string {
	return node.Address[:max(0, strings.LastIndexByte(node.Address, ':'))]
}

// closeness is how likely a node is to fail along with some others. One shared host outweighs any shared zones.
func closeness(node Node, others ...Node) (sum int) {
	const sameHost, sameZone = 1 << 12, 1
	for i := range others {
		if other := &others[i]; other.ID != node.ID && hostOf(other) == hostOf(&node) {
			sum += sameHost
		} else if other.ID != node.ID && other.Zone == node.Zone && node.Zone != "" {
			sum += sameZone
		}
	}
	return sum
}

// SpreadOut picks up to so many nodes, each as far as can be from those before and from some others. The first wins a tie.
func SpreadOut(nodes []Node, count int, others ...Node) (picked, rest []Node) {
	type ranked struct {
		Node
		closeness int
	}
	left := make([]ranked, len(nodes))
	for i, node := range nodes {
		left[i] = ranked{node, closeness(node, others...)}
	}
	for len(picked) < count && len(left) > 0 {
		best := slices.MinFunc(left, func(a, b ranked) int { return cmp.Compare(a.closeness, b.closeness) }).Node
		picked, left = append(picked, best), slices.DeleteFunc(left, func(r ranked) bool { return r.ID == best.ID })
		for i := range left {
			left[i].closeness += closeness(left[i].Node, best)
		}
	}
	for _, r := range left {
		rest = append(rest, r.Node)
	}
	return picked, rest
}

// arrange divides nodes into shards, each with its primary first, and then into spares. The first node is a primary.
func arrange(nodes []Node, shards, replicas int) (arranged [][]Node) {
	primaries, rest := SpreadOut(nodes, shards)
	for _, primary := range primaries {
		var picked []Node
		picked, rest = SpreadOut(rest, replicas, primary)
		arranged = append(arranged, append([]Node{primary}, picked...))
	}
	for _, spare := range rest {
		arranged = append(arranged, []Node{spare})
	}
	for improved := true; improved; { // the last shards have had the least choice
		improved = false
		for a := range shards {
			for b := range arranged {
				improved = a != b && swapIfBetter(arranged[a], arranged[b], b >= shards) || improved
			}
		}
	}
	return arranged
}

// swapIfBetter exchanges a replica of one shard for one of another, or for a spare.
func swapIfBetter(a, b []Node, isSpare bool) (swapped bool) {
	for i := 1; i < len(a); i++ {
		for j := range b {
			before := closeness(a[i], a...) + closeness(b[j], b...)
			if before == 0 || j == 0 && !isSpare {
				continue
			}
			if a[i], b[j] = b[j], a[i]; closeness(a[i], a...)+closeness(b[j], b...) < before {
				return true
			}
			a[i], b[j] = b[j], a[i]
		}
	}
	return false
}

// staffShards is the Raft leader's. It gives a spare to a shard that is short of a copy, and lets go of a lost copy once that has been made good.
func (m *Machine) staffShards() {
	t, spares := m.topology, m.spares()
	for index := range t.Shards {
		shard := &t.Shards[index]
		// One that only awaits slots needs no primary to fill a new copy, and its plan would wait for ever.
		if !t.IsInUse(index) || t.HoldsData(index) && (t.Replicas == 0 || m.liveMember(shard.Primary) == nil) {
			continue
		}
		kept := slices.DeleteFunc(slices.Clone(t.CopiesOf(index)), func(node Node) bool { return m.isLost(node.ID) })
		if len(kept) <= t.Replicas {
			if spare, _ := SpreadOut(spares, 1, kept...); len(spare) > 0 {
				_ = m.reassign(spare[0].ID, index, "that was short of one") // it is proposed again
				return
			}
		}
		for _, node := range t.CopiesOf(index) {
			isInSync := slices.ContainsFunc(shard.InSync, func(member Member) bool { return member.Node == node.ID })
			if len(shard.InSync) > t.Replicas && !isInSync && m.isLost(node.ID) {
				_ = m.reassign(node.ID, NoShard, "it has been silent for long, and another has taken its place")
				return
			}
		}
	}
}

func (m *Machine) spares() (spares []Node) {
	for _, node := range m.topology.Nodes {
		if !node.Witness && !m.topology.IsInUse(node.Shard) && m.live(node.ID).couldLead() {
			spares = append(spares, node)
		}
	}
	return spares
}
