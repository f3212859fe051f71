package control

import "slices"

// DownAfter is how long a node is silent before it is no longer live.
const DownAfter = silence

// HasLostPrimary reports that a majority is in reach, and that neither this node nor any in-sync copy hears a shard's primary.
func (m *Machine) HasLostPrimary(index int) bool {
	if m.topology == nil {
		return false
	}
	shard := &m.topology.Shards[index]
	live, _ := m.countLiveVoters(0)
	return m.isSilent(shard.Primary.Node) && 2*live > len(m.config.GetVoters()) && !slices.ContainsFunc(shard.InSync, func(member Member) bool {
		beat := m.liveMember(member)
		return beat != nil && beat.Epoch == shard.Epoch && !beat.Suspects
	})
}
