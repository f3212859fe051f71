package control

import (
	"cmp"
	"math"
	"slices"
	"time"
)

const (
	// A replica that answers but holds nothing new is waited for this long, and the primary's own disk for longer.
	replicaPatience = 2 * time.Second
	diskPatience    = 5 * time.Second

	restarted = "it has restarted"
)

// leadership is a primary's state in one epoch.
type leadership struct {
	epoch    uint64
	servesAt time.Duration // when no earlier primary can have a lease
	began    bool
	start    int64

	copies       map[Member]*copyState
	commit       int64
	recentCommit int64 // as of about a beat ago
	recentAt     time.Duration

	// joiner is waited for although it is not in sync. Its admission is proposed once it has reached barrier.
	joiner  *Member
	barrier int64
	// undecided is proposed until the record has another version. Nothing else is proposed meanwhile.
	undecided  *change
	proposedAt time.Duration

	handOver  *handOver
	handOvers uint64
	departure departure

	hasServed bool
	servedAt  time.Duration // or when the epoch began
	resigns   string
}

// copyState is what a primary knows of one copy of its shard, in this epoch.
type copyState struct {
	acked    int64
	keptUpAt time.Duration // when it last held all that it should, or something new
	echo     time.Duration // by the primary's clock
	echoedAt time.Duration // when the last echo came, or else when the wait for one began
}

func (m *Machine) takeLead(shard *Shard) {
	l := &leadership{epoch: shard.Epoch, copies: make(map[Member]*copyState), commit: -1, servedAt: m.now}
	if !shard.Planned {
		l.servesAt = m.echoedAt + lease
	}
	m.leadership = l
}

func (m *Machine) copyOf(member Member) *copyState {
	copies := m.leadership.copies
	if copies[member] == nil {
		copies[member] = &copyState{acked: -1, keptUpAt: m.now, echoedAt: m.now}
	}
	return copies[member]
}

// waitingSet is all who could be promoted, by this record or by one that may have been proposed.
func (m *Machine) waitingSet() []Member {
	if joiner := m.leadership.joiner; joiner != nil {
		return append(slices.Clip(m.shard().InSync), *joiner)
	}
	return m.shard().InSync
}

func (m *Machine) advanceCommit() {
	l, held := m.leadership, int64(math.MaxInt64)
	for _, member := range m.waitingSet() {
		held = min(held, m.copyOf(member).acked)
	}
	if l.began && held >= l.start {
		l.commit = max(l.commit, held)
	}
}

// isEstablished reports that the epoch's start is committed, and that no earlier primary can still serve.
func (m *Machine) isEstablished() bool {
	l := m.leadership
	return l.began && l.commit >= l.start && m.now >= l.servesAt
}

func (m *Machine) takeEcho(member Member, echo time.Duration) {
	if c := m.copyOf(member); echo > c.echo {
		c.echo, c.echoedAt = echo, m.now
	}
}

func (m *Machine) leaseUntil() time.Duration {
	until := time.Duration(math.MaxInt64)
	for _, member := range m.waitingSet() {
		if echo := m.copyOf(member).echo; member != m.self() && echo == 0 {
			return 0
		} else if member != m.self() {
			until = min(until, echo+lease-driftMargin)
		}
	}
	return until
}

// lead is a primary's work at each tick.
func (m *Machine) lead() {
	l := m.leadership
	if m.Gate().LeaseUntil > m.now {
		l.hasServed, l.servedAt = true, m.now
	}
	for member, c := range l.copies {
		if c.acked >= m.local.LogEnd || !l.began || member != m.self() && c.acked >= m.copyOf(m.self()).acked {
			c.keptUpAt = m.now
		}
	}
	if l.undecided == nil {
		m.dropStragglers()
	}
	if l.undecided == nil {
		m.continueHandOver()
	}
	if l.undecided == nil && l.handOver == nil {
		m.admit()
	}
	if c := l.undecided; c != nil {
		m.proposeShard(c.Shard.Index, c.Shard.Next, c.Event)
	}
	if m.now-l.recentAt >= beatInterval {
		l.recentCommit, l.recentAt = max(l.commit, l.start), m.now
	}
	m.continueMove()
	l.resigns = m.reasonToResign()
}

func (m *Machine) decide(next Shard, event Event) {
	m.leadership.undecided = &change{Shard: &shardChange{Index: m.Node.Shard, Next: next}, Event: event}
	m.leadership.proposedAt = m.now
}

// decided follows a change of the record within the epoch, after which no earlier proposal can take effect.
func (m *Machine) decided() {
	l := m.leadership
	if l.handOver != nil && l.handOver.isProposed {
		l.handOver = nil
	}
	l.undecided, l.joiner = nil, nil
	m.advanceCommit()
}

// trouble returns why a replica should not be waited for, or nothing.
func (m *Machine) trouble(member Member) string {
	beat, c := m.liveMember(member), m.copyOf(member)
	switch {
	case m.topology.Node(member.Node) == nil:
		return "it is no longer a member"
	case beat == nil && m.live(member.Node) != nil:
		return "it may have lost writes in a crash"
	case m.isSilent(member.Node):
		return "it is silent"
	case m.now-c.echoedAt >= silence:
		return "it does not hear the primary"
	case beat == nil:
		return ""
	case beat.Epoch < m.leadership.epoch && beat.Resigns != "" && m.now-c.echoedAt >= silence/2:
		return "it has not heard that it was replaced"
	case beat.Leaving:
		return "it is shutting down"
	case beat.Loading && m.now-c.keptUpAt >= silence: // a short load, as at the founding, is not worth two decisions
		return "it is loading its data"
	case m.now-c.keptUpAt >= replicaPatience:
		return cmp.Or(beat.Fault, "it does not keep up")
	}
	return beat.Fault
}

// dropStragglers proposes first, and goes on waiting until that is decided: until then a straggler could be promoted.
func (m *Machine) dropStragglers() {
	l, next := m.leadership, *m.shard()
	if l.joiner != nil && m.trouble(*l.joiner) != "" {
		l.joiner = nil // its admission was never proposed
		m.advanceCommit()
	}
	if len(next.InSync) <= m.topology.minInSync(m.Node.Shard) {
		return
	}
	var straggler *Member
	for _, member := range next.InSync {
		if member != m.self() && m.trouble(member) != "" && (straggler == nil || m.liveMember(member) == nil) {
			straggler = &member
		}
	}
	if straggler != nil {
		next.InSync = slices.DeleteFunc(slices.Clone(next.InSync), func(member Member) bool { return member == *straggler })
		m.decide(next, m.event("out-of-sync", "%s is no longer waited for: %s", m.topology.nameOf(straggler.Node), m.trouble(*straggler)))
	}
}

// admit takes two steps, since under load a replica that nobody waits for is always a little behind.
//
// It does not need the epoch's start to be committed, only to be held by the
// joiner, who then has all that any earlier primary committed. Otherwise a shard
// whose other in-sync copy is gone for good could neither drop nor replace it.
func (m *Machine) admit() {
	l, next := m.leadership, *m.shard()
	if l.joiner == nil && l.began && m.now >= l.servesAt && m.leader() != 0 {
		l.joiner, l.barrier = m.findJoiner(), max(l.commit, l.start)
	}
	if l.joiner != nil && m.copyOf(*l.joiner).acked >= l.barrier {
		next.InSync = slices.DeleteFunc(slices.Clone(next.InSync), func(member Member) bool { return member.Node == l.joiner.Node })
		next.InSync = append(next.InSync, *l.joiner)
		m.decide(next, m.event("in-sync", "%s is in sync", m.topology.nameOf(l.joiner.Node)))
	}
}

func (m *Machine) findJoiner() *Member {
	for _, node := range m.topology.CopiesOf(m.Node.Shard) {
		beat := m.live(node.ID)
		if beat == nil {
			continue
		}
		member := Member{node.ID, beat.Incarnation}
		if c := m.copyOf(member); !m.shard().IsInSync(member) && c.acked >= m.leadership.recentCommit && c.echo != 0 && m.now-c.echo < silence && m.trouble(member) == "" {
			return &member
		}
	}
	return nil
}

// reasonToResign is empty while the primary can commit, or can get there by dropping and admitting replicas.
func (m *Machine) reasonToResign() string {
	l, heard := m.leadership, 0
	for _, node := range m.topology.CopiesOf(m.Node.Shard) {
		if !m.isSilent(node.ID) {
			heard++
		}
	}
	isHeldUp := slices.ContainsFunc(m.waitingSet(), func(member Member) bool { return member != m.self() && m.trouble(member) != "" })
	liveVoters, voters := m.countLiveVoters(0)
	switch {
	case m.local.Fault != "":
		return m.local.Fault
	case l.began && m.now-m.copyOf(m.self()).keptUpAt >= diskPatience:
		return "its disk does not answer"
	case isHeldUp && heard < m.topology.minInSync(m.Node.Shard):
		return "it hears no replica"
	case isHeldUp && m.leader() == 0 && (2*liveVoters <= voters || m.now-l.servedAt >= silence):
		return "it cannot reach the voters"
	case (isHeldUp || l.handOver != nil) && l.undecided != nil && m.now-l.proposedAt >= silence:
		return "its proposals do not reach the voters"
	}
	return ""
}
