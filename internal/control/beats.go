package control

import (
	"hash/crc32"
	"slices"
)

func (m *Machine) ownBeat() *Beat {
	beat := &Beat{Local: m.local, Incarnation: m.self().Incarnation, Boot: m.Identity.Boot, SentAt: m.now, Leaving: m.leaving}
	status := m.raft.BasicStatus()
	beat.Leader, beat.Term, beat.Applied = NodeID(status.Lead), status.GetTerm(), m.applied
	beat.Sum = m.hearsay.Sum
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

func (m *Machine) sendBeat(to NodeID, beat *Beat) {
	if last := m.heard(to); beat.Leader == m.Node.ID && last != nil && last.Sum != beat.Sum {
		beat = new(*beat)
		beat.Hearsay = m.hearsay
	}
	m.send(to, Message{Beat: beat})
}

// gist is the part of a beat that a decision may be waiting for.
type gist struct {
	epoch                       uint64
	leader                      NodeID
	resigns                     string
	suspects, serves, couldLead bool
}

// beat reaches the other copies of the shard, and from a voter the other voters. Between a voter and
// the rest it goes less often unless there is news. Nobody else hears it, so traffic grows only as the nodes do.
func (m *Machine) beat() {
	if m.raftLeader() == m.Node.ID && len(m.topology.Nodes) > len(m.config.GetVoters()) {
		m.hearsay = m.gatherHearsay()
	}
	beat, isVoter := m.ownBeat(), m.isVoter(m.Node.ID)
	gist := gist{beat.Epoch, beat.Leader, beat.Resigns, beat.Suspects, beat.Serves, beat.couldLead()}
	goesFar := m.now-m.farBeatAt >= farBeatInterval || gist != m.gist
	if m.beatAt, m.gist = m.now, gist; goesFar {
		m.farBeatAt = m.now
	}
	send := func(to NodeID) {
		if to != m.Node.ID {
			m.sendBeat(to, beat)
		}
	}
	for _, id := range m.config.GetVoters() {
		if isVoter || goesFar || m.isMate(NodeID(id)) {
			send(NodeID(id))
		}
	}
	others := m.topology.CopiesOf(m.Node.Shard)
	if isVoter && goesFar {
		others = m.topology.Nodes
	}
	for i := range others {
		if id := others[i].ID; !m.isVoter(id) && (m.isMate(id) || isVoter && goesFar) {
			send(id)
		}
	}
}

// isMate reports that a node and this one are copies of one shard.
func (m *Machine) isMate(id NodeID) bool {
	node := m.topology.Node(id)
	return node != nil && node.Shard == m.Node.Shard && !node.Witness && !m.Node.Witness
}

func (m *Machine) gatherHearsay() (hearsay Hearsay) {
	const most = 256
	for i := range m.topology.Nodes {
		if id := m.topology.Nodes[i].ID; m.isSilent(id) && len(hearsay.Silent) < most {
			hearsay.Silent = append(hearsay.Silent, id)
		}
	}
	for index := range m.topology.Shards {
		if len(m.topology.CopiesOf(index)) > 0 && !m.isServing(index) && len(hearsay.Down) < most {
			hearsay.Down = append(hearsay.Down, index)
		}
	}
	if !hearsay.isEmpty() {
		hearsay.Sum = crc32.ChecksumIEEE(encodeJSON(hearsay)) | 1
	}
	return hearsay
}

func (h *Hearsay) isEmpty() bool { return len(h.Silent)+len(h.Down) == 0 }

func (m *Machine) hear(from Node, beat *Beat) {
	p, wasSilent := m.peer(from.ID), m.heard(from.ID) == nil
	if last := p.beat; last != nil && (beat.Boot < last.Boot || beat.Boot == last.Boot && beat.SentAt < last.SentAt) {
		return
	}
	if p.beat, p.heardAt = beat, m.now; beat.Leader == from.ID && from.ID == m.raftLeader() && (beat.Sum == 0 || !beat.isEmpty()) {
		m.hearsay = beat.Hearsay
	}
	if beat.Leader == from.ID && beat.Applied > m.applied && !m.isVoter(from.ID) && !m.isMate(from.ID) {
		m.sendBeat(from.ID, m.ownBeat()) // it has become a voter in this node's absence, and feeds only those that it hears
	}
	if m.refeed(from.ID, p, wasSilent); m.topology.Node(from.ID) == nil {
		if refusal := m.considerJoining(from, &Hello{Brings: Belongings{Incarnation: beat.Incarnation}}); refusal != "" {
			m.send(from.ID, Message{Answer: &Answer{Refusal: refusal}})
		}
		return
	}
	switch shard := m.shard(); {
	case shard == nil || !m.isMate(from.ID) || beat.Epoch != shard.Epoch:
	case m.leadership != nil:
		m.takeEcho(Member{from.ID, beat.Incarnation}, beat.Echo)
		if beat.Echo == 0 { // it has just taken up the epoch, and the lease need not wait for the next beat
			m.sendBeat(from.ID, m.ownBeat())
		}
	case slices.Contains(beat.Unheard, m.Node.ID): // an echo would only put off the time when this node may serve
	case from.ID == shard.Primary.Node && beat.Resigns != restarted && beat.SentAt > m.echo:
		m.echo, m.echoedAt = beat.SentAt, m.now
		m.sendBeat(from.ID, m.ownBeat())
	}
}
