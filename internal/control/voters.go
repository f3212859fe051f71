package control

import (
	"cmp"
	"slices"

	"go.etcd.io/raft/v3/raftpb"
)

// votersFor gives a cluster five only if each can have a host of its own, or if three could not either.
func votersFor(nodes []Node, isCluster bool) int {
	const few, many = 3, 5
	var hosts []string
	for i := 0; i < len(nodes) && len(hosts) < many; i++ {
		if host := hostOf(&nodes[i]); !slices.Contains(hosts, host) {
			hosts = append(hosts, host)
		}
	}
	if len(nodes) < many || isCluster && few <= len(hosts) && len(hosts) < many {
		return min(len(nodes), few)
	}
	return many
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

// reconcileVoters is the Raft leader's. It brings the voters in line with the topology, one change at a time.
func (m *Machine) reconcileVoters() {
	kind, id := m.nextVoterChange()
	mustYield := id == m.Node.ID || m.topology.Node(m.Node.ID) == nil || m.leaving && m.leadership == nil
	if next := m.nextLeader(); mustYield && next != 0 {
		if m.isDue("leader") {
			m.raft.TransferLeader(uint64(next))
		}
	} else if id != 0 && id != m.Node.ID && m.isDue("voters") {
		_ = m.raft.ProposeConfChange(&raftpb.ConfChange{Type: &kind, NodeId: new(uint64(id))}) // it is proposed again
	}
}

// nextVoterChange replaces a voter by adding one, and then removing the worst.
func (m *Machine) nextVoterChange() (raftpb.ConfChangeType, NodeID) {
	var voters, candidates []Node
	for _, id := range m.config.GetVoters() {
		if node := m.topology.Node(NodeID(id)); node != nil {
			voters = append(voters, *node)
		} else if NodeID(id) != m.Node.ID {
			return raftpb.ConfChangeRemoveNode, NodeID(id)
		}
	}
	wanted := votersFor(m.topology.Nodes, m.topology.IsCluster)
	if len(voters) > wanted {
		return raftpb.ConfChangeRemoveNode, m.worstOf(voters)
	}
	for _, node := range m.topology.Nodes {
		if p := m.peers[node.ID]; !m.isVoter(node.ID) && p != nil && m.live(node.ID).couldLead() && p.beat.Leader == m.Node.ID {
			candidates = append(candidates, node)
		}
	}
	kept := slices.DeleteFunc(slices.Clone(voters), func(voter Node) bool { return m.isLost(voter.ID) })
	if best, _ := SpreadOut(candidates, 1, kept...); len(best) > 0 && len(kept) < wanted {
		return raftpb.ConfChangeAddNode, best[0].ID
	}
	if live, all := m.countLiveVoters(0); live < all {
		return 0, 0
	}
	for i, voter := range voters {
		others := slices.Delete(slices.Clone(voters), i, i+1)
		if closeness(voter, others...) == 0 {
			continue
		}
		if best, _ := SpreadOut(candidates, 1, others...); len(best) > 0 && closeness(best[0], others...) < closeness(voter, others...) {
			return raftpb.ConfChangeAddNode, best[0].ID
		}
	}
	return 0, 0
}

// worstOf takes a silent voter first, so that the rest keep their majority, and this node last.
func (m *Machine) worstOf(voters []Node) NodeID {
	rank := func(is bool) int {
		if is {
			return 1
		}
		return 0
	}
	return slices.MaxFunc(voters, func(a, b Node) int {
		return cmp.Or(
			rank(m.isLost(a.ID))-rank(m.isLost(b.ID)), rank(m.live(a.ID) == nil)-rank(m.live(b.ID) == nil),
			closeness(a, voters...)-closeness(b, voters...), rank(b.ID == m.Node.ID)-rank(a.ID == m.Node.ID))
	}).ID
}
