package control

import (
	"slices"
	"time"
)

// peer is what a node has heard from another.
type peer struct {
	address string
	boot    uint64 // in which it had that address
	beat    *Beat  // the latest, if any
	heardAt time.Duration
}

func (m *Machine) peer(id NodeID) *peer {
	if m.peers[id] == nil {
		m.peers[id] = new(peer)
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
func (m *Machine) isSilent(id NodeID) bool { return m.live(id) == nil && m.now-m.startedAt >= silence }

func (m *Machine) ownBeat() *Beat {
	beat := &Beat{Local: m.local, Incarnation: m.Identity.Incarnation, Boot: m.Identity.Boot, SentAt: m.now, Leaving: m.leaving}
	shard := m.shard()
	if shard == nil {
		return beat
	}
	switch beat.Epoch = shard.Epoch; {
	case m.leadership != nil:
		beat.Serves, beat.Resigns = m.Gate().LeaseUntil > m.now, m.leadership.resigns
		for _, member := range shard.InSync {
			if p := m.peers[member.Node]; member != m.self() && p != nil && m.now-p.heardAt >= silence/2 {
				beat.Unheard = append(beat.Unheard, member.Node)
			}
		}
	case shard.Primary.Node == m.Node.ID:
		beat.Resigns = restarted
	default:
		primary := m.live(shard.Primary.Node)
		beat.Echo = m.echo
		beat.Suspects = m.isSilent(shard.Primary.Node) || primary != nil && primary.Epoch == shard.Epoch && primary.Resigns != ""
	}
	return beat
}

// beat reaches the voters and the other copies of the shard; a voter's reaches everyone.
func (m *Machine) beat() {
	m.beatAt = m.now
	beat := m.ownBeat()
	for _, node := range m.topology.Nodes {
		if node.ID != m.Node.ID && (m.isVoter(node.ID) || m.isVoter(m.Node.ID) || node.Shard == m.Node.Shard) {
			m.send(node.ID, Message{Beat: beat})
		}
	}
}

func (m *Machine) hear(from Node, beat *Beat) {
	p := m.peer(from.ID)
	if last := p.beat; last != nil && (beat.Boot < last.Boot || beat.Boot == last.Boot && beat.SentAt < last.SentAt) {
		return
	}
	p.beat, p.heardAt = beat, m.now
	if m.topology.Node(from.ID) == nil {
		if refusal := m.considerJoining(from, nil); refusal != "" {
			m.send(from.ID, Message{Answer: &Answer{Refusal: refusal}})
		}
		return
	}
	switch shard := m.shard(); {
	case shard == nil || from.Witness || from.Shard != m.Node.Shard || beat.Epoch != shard.Epoch:
	case m.leadership != nil:
		m.takeEcho(Member{from.ID, beat.Incarnation}, beat.Echo)
		if beat.Echo == 0 { // it has just taken up the epoch, and the lease need not wait for the next beat
			m.send(from.ID, Message{Beat: m.ownBeat()})
		}
	case slices.Contains(beat.Unheard, m.Node.ID): // an echo would only put off the time when this node may serve
	case from.ID == shard.Primary.Node && beat.Resigns != restarted && beat.SentAt > m.echo:
		m.echo, m.echoedAt = beat.SentAt, m.now
		m.send(from.ID, Message{Beat: m.ownBeat()})
	}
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
