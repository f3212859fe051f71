package control

import "time"

// Role is what a node's copy of the data is to be.
type Role uint8

// The roles.
const (
	Idle Role = iota // it takes nothing from anyone, and serves nothing
	Lead
	Follow
)

// Admission is what a primary does with commands on the data.
type Admission uint8

// The admissions.
const (
	// Frozen runs none, logs nothing more, and then reports with Machine.Frozen.
	Frozen Admission = iota
	Open
	// Refused closes the clients, with their held replies, and turns later ones away.
	Refused
)

// Duty is what the data must do. It may lag behind: safety rests on these alone.
//
//   - Work for one epoch ends before any for the next begins, and clients whose
//     replies are held are closed before the log is committed under another primary.
//   - A leader logs a record of the epoch's start, and then calls Began.
//   - It takes only replicas of the same epoch, and each must first make its log a
//     prefix of the leader's.
type Duty struct {
	Role  Role
	Self  Member // changes when the data is to be another shard's
	Epoch uint64
	// HandedOver is an epoch that this node has led and then given up with all of its log committed, so that no reply is in doubt.
	HandedOver uint64
	Primary    string // the address to follow
	Admission  Admission
	Turn       uint64 // tells one reason for Frozen from the next
}

// Gate says which replies a primary may release. It is put into effect before any message is sent.
type Gate struct {
	Epoch  uint64
	Commit int64 // the offset up to which the log is committed; it never goes back within an epoch
	// LeaseUntil is compared with the clock after the commands have run. It is zero while the primary does not serve.
	LeaseUntil time.Duration
}

// clientPatience is how long clients are kept waiting by a primary that cannot serve.
const clientPatience = time.Second

// Duty may change with any call that tells the Machine something.
func (m *Machine) Duty() Duty {
	shard, l := m.shard(), m.leadership
	switch {
	case shard == nil || shard.Epoch == 0:
		return Duty{Self: m.self()}
	case l == nil && shard.Primary.Node == m.Node.ID:
		return Duty{Self: m.self(), Epoch: shard.Epoch}
	case l == nil:
		return Duty{Role: Follow, Self: m.self(), Epoch: shard.Epoch, HandedOver: m.handedOver, Primary: m.addressOf(shard.Primary.Node)}
	}
	duty := Duty{Role: Lead, Self: m.self(), Epoch: l.epoch, Turn: l.handOvers}
	switch {
	case l.handOver != nil && m.now-l.handOver.startedAt < handOverPatience+clientPatience:
	case l.handOver != nil || m.now-l.servedAt >= clientPatience:
		duty.Admission = Refused
	case l.hasServed:
		duty.Admission = Open
	}
	return duty
}

// Leads returns the epoch in which this node is its shard's primary, or zero.
func (m *Machine) Leads() uint64 { return m.Gate().Epoch }

// Gate may change with any call that tells the Machine something.
func (m *Machine) Gate() Gate {
	l := m.leadership
	if l == nil {
		return Gate{}
	}
	gate := Gate{Epoch: l.epoch, Commit: l.commit}
	if m.isEstablished() && !m.shard().Interim {
		gate.LeaseUntil = m.leaseUntil()
	}
	return gate
}

// Began reports the offset at which the record of an epoch's start ends.
func (m *Machine) Began(epoch uint64, start int64) {
	if l := m.leadership; l != nil && l.epoch == epoch && !l.began {
		l.began, l.start, l.recentCommit = true, start, start
		m.advanceCommit()
	}
}

// Acked reports that a copy, which may be the leader's own, holds the epoch's log up to an offset.
func (m *Machine) Acked(epoch uint64, member Member, offset int64) {
	if l := m.leadership; l != nil && l.epoch == epoch {
		if c := m.copyOf(member); offset > c.acked {
			c.acked, c.keptUpAt = offset, m.now
			m.advanceCommit()
		}
	}
}

// Frozen reports that a Duty to freeze has been carried out, and where the log ends.
func (m *Machine) Frozen(epoch, turn uint64, end int64) {
	if l := m.leadership; l != nil && l.epoch == epoch && l.handOver != nil && l.handOvers == turn {
		l.handOver.isFrozen, l.handOver.end = true, end
	}
}
