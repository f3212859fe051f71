// Package control decides who is primary, and what a primary may acknowledge.
//
// Raft holds the decisions, not the data: one record for each shard, with its
// epoch, its primary and its in-sync set. So two copies survive a failure where
// Raft would need three, and a healthy shard serves on while the voters are down.
//
// No acknowledged write is lost, because:
//   - a write is committed only once every member of the in-sync set holds it,
//     and every replica whose admission may have been proposed;
//   - only a member of that set is promoted, by a compare-and-set on the record;
//   - a node stops acknowledging an epoch as soon as it knows a later one.
//
// No read is stale, because a primary serves only while each of those replicas
// has echoed a beat of its within a lease, and a successor, which is one of
// them, serves only once a lease has passed since its own last echo.
//
// A cluster is a group with several shards, whose slots are in the topology too. moves.go
// says how they change hands, and followers.go and beats.go how it grows to thousands of nodes.
//
// A Machine has no socket, disk, clock or goroutine. It is told what happens,
// and is then asked what to send, what to save, and what the data must do. The
// server and the simulation differ only in who does those things.
package control

import (
	"cmp"
	"errors"
	"fmt"
	"time"
)

// Times are by a clock that starts anywhere above zero, never goes back, and counts suspension.
const (
	// TickInterval is how often Tick is to be called.
	TickInterval    = 10 * time.Millisecond
	beatInterval    = 50 * time.Millisecond
	farBeatInterval = 3 * beatInterval

	// A node that has been silent for this long is taken for gone. It is under a
	// lease, so that a successor is in place by the time that it may serve.
	silence = 400 * time.Millisecond

	lease = 500 * time.Millisecond
	// driftMargin allows for clocks whose rates differ by a tenth.
	driftMargin = lease / 10

	// retryInterval is how often a proposal is made again, until it is decided.
	retryInterval = 100 * time.Millisecond
)

// Identity is what a node remembers of itself. It is saved before Start.
type Identity struct {
	Member
	Boot uint64 `json:"boot"`
	// Unsafe is set while the node may acknowledge what is not on its disk.
	Unsafe bool `json:"unsafe"`
}

// AtBoot returns the identity for a new process.
func (id Identity) AtBoot(unsafe bool) Identity {
	if id.Boot++; id.Unsafe {
		id.Incarnation++
	}
	id.Unsafe = unsafe
	return id
}

// Config is what a Machine starts with.
type Config struct {
	Identity  Identity
	Node      Node     // its ID is the identity's
	Seeds     []string // addresses; the node at the first may found a group. Without any, the node founds one alone.
	Formation Formation
	// ReplaceAfter is the silence after which others take a node's parts. Zero is never.
	ReplaceAfter time.Duration
	NewGroup     func() string
	WallTime     func() time.Time
}

// Machine is one node's part in its group. It is not safe for concurrent use.
type Machine struct {
	Config
	now, startedAt time.Duration
	local          Local
	leaving        bool
	outbox         []Envelope

	consensus
	topology *Topology // as saved; nil until the node has joined
	joining
	peers                       map[NodeID]*peer
	beatAt, farBeatAt, tendedAt time.Duration
	gist                        gist // of the last beat
	hearsay                     Hearsay
	proposed                    map[string]time.Duration // when each was last proposed, by subject
	epochs                      map[NodeID]sighting      // that their primaries have yet to take up

	// Of the node's own shard:
	spentEpoch  uint64 // an earlier process may have led in it
	epochSeenAt time.Duration
	echo        time.Duration // of the primary's last beat in this epoch
	echoedAt    time.Duration // in any epoch
	leadership  *leadership
	handedOver  uint64 // the last epoch that the node ended itself
}

// Start returns the machine of a node that has saved nothing, or all of saved.
func Start(config Config, saved Save, now time.Duration) (*Machine, error) {
	config.Node.ID = config.Identity.Node
	m := &Machine{
		Config: config, now: now, startedAt: now, echoedAt: now, local: Local{Loading: true},
		peers: make(map[NodeID]*peer), proposed: make(map[string]time.Duration), epochs: make(map[NodeID]sighting),
	}
	m.spentEpoch = ^uint64(0)
	if err := m.restore(saved); err != nil {
		return nil, fmt.Errorf("the group's state is damaged: %w", err)
	}
	if t := m.topology; t != nil && !m.Node.Witness && t.IsCluster != m.Formation.IsCluster {
		return nil, errors.New(whyMismatched(t.IsCluster))
	}
	if t := m.topology; t != nil && t.Watches != m.Formation.Watches {
		return nil, errors.New("a sentinel of stock servers and a member of a group cannot use each other's state")
	}
	if m.spentEpoch = 0; m.topology != nil {
		m.spentEpoch = m.topology.LastEpoch // not its shard's, as a node that has been removed has none until it is back
	}
	return m, nil
}

// Tick lets time pass.
func (m *Machine) Tick(now time.Duration, local Local) {
	m.advance(now)
	m.local = local
	m.greet()
	if m.topology == nil {
		return
	}
	m.raft.Tick()
	m.forgetOldProposals()
	m.updateOwnRecord()
	if m.leadership != nil {
		m.lead()
	}
	if m.leader() == m.Node.ID {
		m.watchShards()
		m.tend()
	}
	if m.now-m.beatAt >= beatInterval {
		m.beat()
	}
}

// tend is the Raft leader's work that is in no hurry.
func (m *Machine) tend() {
	if m.leaving || m.now-m.tendedAt >= beatInterval {
		m.tendedAt = m.now
		if m.reconcileVoters(); m.topology.Watches {
			m.dropLostSentinels()
			return
		}
		m.staffShards()
		m.endStrandedMoves()
	}
}

// Describe changes what the node says of itself.
func (m *Machine) Describe(node Node) {
	node.ID = m.Node.ID
	m.Node = node.placedAs(&m.Node)
}

// advance does not hold a stall of this node against the others.
func (m *Machine) advance(now time.Duration) {
	if stall := now - m.now - TickInterval; stall > beatInterval {
		m.excuse(stall)
	}
	m.now = max(m.now, now)
}

// Receive takes a message from an authenticated peer.
func (m *Machine) Receive(now time.Duration, message *Message) {
	m.advance(now)
	if message.From.ID == 0 || message.To != 0 && message.To != m.Node.ID {
		return
	}
	isOurs := m.topology != nil && message.Group == m.topology.Group
	if isOurs {
		m.locate(message)
	}
	switch {
	case message.Hello != nil:
		m.answer(message, isOurs)
	case message.Answer != nil:
		m.takeAnswer(message, isOurs)
	case !isOurs:
	case message.Raft != nil:
		m.step(message)
	case message.Beat != nil:
		m.hear(message.From, message.Beat)
	case message.HandOver != nil && m.leadership != nil && message.HandOver.Epoch == m.leadership.epoch:
		_ = m.startHandOver(message.HandOver.Target) // the asker watches the record
	}
}

// TakeMessages returns what is to be sent.
func (m *Machine) TakeMessages() []Envelope {
	taken := m.outbox
	m.outbox = nil
	return taken
}

func (m *Machine) sendTo(address string, message Message) {
	if message.From, message.Boot = m.Node, m.Identity.Boot; m.topology != nil {
		message.Group = m.topology.Group
	}
	m.outbox = append(m.outbox, Envelope{address, message})
}

func (m *Machine) send(to NodeID, message Message) {
	if address := m.addressOf(to); address != "" {
		message.To = to
		m.sendTo(address, message)
	}
}

// addressOf prefers what a node has said itself, as the record of a move cannot be decided without reaching it.
func (m *Machine) addressOf(id NodeID) (address string) {
	if node := m.topology.Node(id); node != nil {
		address = node.Address
	}
	if p := m.peers[id]; p != nil {
		address = cmp.Or(p.address, address)
	}
	return address
}

func (m *Machine) self() Member {
	return Member{m.Node.ID, m.Identity.Incarnation + m.Node.Reassignments}
}

// shard returns the record of the node's own shard, or nil if it is to hold no data.
func (m *Machine) shard() *Shard {
	if m.topology == nil || m.Node.Witness || m.topology.Node(m.Node.ID) == nil {
		return nil
	}
	return &m.topology.Shards[m.Node.Shard]
}

// adopt acts on a topology that has been saved. This is where a node is fenced.
func (m *Machine) adopt(next *Topology) {
	var before *Shard
	if m.topology != nil && m.topology.Group == next.Group {
		before = m.shard()
	}
	was := m.self()
	if m.topology = next; next.lastRecordOf(m.Node.ID) != nil { // even once it is removed, or its incarnation would go back
		m.Node = m.Node.placedAs(next.lastRecordOf(m.Node.ID))
	}
	switch shard := m.shard(); {
	case shard == nil:
		m.leadership = nil
	case before == nil || before.Epoch != shard.Epoch || was != m.self():
		if l := m.leadership; l != nil && before != nil && l.handOver != nil && l.handOver.isProposed && shard.Planned && shard.Version == before.Version+1 {
			m.handedOver = l.epoch
		}
		m.leadership, m.echo, m.epochSeenAt = nil, 0, m.now
		if shard.Primary == m.self() && shard.Epoch > m.spentEpoch {
			m.takeLead(shard)
		}
		m.spentEpoch, m.beatAt = max(m.spentEpoch, shard.Epoch), 0
	case m.leadership != nil && before.Version != shard.Version:
		m.decided()
	}
}

func (m *Machine) event(kind, format string, args ...any) Event {
	return Event{At: m.WallTime(), Kind: kind, Text: fmt.Sprintf(format, args...)}
}
