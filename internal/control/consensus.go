package control

import (
	"encoding/json"
	"errors"
	"io"
	"log"
	"slices"
	"time"

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"
)

const (
	// Raft draws an election time-out between this and twice this.
	electionTicks  = 13
	heartbeatTicks = 3

	entriesPerSnapshot = 128
	maxMessageBytes    = 1 << 20
)

// Save is a change to what a node keeps on disk, to be made all at once. Given to Start, it is all of that.
type Save struct {
	// Snapshot, if set, takes the place of the entries up to its index; with Reset, of all entries.
	Snapshot *raftpb.Snapshot
	Reset    bool
	// Entries take the place of those from their first index on.
	Entries []*raftpb.Entry
	State   *raftpb.HardState
	// NewID, if set, is the node's from now on.
	NewID NodeID
}

// IsEmpty reports that the disk need not be touched.
func (s *Save) IsEmpty() bool { return s.Snapshot == nil && len(s.Entries) == 0 && s.State == nil }

// consensus is the Machine's use of Raft. An entry is applied only once the disk
// says that it is committed, so that a restarted node knows every epoch that it acted on.
type consensus struct {
	raft          *raft.RawNode
	storage       *raft.MemoryStorage
	config        *raftpb.ConfState
	applied       uint64
	snapshotIndex uint64 // which the storage would tell only with a copy of the snapshot
	// isLayoutPending says that a change of the layout has been taken in since an entry was last applied.
	isLayoutPending bool

	saving   func() error     // what follows the Save that is under way
	newStart *raftpb.Snapshot // of a group that the node is about to found or join
	newID    NodeID           // that goes with it, if any
	compact  *raftpb.Snapshot // that the disk has yet to be given
}

// TakeSave returns what must be saved next, if anything. Saved must follow before there is more.
// Meanwhile the Machine goes on, so that no beat waits for the disk.
func (m *Machine) TakeSave() *Save {
	switch {
	case m.saving != nil:
		return nil
	case m.newStart != nil:
		at := m.newStart.GetMetadata()
		save := &Save{Snapshot: m.newStart, Reset: true, State: &raftpb.HardState{Term: new(at.GetTerm()), Commit: new(at.GetIndex())}, NewID: m.newID}
		m.saving = func() error {
			if m.newStart, m.compact, m.newID = nil, nil, 0; save.NewID != 0 {
				m.Identity.Node, m.Node.ID = save.NewID, save.NewID
			}
			clear(m.peers)
			return m.restore(*save)
		}
		return save
	case m.raft == nil || !m.raft.HasReady():
		return nil
	}
	ready := m.raft.Ready()
	save := &Save{Snapshot: m.compact, Entries: ready.Entries}
	if m.compact = nil; !raft.IsEmptySnap(ready.Snapshot) {
		save.Snapshot, save.Reset = ready.Snapshot, true
	}
	if !raft.IsEmptyHardState(ready.HardState) {
		save.State = ready.HardState
	}
	m.saving = func() error { return m.finish(ready, save) }
	return save
}

// Saved follows once a Save is durable. After an error the Machine must not be used.
func (m *Machine) Saved(now time.Duration) error {
	m.advance(now)
	finish := m.saving
	m.saving = nil
	return finish()
}

func (m *Machine) restore(saved Save) (err error) {
	if saved.Snapshot == nil {
		return nil
	}
	m.storage, saved.Reset = raft.NewMemoryStorage(), true
	if err := m.store(&saved); err != nil {
		return err
	}
	m.raft, err = raft.NewRawNode(&raft.Config{
		ID: uint64(m.Node.ID), ElectionTick: electionTicks, HeartbeatTick: heartbeatTicks, Storage: m.storage, Applied: m.applied,
		MaxSizePerMsg: maxMessageBytes, MaxInflightMsgs: 64, MaxUncommittedEntriesSize: 1 << 20, MaxCommittedSizePerReady: 1 << 40,
		CheckQuorum: true, PreVote: true, StepDownOnRemoval: true,
		Logger: &raft.DefaultLogger{Logger: log.New(io.Discard, "", 0)},
	})
	if err == nil && m.raft.HasReady() { // the entries that were committed before
		err = m.finish(m.raft.Ready(), new(Save))
	}
	if err == nil && slices.Equal(m.config.GetVoters(), []uint64{uint64(m.Node.ID)}) {
		err = m.raft.Campaign() // there is nobody to wait for
	}
	return err
}

func (m *Machine) store(save *Save) error {
	if save.Reset {
		topology := new(Topology)
		if err := errors.Join(json.Unmarshal(save.Snapshot.GetData(), topology), m.storage.ApplySnapshot(save.Snapshot)); err != nil {
			return err
		}
		m.applied = save.Snapshot.GetMetadata().GetIndex()
		m.snapshotIndex = m.applied
		m.configure(save.Snapshot.GetMetadata().GetConfState())
		m.adopt(topology)
	}
	if save.State != nil {
		_ = m.storage.SetHardState(save.State) // never fails
	}
	return m.storage.Append(save.Entries)
}

func (m *Machine) finish(ready raft.Ready, save *Save) error {
	if err := m.store(save); err != nil {
		return err
	}
	for _, entry := range ready.CommittedEntries {
		if err := m.apply(entry); err != nil {
			return err
		}
	}
	m.raft.Advance(ready)
	for _, message := range ready.Messages {
		m.send(NodeID(message.GetTo()), Message{Raft: encode(message)})
		if message.GetType() == raftpb.MsgSnap {
			m.raft.ReportSnapshot(message.GetTo(), raft.SnapshotFinish) // if it is lost, the next probe sends another
		}
	}
	if len(ready.CommittedEntries) > 0 && m.raftLeader() == m.Node.ID {
		m.feedFollowers()
	}
	return m.takeSnapshotIfDue(ready.CommittedEntries)
}

func (m *Machine) apply(entry *raftpb.Entry) error {
	m.applied, m.isLayoutPending = entry.GetIndex(), false
	if entry.GetType() == raftpb.EntryConfChange {
		var change raftpb.ConfChange
		if err := proto.Unmarshal(entry.GetData(), &change); err != nil {
			return err
		}
		m.configure(m.raft.ApplyConfChange(&change))
	} else if len(entry.GetData()) > 0 {
		var c change
		if err := json.Unmarshal(entry.GetData(), &c); err != nil {
			return err
		}
		m.adopt(m.topology.applied(&c))
	}
	return nil
}

// configure gives a new voter the time to hear those who did not beat to it before.
func (m *Machine) configure(config *raftpb.ConfState) {
	wasVoter := m.isVoter(m.Node.ID)
	if m.config = config; !wasVoter && m.isVoter(m.Node.ID) && m.topology != nil {
		m.startedAt = m.now
	}
}

// takeSnapshotIfDue also follows each change of voters, since a node refuses a snapshot that does not name it.
// It keeps as many entries as a failover of every shard makes, or each follower that missed one of those would be sent a snapshot.
func (m *Machine) takeSnapshotIfDue(applied []*raftpb.Entry) (err error) {
	if m.applied < m.snapshotIndex+entriesPerSnapshot && !slices.ContainsFunc(applied, func(e *raftpb.Entry) bool { return e.GetType() == raftpb.EntryConfChange }) {
		return nil
	}
	m.snapshotIndex = m.applied
	if m.compact, err = m.storage.CreateSnapshot(m.applied, m.config, encodeJSON(m.topology)); err != nil {
		return err
	}
	kept := uint64(entriesPerSnapshot/2 + len(m.topology.Nodes))
	if first, _ := m.storage.FirstIndex(); m.applied >= first+kept {
		return m.storage.Compact(m.applied - kept)
	}
	return nil
}

func snapshotOf(topology *Topology, config *raftpb.ConfState, index, term uint64) *raftpb.Snapshot {
	return &raftpb.Snapshot{Data: encodeJSON(topology), Metadata: &raftpb.SnapshotMetadata{ConfState: config, Index: &index, Term: &term}}
}

// The types that are encoded here have nothing that could fail.

func encode(message proto.Message) []byte {
	encoded, _ := proto.Marshal(message)
	return encoded
}

func encodeJSON(value any) []byte {
	encoded, _ := json.Marshal(value)
	return encoded
}

func (m *Machine) step(message *Message) {
	var decoded raftpb.Message
	if proto.Unmarshal(message.Raft, &decoded) != nil || NodeID(decoded.GetTo()) != m.Node.ID {
		return
	}
	last, _ := m.storage.LastIndex() // never fails
	switch kind := decoded.GetType(); {
	case kind == raftpb.MsgProp:
		m.takeProposal(&decoded)
	case kind == raftpb.MsgHeartbeat && decoded.GetCommit() > max(last, m.raft.BasicStatus().GetCommit()): // Raft would panic
	default:
		_ = m.raft.Step(&decoded) // one from a stranger is as good as lost
	}
}

func (m *Machine) raftLeader() NodeID { return NodeID(m.raft.BasicStatus().Lead) }

// leader is zero while nothing can be decided. Raft tells that only to a voter.
func (m *Machine) leader() NodeID {
	leader := m.raftLeader()
	if m.isVoter(m.Node.ID) {
		return leader
	}
	if beat := m.heard(leader); beat != nil && beat.Leader == leader {
		return leader
	}
	return 0
}

// Deputy returns the address of a node that hears every other, unless this one does itself or there is none.
func (m *Machine) Deputy() string {
	if m.topology == nil || m.isVoter(m.Node.ID) || !m.topology.IsCluster && !m.Node.Witness {
		return ""
	}
	return m.addressOf(m.leader())
}

func (m *Machine) isVoter(id NodeID) bool { return slices.Contains(m.config.GetVoters(), uint64(id)) }
