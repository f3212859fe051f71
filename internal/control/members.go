package control

import (
	"errors"
	"fmt"
	"slices"
)

// Reasons why an operator's command cannot be carried out.
var (
	ErrNoGroup    = errors.New("this node has not joined a group")
	ErrNoMajority = errors.New("no majority of the voters is in reach, so nothing can be decided")
)

// considerJoining proposes a node that is not a member, or returns why not.
func (m *Machine) considerJoining(node Node, hello *Hello) (refusal string) {
	if slices.ContainsFunc(m.topology.Banned, hasID(node.ID)) {
		return "this node has been removed from the group; redoubt node add takes it back"
	}
	if taken := hello.Brings.Slots.Within(m.topology.Assigned()); hello.Brings.HasKeys && !taken.IsEmpty() {
		return fmt.Sprintf("%s has keys, and slots that the cluster has too (%.80v)", node.Address, taken)
	}
	if m.meeting != nil {
		return "" // it asks again, once this node is where it is going
	}
	c := change{Join: &node, Brings: hello.Brings, Event: m.event("joined", "%s has joined", node.Address)}
	if old := m.predecessorOf(node, hello.Seeds); old != nil && hello.Brings.Slots.IsEmpty() {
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
			return n.Witness == node.Witness && m.isSilent(n.ID) && !slices.Contains(seeds, m.addressOf(n.ID))
		})
	}
	if at < 0 {
		return nil
	}
	return &nodes[at]
}

func (m *Machine) updateOwnRecord() {
	if record := m.topology.Node(m.Node.ID); record != nil && *record != m.Node {
		c := change{Update: &m.Node}
		if record.Address != m.Node.Address {
			c.Event = m.event("moved", "the node that was at %s is at %s", record.Address, m.Node.Address)
		}
		m.propose("own record", c)
	}
}

// The operator's commands propose once. The caller watches the topology, and calls again meanwhile.

// CanDecide returns why a proposal would be in vain.
func (m *Machine) CanDecide() error {
	switch {
	case m.topology == nil:
		return ErrNoGroup
	case m.leader() == 0 || m.meeting != nil || m.newStart != nil:
		return ErrNoMajority
	}
	return nil
}

// Remove takes a node out of the group for good. Unless it is declared dead, it must be
// in reach, and the data must have enough other copies.
func (m *Machine) Remove(id NodeID, isDead bool) error {
	if err := m.CanDecide(); err != nil {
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
	case node.Witness || !m.topology.HoldsData(node.Shard):
	case !isDead && len(others) == 0 && m.topology.IsCluster:
		return fmt.Errorf("%s has the only copy of shard %d that is in sync; run first: redoubt drain %[1]s", name, node.Shard)
	case !isDead && len(others) == 0:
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
	err := m.CanDecide()
	if err == nil {
		m.propose(fmt.Sprint("readmit ", node.ID), change{Unban: node.ID, Event: m.event("readmitted", "%s may join again", node.Address)})
	}
	return err
}

// Force promotes a copy that is not in sync, and so may lose acknowledged writes. It refuses while one that is could take over.
func (m *Machine) Force(id NodeID) error {
	if err := m.CanDecide(); err != nil {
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
	}
	m.standAlone(m.Node, m.topology.SlotsOf(m.Node.Shard), append(slices.Clone(m.topology.Events),
		m.event("alert", "an operator has founded the group anew from %s. Acknowledged writes may be lost", m.Node.Address)))
	return nil
}
