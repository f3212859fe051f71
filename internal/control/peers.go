package control

import (
	"slices"
	"time"
)

// peer is what a node has heard from another.
type peer struct {
	address string
	boot    uint64        // in which it had that address
	beat    *Beat         // the latest, if any
	heardAt time.Duration // or when it was first listened for

	// Of a node that is not a voter:
	fed, applied        uint64
	stuckSince          time.Duration // since when it has been heard to lack entries, and to get none
	refedAt, snapshotAt time.Duration
}

func (m *Machine) peer(id NodeID) *peer {
	if m.peers[id] == nil {
		m.peers[id] = &peer{heardAt: m.now}
	}
	return m.peers[id]
}

// locate does not let a late message put a node back where it was.
func (m *Machine) locate(message *Message) {
	if p := m.peer(message.From.ID); message.Boot >= p.boot {
		p.address, p.boot = message.From.Address, message.Boot
	}
}

// excuse moves on every time from which another's silence is measured. It leaves leases alone.
func (m *Machine) excuse(stall time.Duration) {
	m.startedAt += stall
	m.epochSeenAt += stall
	for _, p := range m.peers {
		p.heardAt += stall
	}
	if l := m.leadership; l != nil {
		for _, c := range l.copies {
			c.keptUpAt += stall
			c.echoedAt += stall
		}
	}
}

// live returns a node's latest beat, or nil if it is silent.
func (m *Machine) live(id NodeID) *Beat {
	if id == m.Node.ID {
		return m.ownBeat()
	}
	return m.heard(id)
}

// heard is live for another node.
func (m *Machine) heard(id NodeID) *Beat {
	if p := m.peers[id]; p != nil && p.beat != nil && m.now-p.heardAt < silence {
		return p.beat
	}
	return nil
}

// liveMember is live for a node that must also be in the group, with the same incarnation.
func (m *Machine) liveMember(member Member) *Beat {
	if beat := m.live(member.Node); beat != nil && beat.Incarnation == member.Incarnation && m.topology.Node(member.Node) != nil {
		return beat
	}
	return nil
}

// isSilent is false for a node that has not yet had the time to be heard.
func (m *Machine) isSilent(id NodeID) bool {
	if !m.isInEarshot(id) {
		return slices.Contains(m.hearsay.Silent, id)
	}
	return id != m.Node.ID && m.now-max(m.startedAt, m.peer(id).heardAt) >= silence
}

// isLost reports a silence so long that the node is not counted on to return.
func (m *Machine) isLost(id NodeID) bool {
	return m.ReplaceAfter > 0 && m.isSilent(id) && m.now-max(m.startedAt, m.peer(id).heardAt) >= m.ReplaceAfter
}

// isInEarshot reports whether a node beats to this one.
func (m *Machine) isInEarshot(id NodeID) bool {
	return m.isVoter(m.Node.ID) || m.isVoter(id) || m.isMate(id) || id == m.Node.ID || m.topology.Node(id) == nil
}

func (m *Machine) isServing(index int) bool {
	shard := &m.topology.Shards[index]
	if !m.isInEarshot(shard.Primary.Node) {
		return !slices.Contains(m.hearsay.Down, index)
	}
	beat := m.liveMember(shard.Primary)
	return beat != nil && beat.Epoch == shard.Epoch && beat.Serves
}

// countLiveVoters counts those that this node hears.
func (m *Machine) countLiveVoters(except NodeID) (live, all int) {
	voters := slices.DeleteFunc(slices.Clone(m.config.GetVoters()), func(id uint64) bool { return NodeID(id) == except })
	for _, id := range voters {
		if m.live(NodeID(id)) != nil {
			live++
		}
	}
	return live, len(voters)
}
