package control

import (
	"time"

	"go.etcd.io/raft/v3/raftpb"
)

// Only the voters are members of Raft. As learners the others would each cost the leader
// heartbeats, and each keep track of all the rest. Instead the leader hands them entries
// once those are committed, in the messages that it would send a learner, and their beats say how far they are.

const snapshotInterval = time.Second

// feedFollowers follows the leader's applying of entries.
func (m *Machine) feedFollowers() {
	for _, node := range m.topology.Nodes {
		if p := m.peers[node.ID]; p != nil && m.live(node.ID) != nil && !m.isVoter(node.ID) {
			m.feed(node.ID, p, max(p.fed, p.beat.Applied))
		}
	}
}

// refeed follows a beat, which may show that something has been lost. Any node feeds
// one that is stuck without the leader, since the two may not know where the other is.
func (m *Machine) refeed(id NodeID, p *peer, wasSilent bool) {
	if wasSilent || p.beat.Applied != p.applied || p.beat.Applied >= m.applied {
		p.applied, p.stuckSince = p.beat.Applied, m.now
	}
	if m.isVoter(id) || m.now-p.refedAt < beatInterval {
		return
	}
	leader := m.leader()
	isStray := leader != 0 && p.beat.Leader != leader
	if leader == m.Node.ID && (isStray || p.applied < m.applied) || isStray && m.now-p.stuckSince >= snapshotInterval {
		p.refedAt = m.now
		m.feed(id, p, p.applied)
	}
}

// feed speaks in the follower's term if that is higher, since nobody would hear its protest. What is committed holds in any.
func (m *Machine) feed(id NodeID, p *peer, after uint64) {
	after = min(after, m.applied)
	message := &raftpb.Message{From: new(uint64(m.raftLeader())), To: new(uint64(id)), Term: new(max(m.raft.BasicStatus().GetTerm(), p.beat.Term))}
	if term, err := m.storage.Term(after); err == nil {
		message.Type, message.Index, message.LogTerm, message.Commit = new(raftpb.MsgApp), &after, &term, new(m.applied)
		if after < m.applied {
			message.Entries, _ = m.storage.Entries(after+1, m.applied+1, maxMessageBytes) // it has them, as it has the one before
		}
		p.fed = after + uint64(len(message.GetEntries()))
	} else if p.snapshotAt == 0 || m.now-p.snapshotAt >= snapshotInterval {
		message.Type, message.Snapshot = new(raftpb.MsgSnap), m.snapshot()
		message.Snapshot.Metadata.ConfState.Learners = []uint64{uint64(id)} // or Raft would refuse it
		p.fed, p.snapshotAt = m.applied, m.now
	} else {
		return
	}
	m.send(id, Message{Raft: encode(message)})
}

// snapshot is of all that has been applied.
func (m *Machine) snapshot() *raftpb.Snapshot {
	term, _ := m.storage.Term(m.applied) // it has that much
	return snapshotOf(m.topology, &raftpb.ConfState{Voters: m.config.GetVoters()}, m.applied, term)
}
