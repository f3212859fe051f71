package control

import (
	"errors"
	"fmt"
	"slices"

	"go.etcd.io/raft/v3/raftpb"
)

// Reasons why an operator's command cannot be carried out.
var (
	ErrNoGroup    = errors.New("this node has not joined a group")
	ErrNoMajority = errors.New("no majority of the voters is in reach, so nothing can be decided")
)

func votersFor(nodes int) int {
	if nodes >= 5 {
		return 5
	}
	return min(nodes, 3)
}

// considerJoining proposes a node that is not a member, or returns why not.
func (m *Machine) considerJoining(node Node, seeds []string) (refusal string) {
	if slices.ContainsFunc(m.topology.Banned, hasID(node.ID)) {
		return "this node has been removed from the group; redoubt node add takes it back"
	}
	if !m.topology.hasShard(node.Shard) {
		return "the group has no such shard"
	}
	c := change{Join: &node, Event: m.event("joined", "%s has joined", node.Address)}
	if old := m.predecessorOf(node, seeds); old != nil {
		if !m.isSilent(old.ID) {
			return ""
		}
		c.Replaces, c.Event = old.ID, m.event("joined", "a new node at %s has taken the place of the one at %s", node.Address, old.Address)
	}
	m.propose(fmt.Sprint("join ", node.ID), c)
	return ""
}

// predecessorOf finds the member that a new node has been started in place of: the one at its
// address, or else a silent one that its otherwise full list of peers leaves out.
func (m *Machine) predecessorOf(node Node, seeds []string) *Node {
	nodes := m.topology.Nodes
	at := slices.IndexFunc(nodes, func(n Node) bool { return n.Address == node.Address || m.addressOf(n.ID) == node.Address })
	if at < 0 && len(seeds) >= len(nodes) && slices.Contains(seeds, node.Address) {
		at = slices.IndexFunc(nodes, func(n Node) bool {
			return n.Witness == node.Witness && m.live(n.ID) == nil && !slices.Contains(seeds, m.addressOf(n.ID))
		})
	}
	if at < 0 {
		return nil
	}
	return &nodes[at]
}

func (m *Machine) updateOwnRecord() {
	if record := m.topology.Node(m.Node.ID); record != nil && *record != m.Node {
		m.propose("own record", change{Update: &m.Node, Event: m.event("moved", "the node that was at %s is at %s", record.Address, m.Node.Address)})
	}
}

// nextLeader returns a voter that could lead Raft in this node's place, or zero.
func (m *Machine) nextLeader() NodeID {
	for _, id := range m.config.GetVoters() {
		if beat := m.live(NodeID(id)); NodeID(id) != m.Node.ID && beat != nil && !beat.Leaving {
			return NodeID(id)
		}
	}
	return 0
}

// reconcileVoters is the Raft leader's. It brings Raft's members in line with the topology, one change at a time.
func (m *Machine) reconcileVoters() {
	if m.topology.Node(m.Node.ID) == nil || m.leaving && m.leadership == nil {
		if next := m.nextLeader(); next != 0 {
			if m.isDue("leader") {
				m.raft.TransferLeader(uint64(next))
			}
			return
		}
	}
	if kind, id := m.nextVoterChange(); id != 0 && m.isDue("voters") {
		_ = m.raft.ProposeConfChange(&raftpb.ConfChange{Type: &kind, NodeId: new(uint64(id))}) // it is proposed again
	}
}

func (m *Machine) nextVoterChange() (raftpb.ConfChangeType, NodeID) {
	voters, learners := m.config.GetVoters(), m.config.GetLearners()
	members := slices.Concat(voters, learners)
	for _, id := range members {
		if m.topology.Node(NodeID(id)) == nil && NodeID(id) != m.Node.ID {
			return raftpb.ConfChangeRemoveNode, NodeID(id)
		}
	}
	for _, node := range m.topology.Nodes {
		if !slices.Contains(members, uint64(node.ID)) {
			return raftpb.ConfChangeAddLearnerNode, node.ID
		}
	}
	wanted := votersFor(len(m.topology.Nodes))
	if m.topology.Node(m.Node.ID) == nil {
		wanted++ // to have someone to give the lead to
	}
	if len(voters) < wanted {
		progress := m.raft.Status().Progress
		for _, id := range learners {
			if m.live(NodeID(id)) != nil && progress[id].Match >= m.applied {
				return raftpb.ConfChangeAddNode, NodeID(id)
			}
		}
	}
	if len(voters) > wanted {
		spare := m.nextLeader()
		if at := slices.IndexFunc(voters, func(id uint64) bool { return m.live(NodeID(id)) == nil }); at >= 0 {
			spare = NodeID(voters[at])
		}
		return raftpb.ConfChangeAddLearnerNode, spare
	}
	return 0, 0
}

// The operator's commands propose once. The caller watches the topology, and calls again meanwhile.

func (m *Machine) canDecide() error {
	switch {
	case m.topology == nil:
		return ErrNoGroup
	case m.leader() == 0:
		return ErrNoMajority
	}
	return nil
}

// Remove takes a node out of the group for good. Unless it is declared dead, it must be
// in reach, and the data must have enough other copies.
func (m *Machine) Remove(id NodeID, isDead bool) error {
	if err := m.canDecide(); err != nil {
		return err
	}
	node := m.topology.Node(id)
	if node == nil {
		return nil
	}
	shard, name := &m.topology.Shards[node.Shard], node.Address
	others := slices.DeleteFunc(m.candidates(shard), func(c candidate) bool { return c.Node == id })
	switch live, all := m.countLiveVoters(id); {
	case isDead && m.live(id) != nil:
		return fmt.Errorf("%s is alive; remove it instead", name)
	case !isDead && m.live(id) == nil:
		return fmt.Errorf("%s is out of reach; if it is gone for good, declare it dead", name)
	case 2*live <= all:
		return fmt.Errorf("without %s no majority of the voters would be in reach", name)
	case !isDead && !node.Witness && len(others) == 0:
		return fmt.Errorf("%s has the only copy that is in sync", name)
	case !isDead && shard.Primary.Node == id:
		return m.HandOver(node.Shard, 0)
	}
	event := m.event("removed", "%s has been removed", name)
	if isDead {
		event = m.event("removed", "%s has been declared dead", name)
	}
	m.propose(fmt.Sprint("remove ", id), change{Ban: id, Event: event})
	return nil
}

// Readmit lets a node that was removed join again.
func (m *Machine) Readmit(node Node) error {
	err := m.canDecide()
	if err == nil {
		m.propose(fmt.Sprint("readmit ", node.ID), change{Unban: node.ID, Event: m.event("readmitted", "%s may join again", node.Address)})
	}
	return err
}

// Force promotes a copy that is not in sync, and so may lose acknowledged writes. It refuses while one that is could take over.
func (m *Machine) Force(id NodeID) error {
	if err := m.canDecide(); err != nil {
		return err
	}
	node, beat := m.topology.Node(id), m.live(id)
	if node == nil || node.Witness || !beat.couldLead() {
		return fmt.Errorf("%s is not a copy that is in reach and has loaded its data", m.topology.nameOf(id))
	}
	shard, member := &m.topology.Shards[node.Shard], Member{id, beat.Incarnation}
	if !shard.IsInSync(member) && slices.ContainsFunc(shard.InSync, func(other Member) bool { return m.liveMember(other) != nil }) {
		return errors.New("a copy that is in sync is in reach, and has writes that this would lose")
	}
	next := shard.promoting(member)
	next.InSync = []Member{member}
	m.proposeShard(node.Shard, next, m.event("alert", "an operator has forced %s to be the primary. Acknowledged writes may be lost", node.Address))
	return nil
}

// Refound makes a survivor the only member of a new group, with the data that it has.
func (m *Machine) Refound() error {
	live, all := m.countLiveVoters(0)
	switch shard := m.shard(); {
	case shard == nil || m.local.Loading:
		return errors.New("only a member that has loaded its data can found the group anew")
	case m.leader() != 0 || 2*live > all || m.now-m.startedAt < clientPatience:
		return errors.New("a majority of the voters may be in reach; declare the others dead instead")
	default:
		next := shard.promoting(m.self())
		next.Version, next.InSync, next.Announced = next.Version+1, []Member{m.self()}, m.Node.ID
		next.Epoch = max(next.Epoch, m.spentEpoch+1)
		topology := &Topology{Group: m.NewGroup(), Nodes: []Node{m.Node}, Shards: []Shard{next}, Events: append(slices.Clone(m.topology.Events),
			m.event("alert", "an operator has founded the group anew from %s. Acknowledged writes may be lost", m.Node.Address))}
		m.newStart = snapshotOf(topology, &raftpb.ConfState{Voters: []uint64{uint64(m.Node.ID)}}, foundingIndex+1, 1)
		return nil
	}
}
