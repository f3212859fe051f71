package control_test

import (
	"time"

	"redoubt/internal/control"
)

// stream is one move between two primaries. It takes the steps that internal/cluster does.
type stream struct {
	link
	source, target *process
	move           *control.Move
	slots          slotMask
	sent           *contents
	targetEpoch    uint64
	isAbandoned    bool
}

func (p *process) advanceMoves() {
	h, m := p.on, p.machine
	if move := m.Outgoing(); move != nil && move.ID != p.driven {
		s := &stream{source: p, move: move, slots: maskWhere(move.Slots.Has)}
		if p.driven == 0 && h.oneIn(2) { // a first connection may be slow to come
			s.down = h.now + h.between(0, 700*ms)
		}
		p.driven = move.ID
		s.open()
	} else if next := m.NextTransfer(); next != nil {
		some := next.Slots.Within(slotMask(h.random.Uint32()).blocks())
		if some.IsEmpty() || h.oneIn(2) {
			some = next.Slots
		}
		m.StartMove(some)
		p.obey()
	}
}

func (s *stream) open() {
	w, t := s.source.on.world, s.source.machine.Topology()
	s.source.after(time.Second, s.abort)
	if node := t.Node(t.Shards[s.move.To].Primary.Node); node != nil && w.resolve(node.Address) != nil {
		s.target = w.resolve(node.Address).process
	}
	if s.target != nil {
		s.toTarget(s.takeIn)
	}
}

func (s *stream) toTarget(do func()) { s.carry(s.source, s.target, &s.down, do) }

func (s *stream) toSource(do func()) {
	s.carry(s.target, s.source, &s.up, func() {
		if !s.isAbandoned {
			do()
		}
	})
}

// step lets an ambush strike just before or just after the source acts.
func (s *stream) step(what string, do func()) {
	w := s.source.on.world
	if w.note("%s %s %v, in move %d to %s", s.source.on, what, s.slots, s.move.ID, s.target.on); w.ambush != nil {
		w.ambush(what, s.source.on, s.target.on)
	}
	s.source.after(w.between(0, 3*ms), do)
}

// abort is tried however far the move has come, since it is the Machine that must know when that is too late.
func (s *stream) abort() {
	s.isAbandoned = true
	s.source.machine.Abort(s.move.ID, "the stream has broken")
	s.source.obey()
	s.source.reroute()
}

func (s *stream) takeIn() {
	p := s.target
	move := p.machine.Incoming()
	switch isCurrent := move != nil && move.ID == s.move.ID; {
	case s.isAbandoned || s.source.isDead():
	case p.machine.Topology() == nil || !isCurrent && p.machine.Topology().Layout > s.move.ID || p.imported == s.move.ID:
		s.toSource(s.abort)
	case !isCurrent || !p.isPrimary():
		p.after(control.TickInterval, s.takeIn)
	default:
		p.imported, s.targetEpoch = s.move.ID, p.duty.Epoch
		p.reroute()
		s.logAtTarget(p.on.log.last().slots.without(s.slots), s.copy)
	}
}

// logAtTarget answers once a change is committed.
func (s *stream) logAtTarget(after *contents, then func()) {
	p := s.target
	if !p.mayLog(s.targetEpoch) || p.routes.move != s.move.ID {
		s.toSource(s.abort)
		return
	}
	p.write(0, after)
	end := int64(len(p.on.log))
	var poll func()
	poll = func() {
		if p.gate.Epoch == s.targetEpoch && p.gate.Commit >= end {
			s.toSource(then)
		} else if p.duty.Epoch == s.targetEpoch && !s.isAbandoned && !s.source.isDead() {
			p.after(2*ms, poll)
		}
	}
	poll()
}

// send brings the target level with the source's log, committed or not.
func (s *stream) send(then func()) {
	from, to := s.sent, s.source.on.log.last().slots
	s.sent = to
	s.toTarget(func() { s.logAtTarget(s.target.on.log.last().slots.replaying(s.slots, from, to), then) })
}

func (s *stream) copy() {
	w := s.source.on.world
	s.step("copies", func() {
		s.down = w.now + w.between(0, 100*ms)
		s.send(s.seal)
	})
}

func (s *stream) seal() {
	s.step("seals", func() {
		s.source.machine.Seal(s.move.ID)
		s.source.reroute()
		s.source.after(s.source.on.between(5*ms, 300*ms), s.abort)
		s.send(s.commit)
	})
}

func (s *stream) commit() {
	s.step("commits", func() {
		s.source.machine.Commit(s.move.ID)
		s.source.obey()
	})
}
