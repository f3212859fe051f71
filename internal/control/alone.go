package control

import (
	"errors"

	"go.etcd.io/raft/v3/raftpb"

	"redoubt/internal/hashslot"
)

// A node of a cluster that has no peers is a cluster of its own, as in Redis. It is the only
// voter there, so it can join another with all that it has: no vote or write is left behind.

func (m *Machine) foundAlone() {
	var slots hashslot.Set
	if m.local.Digest != "" || m.Formation.Shards == 1 {
		slots = hashslot.Every()
	}
	m.standAlone(m.Node, slots, []Event{m.event("founded", "%s is a cluster of its own", m.Node.Address)})
}

// standAlone makes a node the primary of a new group, in an epoch after all that it knows of.
func (m *Machine) standAlone(node Node, slots hashslot.Set, events []Event) {
	self := Member{node.ID, m.Identity.Incarnation + node.Reassignments}
	shard := Shard{Version: 1, Epoch: 1, Primary: self, InSync: []Member{self}, Announced: node.ID, Planned: true}
	if old := m.topology; old != nil {
		shard.Version, shard.Epoch = old.Shards[m.Node.Shard].Version+1, old.LastEpoch+1
		shard.Planned = old.IsCluster && slots.IsEmpty() // or else another may have a lease on its data
	}
	node.Shard = 0
	t := &Topology{Group: m.NewGroup(), Nodes: []Node{node}, Shards: []Shard{shard}, LastEpoch: shard.Epoch, Events: events}
	if t.IsCluster, t.Watches = m.Formation.IsCluster, m.Formation.Watches; t.IsCluster {
		t.assign(slots, 0)
	} else if t.Watches {
		t.Shards[0], t.Events = Shard{}, nil
	}
	m.newStart = snapshotOf(t, configOf(node), foundingIndex+1, 1)
}

// Reset makes the node a cluster of its own, without slots. It takes another ID, as it forgets its votes.
// It reports false if it must be asked again.
func (m *Machine) Reset(id NodeID) (hasBegun bool) {
	if hasBegun = m.newStart == nil; hasBegun {
		node := m.Node.placedAs(new(Node))
		node.ID, m.newID, m.meeting, m.refusal = id, id, nil, ""
		m.standAlone(node, hashslot.Set{}, []Event{m.event("founded", "%s has been reset", node.Address)})
	}
	return hasBegun
}

// meeting is a lone node's request to join the cluster at an address. It decides nothing meanwhile.
type meeting struct {
	address string
	hasKeys bool
	refusal string
}

// ErrNotAlone means that a node cannot join another cluster, since others have joined it.
var ErrNotAlone = errors.New("this node is not alone in its cluster")

// Meet has a lone node, which serves no slot meanwhile, join the cluster at an address. The caller calls
// again until the topology is of another group, and EndMeeting in any case.
func (m *Machine) Meet(address string, hasKeys bool) error {
	switch {
	case m.newStart != nil:
	case len(m.topology.Nodes) > 1:
		return ErrNotAlone
	case m.meeting == nil:
		m.meeting, m.greetedAt = &meeting{address: address, hasKeys: hasKeys}, 0
	case m.meeting.refusal != "":
		return errors.New(m.meeting.refusal)
	}
	return nil
}

// EndMeeting reports false while it is too late to stay.
func (m *Machine) EndMeeting() (isSettled bool) {
	m.meeting = nil
	return m.newStart == nil
}

func (m *Machine) askToMeet(brings Belongings) {
	last, _ := m.storage.LastIndex()                                                                      // never fails
	if t := m.topology; len(t.Nodes) == 1 && last == m.applied && m.saving == nil && !m.raft.HasReady() { // or a decision may be on its way
		brings.LastEpoch, brings.Slots, brings.HasKeys = t.LastEpoch, t.SlotsOf(m.Node.Shard), m.meeting.hasKeys
		m.sendTo(m.meeting.address, Message{Hello: &Hello{Seed: m.meeting.address, IsCluster: t.IsCluster, Watches: t.Watches, Meets: true, Brings: brings}})
	} else {
		m.greetedAt = 0
	}
}

// concludeMeeting allows for a place that was given at an earlier request, which the node gave up on.
func (m *Machine) concludeMeeting(snapshot *raftpb.Snapshot, offered *Topology) {
	given := offered.SlotsOf(offered.Node(m.Node.ID).Shard)
	switch {
	case len(m.topology.Nodes) > 1:
	case m.meeting.hasKeys && given != m.topology.SlotsOf(m.Node.Shard) || offered.LastEpoch < m.topology.LastEpoch:
		m.meeting.refusal = "the cluster has an outdated record of this node: run CLUSTER FORGET there, and then meet again"
	default:
		m.newStart, m.refusal = snapshot, ""
	}
}
