package control

import (
	"encoding/json"
	"fmt"
	"maps"
	"time"

	"go.etcd.io/raft/v3/raftpb"
)

// propose may be called at every tick, for as long as a change is wanted. A proposal
// may be lost or take effect at any later time, so only the topology tells its fate.
func (m *Machine) propose(subject string, c change) {
	if m.isDue(subject) {
		_ = m.raft.Propose(encodeJSON(c)) // it is proposed again
	}
}

func (m *Machine) proposeShard(index int, next Shard, event Event) {
	m.propose(fmt.Sprint("shard ", index, " version ", next.Version), change{Shard: &shardChange{Index: index, Next: next}, Event: event})
}

func (m *Machine) isDue(subject string) bool {
	if at, isKnown := m.proposed[subject]; isKnown && m.now-at < retryInterval || m.leader() == 0 {
		return false
	}
	m.proposed[subject] = m.now
	return true
}

func (m *Machine) forgetOldProposals() {
	maps.DeleteFunc(m.proposed, func(_ string, at time.Duration) bool { return m.now-at >= retryInterval })
}

// takeProposal keeps out of the log what would stop every node once it was committed. Of those that race
// for a layout it lets in one, since the rest would be sent to every node only to do nothing there.
func (m *Machine) takeProposal(message *raftpb.Message) {
	var c change
	if entries := message.GetEntries(); len(entries) != 1 || entries[0].GetType() != raftpb.EntryNormal || json.Unmarshal(entries[0].GetData(), &c) != nil {
		return
	}
	if c.Layout == nil || m.raftLeader() != m.Node.ID {
		_ = m.raft.Step(message) // it is proposed again
	} else if c.Layout.Expects >= m.topology.Layout && !m.isLayoutPending {
		m.isLayoutPending = m.raft.Step(message) == nil
	}
}
