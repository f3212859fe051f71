package control

// Contacts returns where this node looks for each member, itself included.
func (m *Machine) Contacts() map[NodeID]string {
	contacts := make(map[NodeID]string)
	for _, node := range m.topology.Nodes {
		contacts[node.ID] = m.addressOf(node.ID)
	}
	contacts[m.Node.ID] = m.Node.Address
	return contacts
}

// LookFor tries another address for a member that is not heard. One that is in the topology is no news.
func (m *Machine) LookFor(id NodeID, address string) {
	if node := m.topology.Node(id); node != nil && node.Address != address && m.live(id) == nil {
		m.peer(id).address = address
	}
}

// Votes reports whether Raft counts on a node, as it does for a moment after that has been removed.
func (m *Machine) Votes(id NodeID) bool { return m.isVoter(id) }
