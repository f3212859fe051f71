package control

// These say of the node itself what a View would, without going through all the others.

// IsInTouch reports that the node is a member, and that its group can decide.
func (m *Machine) IsInTouch() bool {
	return m.topology != nil && m.topology.Node(m.Node.ID) != nil && m.leader() != 0
}

// IsSpare reports that the node is in a shard that is not in use.
func (m *Machine) IsSpare() bool { return m.shard() != nil && !m.topology.IsInUse(m.Node.Shard) }

// IsInSyncWithPrimary reports that the node is in its shard's in-sync set, and hears the primary serve.
func (m *Machine) IsInSyncWithPrimary() bool {
	return m.shard() != nil && m.shard().IsInSync(m.self()) && m.isServing(m.Node.Shard)
}
