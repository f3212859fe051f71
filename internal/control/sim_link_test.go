package control_test

import (
	"slices"
	"time"

	"redoubt/internal/control"
)

const redialInterval = 10 * ms

// link is a replica's connection to a leader. It keeps order, and what was sent before it broke still arrives.
type link struct {
	leader, replica *process
	epoch           uint64
	member          control.Member // the replica

	isBroken   bool
	isAccepted bool
	isLevel    bool          // the replica's log is a prefix of the leader's
	down, up   time.Duration // when the last thing sent each way arrives
}

func (l *link) carry(from, to *process, arrival *time.Duration, do func()) {
	w := from.on.world
	if l.isBroken = l.isBroken || w.isCut(from.on, to.on); !l.isBroken {
		*arrival = max(*arrival, w.now+w.latency())
		to.after(*arrival-w.now, do)
	}
}

func (l *link) isOver() bool {
	return l.isBroken || l.leader.isDead() || l.isAccepted && !slices.Contains(l.leader.replicas, l)
}

func (p *process) dial() {
	h := p.on
	if p.primary != nil && !p.primary.isOver() || p.dialledAt != 0 && h.now-p.dialledAt < redialInterval || h.diskFault != "" {
		return
	}
	p.primary, p.dialledAt = nil, h.now
	if to := h.resolve(p.duty.Primary); to != nil && to.process != nil {
		l := &link{leader: to.process, replica: p, epoch: p.duty.Epoch, member: p.duty.Self}
		p.primary = l
		l.carry(p, l.leader, &l.up, l.accept)
	}
}

func (l *link) accept() {
	leader := l.leader
	if leader.duty.Role != control.Lead || leader.duty.Epoch != l.epoch || !leader.hasBegun {
		l.isBroken = true
		return
	}
	leader.replicas = slices.DeleteFunc(leader.replicas, func(old *link) bool { return old.replica.on == l.replica.on })
	leader.replicas, l.isAccepted = append(leader.replicas, l), true
	if w, held := leader.on.world, l.replica.on.log; len(held) > 0 && held.forkWith(leader.on.log) == 0 {
		l.down = w.now + w.between(5*ms, 150*ms) // a full sync
	}
	l.stream()
}

func (l *link) stream() {
	sent := l.leader.on.log
	l.carry(l.leader, l.replica, &l.down, func() { l.receive(sent) })
}

func (l *link) receive(sent log) {
	p, h := l.replica, l.replica.on
	if p.primary != l {
		return
	}
	if h.diskFault != "" {
		p.primary = nil
		return
	}
	if fork := h.log.forkWith(sent); !l.isLevel && fork < len(h.log) {
		h.note("%s cuts its log from %d records to %d, and loads it again", h, len(h.log), fork)
		h.log, h.synced = h.log.upTo(fork), min(h.synced, fork)
		p.load()
	}
	h.log, l.isLevel = append(h.log, sent[len(h.log):]...), true
	if !sent.startsWith(h.log) {
		h.t.Fatalf("the log of %s is not a prefix of its leader's", h)
	}
	p.hold()
}

func (l *link) acknowledge(end int) {
	if l.isLevel {
		l.carry(l.replica, l.leader, &l.up, func() {
			l.leader.machine.Acked(l.epoch, l.member, int64(end))
			l.leader.obey()
		})
	}
}
