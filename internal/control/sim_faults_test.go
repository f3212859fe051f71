package control_test

import (
	"fmt"
	"slices"
	"time"

	"redoubt/internal/control"
)

// storm is a world in which faults are drawn at random.
type storm struct {
	*world
	faults    int
	removedAt time.Duration
}

// A fault returns what mends it, or nil if it does not apply just now.
type fault func(*storm, *host) (mend func())

var faults = []fault{
	func(_ *storm, h *host) func() { h.kill(); return h.start },
	func(_ *storm, h *host) func() { h.cutPower(); return h.start },
	func(_ *storm, h *host) func() { return h.pause() },
	func(_ *storm, h *host) func() { return h.stallDisk() },
	func(_ *storm, h *host) func() { return h.fillDisk() },
	func(s *storm, h *host) func() { return s.separate(h, h.others()...) },
	func(s *storm, h *host) func() { return s.separate(h, s.someOf(h.others())...) },
	func(s *storm, h *host) func() { return s.cut(h, s.someOf(h.others())...) },
	func(s *storm, h *host) func() { return s.deafen(h, s.someOf(h.others())...) },
	(*storm).split,
	(*storm).loseRaft,
	(*storm).spoilWeather,
	(*storm).blackOut,
	(*storm).wipe,
	(*storm).move,
	(*storm).handOver,
	(*storm).leave,
	(*storm).remove,
}

// anyVictim is a primary half of the time.
func (s *storm) anyVictim() *host {
	h := s.anyHost()
	if primary := s.hostOf(s.ledgerOf(h).shard.Primary.Node); primary != nil && s.oneIn(2) {
		return primary
	}
	return h
}

func (s *storm) strike(kinds []fault, h *host) {
	if h.process == nil {
		return
	}
	if mend := kinds[s.random.IntN(len(kinds))](s, h); mend != nil {
		s.mendAfter(s.between(0, []time.Duration{100 * ms, 700 * ms, 1500 * ms, 3000 * ms}[s.random.IntN(4)]), mend)
	}
}

func (s *storm) mendAfter(delay time.Duration, mend func()) {
	s.faults++
	s.after(delay, func() {
		mend()
		s.faults--
	})
}

func (s *storm) someOf(hosts []*host) []*host {
	s.random.Shuffle(len(hosts), func(i, j int) { hosts[i], hosts[j] = hosts[j], hosts[i] })
	return hosts[:1+s.random.IntN(len(hosts))]
}

func (s *storm) split(h *host) func() {
	far := s.someOf(h.others())
	var mends []func()
	for _, near := range s.hosts {
		if !slices.Contains(far, near) {
			mends = append(mends, s.separate(near, far...))
		}
	}
	return inTurn(mends...)
}

func (s *storm) spoilWeather(*host) func() {
	s.weather = weather{lost: s.random.Float64() / 3, repeated: s.random.Float64() / 3, late: s.random.Float64() / 2, lateness: s.between(10*ms, 1500*ms)}
	s.note("FAULT %.0f%% of messages are lost, %.0f%% repeated and %.0f%% up to %v late",
		100*s.weather.lost, 100*s.weather.repeated, 100*s.weather.late, s.weather.lateness.Round(ms))
	return func() {
		s.note("the weather clears")
		s.weather = weather{}
	}
}

func (s *storm) blackOut(*host) func() {
	for _, h := range s.hosts {
		h.cutPower()
	}
	return s.startInAnyOrder
}

func (w *world) startInAnyOrder() {
	for _, h := range w.hosts {
		w.after(w.between(0, 300*ms), h.start)
	}
}

// mayChangeMembers allows one wipe, move or removal at a time.
func (s *storm) mayChangeMembers() bool { return s.removedAt == 0 && s.unsettled() == "" }

// wipe keeps within the promise: another copy is in sync, and cannot be about to be dropped.
func (s *storm) wipe(h *host) func() {
	if !s.mayChangeMembers() || s.decided == nil || s.decided.Node(h.id()) == nil {
		return nil
	}
	index := s.decided.Node(h.id()).Shard
	shard := &s.shards[index].shard
	hasHeir := slices.ContainsFunc(shard.InSync, func(member control.Member) bool {
		other := s.holderOf(member)
		return other != nil && other != h
	})
	keepsTwo := len(s.decided.CopiesOf(index)) >= 3 && (!s.formation.IsCluster || len(shard.InSync) >= 3)
	if s.decided.IsInUse(index) && (!hasHeir || !keepsTwo && shard.Primary.Node == h.id()) {
		return nil
	}
	h.wipe()
	return h.start
}

// move brings some hosts back at new addresses, or at each other's.
func (s *storm) move(h *host) func() {
	if !s.mayChangeMembers() {
		return nil
	}
	moved := s.someOf(slices.Clone(s.hosts))
	for _, mover := range moved {
		mover.kill()
		if s.oneIn(2) {
			mover.address = fmt.Sprint(mover.name, ":", s.steps)
		} else if slices.Contains(moved, h) {
			mover.address, h.address = h.address, mover.address
		}
	}
	return s.startInAnyOrder
}

func (s *storm) handOver(h *host) func() {
	var target control.NodeID
	if s.oneIn(2) {
		target = s.anyHost().id()
	}
	s.command(h, "a planned failover", func(m *control.Machine) error { return m.HandOver(m.Node.Shard, target) })
	return nil
}

func (w *world) command(h *host, what string, call func(*control.Machine) error) {
	if p := h.process; p != nil {
		p.whenAwake(func() {
			w.note("%s is asked for %s: %v", h, what, call(p.machine))
			p.obey()
		})
	}
}

// leave is a rolling restart's step, with an operator who waits only so long.
func (s *storm) leave(h *host) func() {
	p := h.process
	s.command(h, "a shutdown", func(m *control.Machine) error { m.Leave(); return nil })
	var poll func()
	poll = func() {
		if p.machine.HasLeft() && h.diskStalls == 0 {
			h.shutDown()
		} else {
			p.after(control.TickInterval, poll)
		}
	}
	p.after(control.TickInterval, poll)
	return func() {
		if !p.isDead() {
			h.kill()
		}
		h.start()
	}
}

func (s *storm) remove(h *host) func() {
	if !s.mayChangeMembers() {
		return nil
	}
	s.removedAt = s.now
	asked, id := s.anyHost(), h.id()
	for attempt := range 3 {
		s.after(time.Duration(attempt)*100*ms, func() {
			s.command(asked, "the removal of "+h.name, func(m *control.Machine) error { return m.Remove(id, false) })
		})
	}
	return s.readmit
}

// readmit is an operator who keeps taking back whoever has been removed.
func (s *storm) readmit() {
	if h := s.anyHost(); h.process != nil && h.machine.Topology() != nil {
		for _, node := range h.machine.Topology().Banned {
			s.command(h, "the return of "+node.Address, func(m *control.Machine) error { return m.Readmit(node) })
		}
	}
	s.after(100*ms, s.readmit)
}
