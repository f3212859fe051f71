package control_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"redoubt/internal/control"
	"redoubt/internal/hashslot"
)

// newLoneNodes returns hosts that are each a cluster of their own, and have no clients.
func newLoneNodes(t *testing.T, seed uint64, count int) *world {
	w := newClusterWorld(t, seed, shape{count, count, -1, -1})
	w.isSplit = true
	for _, h := range w.hosts {
		h.peers, h.hasClients = []string{}, false
		h.start()
	}
	w.until("each leads", func() bool { return !slices.ContainsFunc(w.hosts, func(h *host) bool { return !h.serves() }) })
	return w
}

func (w *world) addSlots(h *host, slots hashslot.Set) {
	w.t.Helper()
	w.must(h, h.machine.Assign(slots, h.machine.Node.Shard))
	w.until(h.name+" has its slots", func() bool { return h.topology.SlotsOf(h.machine.Node.Shard) == slots })
}

// meeting is a CLUSTER MEET that is under way.
type meeting struct {
	isOver bool
	err    error
}

var errTimedOut = errors.New("the meeting has timed out")

func (h *host) meet(other *host, hasKeys bool) *meeting {
	m, p, group, end := new(meeting), h.process, h.topology.Group, h.now+2*time.Second
	var poll func()
	poll = func() {
		if m.err == nil && p.topology.Group == group {
			if m.err = p.machine.Meet(other.address, hasKeys); m.err == nil && h.now > end {
				m.err = errTimedOut
			}
		}
		if m.isOver = (m.err != nil || p.topology.Group != group) && p.machine.EndMeeting(); !m.isOver {
			p.after(control.TickInterval, poll)
		} else if p.topology.Group != group {
			m.err = nil
		}
	}
	poll()
	return m
}

func (w *world) outcomeOf(m *meeting) error {
	w.t.Helper()
	w.until("the meeting is over", func() bool { return m.isOver })
	return m.err
}

// expectOneCluster demands that all agree, and that each serves the slots given for it, in an epoch of its own.
func (w *world) expectOneCluster(slots ...hashslot.Set) {
	w.t.Helper()
	w.await(healingLimit, w.unsettled)
	w.run(time.Second)
	epochs := make(map[uint64]bool)
	for i, h := range w.hosts {
		t, first := h.topology, w.hosts[0].topology
		if epochs[h.duty.Epoch] = true; t.Group != first.Group || t.Layout != first.Layout || !h.serves() || len(epochs) != i+1 {
			w.t.Fatalf("%s %s, at layout %d of group %s", h, describe(h.duty), t.Layout, t.Group)
		}
		if own := t.SlotsOf(h.machine.Node.Shard); i < len(slots) && own != slots[i] {
			w.t.Fatalf("%s has slots %v, not %v", h, own, slots[i])
		}
	}
}

var thirds = []hashslot.Set{hashslot.Range(0, 5460), hashslot.Range(5461, 10922), hashslot.Range(10923, 16383)}

// This is what redis-cli --cluster create does.
func TestLoneNodesMeetOneAtOnceAndKeepTheirSlots(t *testing.T) {
	forSeeds(t, 6, func(t *testing.T, seed uint64) {
		w := newLoneNodes(t, seed, 6)
		for i, slots := range thirds {
			w.addSlots(w.hosts[i], slots)
		}
		w.weather = weather{lost: 0.05, repeated: 0.1, late: 0.1, lateness: 50 * ms}
		var meetings []*meeting
		for i, h := range w.hosts[1:] {
			meetings = append(meetings, h.meet(w.hosts[0], i == 0))
		}
		for _, m := range meetings {
			w.must(w.hosts[0], w.outcomeOf(m))
		}
		w.weather = weather{}
		w.expectOneCluster(thirds...)
	})
}

// Whoever is no longer alone when its turn comes is met by the other instead, as internal/cluster has it.
func TestLoneNodesThatMeetInAChainEndUpInOneCluster(t *testing.T) {
	forSeeds(t, 20, func(t *testing.T, seed uint64) {
		w := newLoneNodes(t, seed, 3)
		for i, slots := range thirds {
			w.addSlots(w.hosts[i], slots)
		}
		first, middle, last := w.hosts[0], w.hosts[1], w.hosts[2]
		early := last.meet(middle, true)
		w.run(w.between(0, 25*ms))
		if err := w.outcomeOf(middle.meet(first, false)); errors.Is(err, control.ErrNotAlone) {
			w.must(first, w.outcomeOf(first.meet(middle, false)))
		} else {
			w.must(middle, err)
		}
		w.must(last, w.outcomeOf(early))
		w.expectOneCluster(thirds...)
	})
}

func TestLoneNodesThatMeetEachOtherDoNotChangePlaces(t *testing.T) {
	forSeeds(t, 10, func(t *testing.T, seed uint64) {
		w := newLoneNodes(t, seed, 2)
		a, b := w.hosts[0], w.hosts[1]
		early := a.meet(b, false)
		w.run(w.between(0, 25*ms))
		late := b.meet(a, false)
		if errors.Is(w.outcomeOf(early), errTimedOut) == errors.Is(w.outcomeOf(late), errTimedOut) && early.err != nil {
			w.must(a, w.outcomeOf(a.meet(b, false)))
		}
		w.expectOneCluster()
	})
}

func TestOfTwoNodesWithKeysInOneSlotOnlyOneJoins(t *testing.T) {
	w := newLoneNodes(t, 1, 3)
	rivals := w.hosts[1:]
	for _, h := range rivals {
		w.addSlots(h, thirds[0])
	}
	meetings := []*meeting{rivals[0].meet(w.hosts[0], true), rivals[1].meet(w.hosts[0], true)}
	refused := slices.IndexFunc(meetings, func(m *meeting) bool { return w.outcomeOf(m) != nil })
	w.must(w.hosts[0], w.outcomeOf(meetings[1-refused]))
	w.expectRefusal(meetings[refused].err, "has keys, and slots that the cluster has too")
	if h := rivals[refused]; len(h.topology.Nodes) != 1 || h.topology.SlotsOf(0) != thirds[0] || !h.serves() {
		t.Errorf("%s %s, in %+v", h, describe(h.duty), h.topology)
	}
}

func TestAResetNodeIsAloneUnderAnotherIDAndCanMeetAgain(t *testing.T) {
	w := newLoneNodes(t, 1, 4)
	for _, h := range w.hosts[1:] {
		w.must(h, w.outcomeOf(h.meet(w.hosts[0], false)))
	}
	w.expectOneCluster()
	h := w.raftLeader()
	other, old := h.others()[0], h.id()
	w.until("the reset has begun", func() bool { return h.machine.Reset(7) })
	w.run(time.Second)
	h.kill()
	h.start()
	w.until(h.name+" serves", func() bool { return h.serves() })
	if h.id() != 7 || len(h.topology.Nodes) != 1 || h.topology.Group == other.topology.Group {
		t.Fatalf("%s is %v, in %+v", h, h.id(), h.topology)
	}
	if !slices.ContainsFunc(other.machine.View().Problems, func(p string) bool { return strings.HasPrefix(p, h.address+" is silent") }) {
		t.Errorf("%s does not miss it", other)
	}
	w.must(h, w.outcomeOf(h.meet(other, false)))
	if w.expectOneCluster(); other.topology.Node(old) != nil {
		t.Error("the cluster keeps the old ID")
	}
}
