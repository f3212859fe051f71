package control_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"redoubt/internal/control"
)

// shape is a cluster as it is founded. Its nodes are dealt out to the computers, and the rest are spares.
type shape struct{ nodes, computers, shards, replicas int }

var shapes = []shape{{6, 3, 3, 1}, {6, 3, 2, 1}, {5, 3, 2, 1}, {7, 7, 2, 1}, {4, 4, 3, 0}, {7, 4, 2, 2}, {6, 3, 2, 1}, {8, 4, 3, 1}}

// newClusterWorld returns hosts that have not been started.
func newClusterWorld(t *testing.T, seed uint64, s shape) *world {
	w := newWorld(t, seed, slices.Repeat(layout{100}, s.nodes))
	w.formation = control.Formation{IsCluster: true, Shards: s.shards, Replicas: s.replicas}
	for i, h := range w.hosts {
		h.address = fmt.Sprint("pc", i%s.computers, ":", h.name)
	}
	return w
}

func simulateCluster(t *testing.T, seed uint64) *world {
	shape := shapes[seed%uint64(len(shapes))]
	s := &storm{world: newClusterWorld(t, seed, shape)}
	s.isEverysec, s.seedsByName, s.replaceAfter = s.oneIn(5), s.oneIn(2), s.between(500*ms, 2*time.Second)
	s.note("everysec %t, seeds by name %t, replaced after %v, %+v", s.isEverysec, s.seedsByName, s.replaceAfter, shape)
	s.found()
	s.ambush = s.strikeAtMove
	s.keepPlanning()
	s.rage(clusterFaults)
	s.expectOthersToOutliveAShard()
	return s.world
}

var (
	clusterFaults = slices.Concat(faults, []fault{(*storm).cancel, (*storm).replicate, (*storm).stray, (*storm).stray})
	// ambushes are mostly those that keep a decision from someone, or race with it.
	ambushes = slices.Concat(clusterFaults, slices.Repeat([]fault{(*storm).loseRaft, (*storm).handOver, (*storm).spoilWeather}, 4))
)

func (s *storm) strikeAtMove(step string, source, target *host) {
	switch {
	case step == "commits" && s.oneIn(5): // so that the commit comes when a successor has begun to serve
		s.mendAfter(s.between(500*ms, 800*ms), source.pause())
	case s.oneIn(6):
		s.strike(ambushes, []*host{source, source, target, s.anyHost()}[s.random.IntN(4)])
	}
}

// keepPlanning is an operator who has slots moved for as long as the storm lasts.
func (s *storm) keepPlanning() {
	if s.ambush == nil {
		return
	}
	if h := s.anyHost(); s.decided != nil && !s.decided.Plan.IsRunning() {
		s.command(h, "a plan", func(m *control.Machine) error {
			if err := m.CanDecide(); err != nil {
				return err
			}
			return m.Begin(s.anyPlan(m.Topology()))
		})
	}
	s.after(s.between(0, 500*ms), s.keepPlanning)
}

// anyPlan may empty a shard, and may fill a spare.
func (s *storm) anyPlan(t *control.Topology) control.Plan {
	plan, free := control.Plan{ID: int64(s.steps), Purpose: "shuffle"}, allSlots
	for _, to := range s.random.Perm(len(t.Shards))[:min(len(t.Shards), 2)] {
		slots := slotMask(s.random.Uint32())
		if s.oneIn(3) {
			slots = ownedBy(t, s.random.IntN(len(t.Shards)))
		}
		moved := (slots & free).blocks().Without(t.SlotsOf(to))
		if free &^= slots; !moved.IsEmpty() && len(t.CopiesOf(to)) > 0 {
			plan.Transfers = append(plan.Transfers, control.Transfer{To: to, Slots: moved})
		}
	}
	return plan
}

func (s *storm) cancel(h *host) func() {
	if h.topology != nil {
		s.command(h, "the plan's end", (*control.Machine).Cancel)
	}
	return nil
}

func (s *storm) sendTo(shard int, h *host) {
	s.command(h, fmt.Sprint("a place in shard ", shard), func(m *control.Machine) error {
		if t := m.Topology(); t == nil || t.Node(m.Node.ID) == nil {
			return control.ErrNoGroup
		}
		return m.Replicate(shard)
	})
}

func (s *storm) replicate(h *host) func() {
	if h.topology != nil && s.mayChangeMembers() {
		s.sendTo(s.random.IntN(len(h.topology.Shards)), h)
	}
	return nil
}

// stray sends a replica to another shard and back while nothing is written, so that what it last acknowledged is still all.
func (s *storm) stray(*host) func() {
	h := s.anyHost()
	if h.process == nil || h.duty.Role != control.Follow || !s.mayChangeMembers() {
		return nil
	}
	home := h.machine.Node.Shard
	s.onlyReads = true
	s.after(20*ms, func() { s.sendTo(s.random.IntN(len(s.decided.Shards)), h) })
	s.after(s.between(150*ms, 300*ms), func() { s.sendTo(home, h) })
	s.mendAfter(500*ms, func() { s.onlyReads = false })
	return nil
}

// expectOthersToOutliveAShard kills all the copies of one, even if most voters are among them.
func (w *world) expectOthersToOutliveAShard() {
	w.t.Helper()
	down := w.decided.OwnerOf(w.random.IntN(slotCount) * blockSize)
	others := allSlots &^ ownedBy(w.decided, down)
	for _, node := range w.decided.CopiesOf(down) {
		w.hostOf(node.ID).kill()
	}
	for end := w.now + 700*ms; w.now < end && others != 0; {
		w.forgetWrites()
		w.await(2*time.Second, func() string { return w.unwritten(others) })
		for index, l := range w.shards {
			if primary := w.hostOf(l.shard.Primary.Node); ownedBy(w.decided, index)&others != 0 && !primary.serves() {
				w.t.Fatalf("shard %d has stopped with shard %d", index, down)
			}
		}
	}
}

func TestClusterSimulation(t *testing.T) {
	var runs, moves, reassignments int
	forSeeds(t, 80, func(t *testing.T, seed uint64) {
		w := simulateCluster(t, seed)
		runs++
		for _, l := range w.slots {
			moves += l.moves
		}
		for _, node := range w.decided.Nodes {
			reassignments += int(node.Reassignments)
		}
	})
	if t.Logf("%d runs moved a slot %d times, and a node %d times", runs, moves, reassignments); runs >= 10 && min(moves, reassignments) < runs/2 {
		t.Error("the storms hardly touch what they are for")
	}
}
