package control

// Greet has this node and a member at an address learn where the other is.
func (m *Machine) Greet(address string) {
	m.sendTo(address, Message{Hello: &Hello{Seed: address, IsCluster: m.Formation.IsCluster, HasData: true}})
}

// Contacts returns where the members are that this node hears.
func (m *Machine) Contacts() (addresses []string) {
	for _, node := range m.topology.Nodes {
		if node.ID != m.Node.ID && m.live(node.ID) != nil {
			addresses = append(addresses, m.addressOf(node.ID))
		}
	}
	return addresses
}

// Votes reports whether Raft counts on a node, as it does for a moment after that has been removed.
func (m *Machine) Votes(id NodeID) bool { return m.isVoter(id) }
