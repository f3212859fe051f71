package control_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"redoubt/internal/control"
)

func computerOf(node control.Node) string { return computer(node.Address) }
func zoneOf(node control.Node) string     { return node.Zone }

// mostTogether counts the nodes at the place that has the most of them.
func mostTogether(nodes []control.Node, placeOf func(control.Node) string) (most int) {
	counts := make(map[string]int)
	for _, node := range nodes {
		counts[placeOf(node)]++
		most = max(most, counts[placeOf(node)])
	}
	return most
}

// expectEven demands that no place has more of some nodes than its share.
func expectEven(t *testing.T, what string, nodes []control.Node, placeOf func(control.Node) string, places int) {
	t.Helper()
	if most := mostTogether(nodes, placeOf); most > (len(nodes)+places-1)/places {
		t.Fatalf("%d of %s are at one of %d places: %v", most, what, places, nodes)
	}
}

func TestArrangeFindsAPlacementWithoutAClash(t *testing.T) {
	random := rand.New(rand.NewPCG(*firstSeed, 0))
	for range max(*seedCount, 2000) {
		zones, perZone, perComputer, copies := 1+random.IntN(5), 1+random.IntN(3), 1+random.IntN(6), 1+random.IntN(4)
		var nodes []control.Node
		for i := range zones * perZone * perComputer {
			pc := i / perComputer
			nodes = append(nodes, control.Node{ID: control.NodeID(i + 1), Address: fmt.Sprint("pc", pc, ":", i), Zone: fmt.Sprint("z", pc/perZone)})
		}
		if random.IntN(2) == 0 {
			random.Shuffle(len(nodes), func(i, j int) { nodes[i], nodes[j] = nodes[j], nodes[i] })
		}
		shards := len(nodes)/copies - random.IntN(2)*random.IntN(3)
		if shards < 1 {
			continue
		}
		arranged, what := control.Arrange(nodes, shards, copies-1), fmt.Sprintf("%d×%d×%d nodes in %d shards", zones, perZone, perComputer, shards)
		var primaries []control.Node
		for _, shard := range arranged[:shards] {
			if primaries = append(primaries, shard[0]); len(shard) != copies {
				t.Fatalf("a shard of %s has %d copies, not %d", what, len(shard), copies)
			}
			if copies <= zones*perZone {
				expectEven(t, "the copies of "+what, shard, computerOf, zones*perZone)
			}
			if copies <= zones {
				expectEven(t, "the copies of "+what, shard, zoneOf, zones)
			}
		}
		expectEven(t, "the primaries of "+what, primaries, computerOf, zones*perZone)
		expectEven(t, "the primaries of "+what, primaries, zoneOf, zones)
		placed := slices.Concat(arranged...)
		if len(placed) != len(nodes) || mostTogether(placed, func(n control.Node) string { return n.Address }) != 1 || placed[0] != nodes[0] {
			t.Fatalf("%v are arranged as %v", nodes, arranged)
		}
	}
}

// voters are those that the first host which runs knows of.
func (w *world) voters() (voters []control.Node) {
	h := w.hosts[slices.IndexFunc(w.hosts, func(h *host) bool { return h.process != nil })]
	for _, node := range h.machine.View().Nodes {
		if node.IsVoter {
			voters = append(voters, node.Node)
		}
	}
	return voters
}

// hostsThat returns those that run and are voters, or are not.
func (w *world) hostsThat(vote bool) []*host {
	voters := w.voters()
	return slices.DeleteFunc(slices.Clone(w.hosts), func(h *host) bool {
		return h.process == nil || slices.ContainsFunc(voters, func(n control.Node) bool { return n.ID == h.id() }) != vote
	})
}

// expectCalm lets time pass, in which Raft must decide nothing at all.
func (w *world) expectCalm() {
	w.t.Helper()
	h := w.hostsThat(true)[0]
	before := h.saved.State.GetCommit()
	if w.run(2 * time.Second); h.saved.State.GetCommit() != before {
		w.t.Fatalf("%d more entries are committed", h.saved.State.GetCommit()-before)
	}
}

func TestFoundingSpreadsPrimariesCopiesAndVoters(t *testing.T) {
	for _, c := range []struct {
		shape
		zones, voters int
	}{{shape{6, 3, 3, 1}, 3, 3}, {shape{8, 4, 4, 1}, 2, 3}, {shape{9, 9, 3, 2}, 3, 5}, {shape{6, 1, 3, 1}, 1, 5}, {shape{4, 4, 1, 2}, 4, 3}, {shape{18, 6, 3, 1}, 3, 5}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			w := newClusterWorld(t, 1, c.shape)
			for i, h := range w.hosts { // as people list them
				pc := i * c.computers / c.nodes
				h.address, h.zone = fmt.Sprint("pc", pc, ":", h.name), fmt.Sprint("z", pc*c.zones/c.computers)
			}
			w.startAll()
			groups := map[string][]control.Node{"the voters": w.voters()}
			for index := range c.shards {
				groups[fmt.Sprint("shard ", index)] = w.decided.CopiesOf(index)
				groups["the primaries"] = append(groups["the primaries"], *w.decided.HeadOf(index))
				if slots := w.decided.SlotsOf(index).Len(); slots != 16384/c.shards && slots != 16384/c.shards+1 {
					t.Errorf("shard %d has %d slots", index, slots)
				}
			}
			for what, nodes := range groups {
				expectEven(t, what, nodes, computerOf, c.computers)
				expectEven(t, what, nodes, zoneOf, c.zones)
			}
			if len(w.voters()) != c.voters {
				t.Errorf("the voters are %v", w.voters())
			}
			w.expectCalm()
		})
	}
}

func TestFoundingSpreadsTheDataOfItsOneHolder(t *testing.T) {
	for _, holder := range []int{0, 4} {
		w := newClusterWorld(t, 1, shape{6, 3, 3, 1})
		w.hosts[holder].fill()
		w.acknowledgeAllOf(w.hosts[holder])
		w.startAll()
		for index := range 3 {
			if slots := w.decided.SlotsOf(index).Len(); slots != 5461 && slots != 5462 {
				t.Errorf("shard %d has %d slots", index, slots)
			}
		}
	}
}

func TestFoundingRefusesMoreCopiesThanServers(t *testing.T) {
	w := newClusterWorld(t, 1, shape{5, 5, 3, 1})
	w.startInAnyOrder()
	w.expectWaiting(w.hosts[0], "3 shards of 2 copies take more than the 5 servers")
}
