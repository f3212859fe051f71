package control_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"redoubt/internal/control"
	"redoubt/internal/hashslot"
)

// newCluster returns a healthy cluster under load, which replaces a node after a second.
func newCluster(t *testing.T, seed uint64, s shape) *world {
	w := newClusterWorld(t, seed, s)
	w.replaceAfter = time.Second
	return w.startAll()
}

func (w *world) until(what string, holds func() bool) {
	w.t.Helper()
	w.await(5*time.Second, func() string {
		if !holds() {
			return "it is still not so that " + what
		}
		return ""
	})
}

func (w *world) raftLeader() *host { return w.hostOf(w.hostsThat(true)[0].machine.View().Leader) }

func (w *world) shardOfHost(h *host) int { return w.decided.Node(h.id()).Shard }

// addLate starts a host that names one member.
func (w *world) addLate(computer string, member *host) *host {
	h := w.addHost(100)
	h.address, h.peers = computer+":"+h.name, []string{member.address}
	h.start()
	return h
}

// replaceVoter kills one, and waits until as many vote without it.
func (w *world) replaceVoter(lost *host) {
	w.t.Helper()
	count := len(w.voters())
	lost.kill()
	w.until("another votes in place of "+lost.name, func() bool { return len(w.voters()) == count && len(w.hostsThat(true)) == count })
}

func TestALostVoterIsReplaced(t *testing.T) {
	forSeeds(t, 4, func(t *testing.T, seed uint64) {
		w := newCluster(t, seed, []shape{{6, 3, 3, 1}, {8, 8, 4, 1}}[seed%2])
		lost := w.hostsThat(true)[0]
		if seed/2%2 == 0 {
			lost = w.raftLeader()
		}
		w.replaceVoter(lost)
		if mostTogether(w.voters(), computerOf) > 1 {
			t.Errorf("the voters are %v", w.voters())
		}
		voters := w.voters()
		lost.start()
		w.awaitHealth()
		if w.expectCalm(); !slices.Equal(w.voters(), voters) {
			t.Errorf("the voters have gone from %v to %v", voters, w.voters())
		}
	})
}

func TestNothingIsReplacedForAShortAbsence(t *testing.T) {
	w := newCluster(t, 1, shape{7, 3, 3, 1})
	voters, nodes := w.voters(), w.decided.Nodes
	for _, h := range w.hostsThat(true) {
		h.kill()
		w.run(700 * ms)
		h.start()
		w.awaitHealth()
	}
	if !slices.Equal(w.voters(), voters) || !slices.Equal(w.decided.Nodes, nodes) {
		t.Errorf("%v of %v vote, where %v of %v did", w.voters(), w.decided.Nodes, voters, nodes)
	}
}

func TestVotersSpreadOutAsNodesJoin(t *testing.T) {
	w := newCluster(t, 1, shape{3, 1, 1, 1})
	for i, want := range []struct{ voters, together int }{{3, 2}, {3, 1}, {3, 1}, {5, 1}} {
		w.addLate(fmt.Sprint("late", i), w.hosts[len(w.hosts)-1])
		w.awaitHealth()
		w.run(500 * ms)
		if w.expectCalm(); len(w.voters()) != want.voters || mostTogether(w.voters(), computerOf) != want.together {
			t.Fatalf("with %d nodes the voters are %v", len(w.hosts), w.voters())
		}
	}
}

func TestALostCopyGetsASpareOnAnotherComputer(t *testing.T) {
	for _, losesPrimary := range []bool{false, true} {
		w := newCluster(t, 1, shape{7, 3, 2, 1})
		kept, lost := w.hostOf(w.shard.InSync[0].Node), w.hostOf(w.shard.InSync[1].Node)
		if losesPrimary == (kept == w.primary()) {
			kept, lost = lost, kept
		}
		lost.kill()
		w.until("a spare has taken the place", func() bool { return w.shardOfHost(lost) != 0 })
		if copies := w.decided.CopiesOf(0); len(w.shard.InSync) != 2 || len(copies) != 2 || mostTogether(copies, computerOf) != 1 {
			t.Fatalf("the copies are %v, and %v are in sync", copies, w.shard.InSync)
		}
		kept.kill()
		w.awaitWrite(w.shard.Epoch+1, 2*time.Second)
		w.startAll()
	}
}

func TestAWipedNodeTakesItsPredecessorsPlace(t *testing.T) {
	w := newCluster(t, 1, shape{6, 3, 3, 1})
	for _, h := range []*host{w.raftLeader(), w.hostsThat(false)[0]} {
		shard, old := w.shardOfHost(h), h.id()
		h.wipe()
		if w.startAll(); w.shardOfHost(h) != shard || w.decided.Node(old) != nil {
			t.Errorf("%s was in shard %d, and the nodes are %v", h, shard, w.decided.Nodes)
		}
	}
}

func TestAShardThatAwaitsSlotsGetsSparesInPlaceOfAllItsNodes(t *testing.T) {
	w := newCluster(t, 1, shape{7, 7, 2, 1})
	target := w.hostsThat(false)[slices.IndexFunc(w.hostsThat(false), func(h *host) bool { return !w.decided.IsInUse(w.shardOfHost(h)) })]
	shard, slots := w.shardOfHost(target), hashslot.Range(0, blockSize-1)
	target.kill()
	w.run(500 * ms)
	w.must(w.primary(), w.primary().machine.Begin(control.Plan{ID: 1, Transfers: []control.Transfer{{To: shard, Slots: slots}}}))
	w.until("the slots are moved", func() bool { return w.decided.SlotsOf(shard) == slots })
	w.startAll()
}

func TestAShardThatIsDownHoldsUpNoOtherPartOfAPlan(t *testing.T) {
	for _, isSource := range []bool{false, true} {
		w := newClusterWorld(t, 1, shape{4, 4, 4, 0}).startAll()
		down := w.hostsThat(false)[0]
		dead := w.shardOfHost(down)
		from, to := (dead+1)%4, (dead+2)%4
		block := func(shard, number int) hashslot.Set {
			first := w.decided.Owners[shard].First + number*blockSize
			return hashslot.Range(first, first+blockSize-1)
		}
		wanted := block(from, 1)
		plan := control.Plan{ID: 1, Transfers: []control.Transfer{{To: dead, Slots: block(from, 0)}, {To: to, Slots: wanted}}}
		if isSource {
			plan.Transfers = []control.Transfer{{To: to, Slots: block(dead, 0).With(wanted)}}
		}
		other := w.hostOf(w.decided.Shards[from].Primary.Node)
		resume := other.pause()
		w.must(down, down.machine.Begin(plan))
		w.until("the shard has a move, if it is a source", func() bool { return !isSource || w.decided.MoveFrom(dead) != nil })
		down.kill()
		resume()
		w.until("the other slots are moved", func() bool { return wanted.Without(w.decided.SlotsOf(to)).IsEmpty() })
	}
}

func TestARemovedPrimaryThatRestartsDoesNotResumeItsEpoch(t *testing.T) {
	w := newClusterWorld(t, 1, shape{4, 4, 4, 0}).startAll()
	h, leader := w.hostsThat(false)[0], w.raftLeader()
	resume := h.pause()
	w.run(500 * ms)
	w.must(leader, leader.machine.Remove(h.id(), true))
	w.run(100 * ms)
	resume()
	w.awaitLevel(h)
	h.kill()
	h.start()
	w.must(leader, leader.machine.Readmit(control.Node{ID: h.id()}))
	w.awaitHealth()
}
