package control_test

import (
	"encoding/json"
	"testing"

	"go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"

	"redoubt/internal/control"
)

// FuzzReceive gives a message to a primary, a replica and a node without a group, as if from a peer,
// and lets the group run on. It does not forge Raft's log, for which Raft trusts its peers.
func FuzzReceive(f *testing.F) {
	for _, seed := range []string{
		`{"beat": {"epoch": 1, "boot": 9, "sent_at": 9223372036854775807, "echo": 9223372036854775807, "resigns": "no"}}`,
		`{"from": {"id": "7", "address": "d:1", "shard": -1}, "beat": {"priority": -1, "unheard": ["1"]}}`,
		`{"from": {"id": "7", "address": "d:1", "shard": 3}, "hello": {"seed": "a:1", "seeds": [], "may_leave": true}}`,
		`{"from": {"id": "0"}, "group": "", "hello": {}}`,
		`{"group": "", "answer": {"seed": "a:1", "seeds": [], "refusal": "\u00e9", "local": {"digest": "x"}}}`,
		`{"answer": {"welcome": "CgJ7fQ=="}, "group": "other"}`,
		`{"hand_over": {"epoch": 1, "target": "5"}}`,
		`{"raft": "AA=="}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, encoded []byte) {
		w := newGroup(t, 1, threeCopies)
		w.mayLose, w.onlyReads = true, true
		peer, newcomer := w.hosts[1], w.hosts[2]
		message := control.Message{Group: peer.machine.Topology().Group, From: peer.machine.Node}
		if json.Unmarshal(encoded, &message) != nil {
			return
		}
		newcomer.wipe()
		newcomer.start()
		for _, h := range w.hosts {
			h.machine.Receive(h.clock(), &message)
			h.obey()
			h.machine.View()
		}
		w.run(700 * ms)
		for _, h := range w.hosts {
			h.machine.View()
		}
	})
}

func TestRaftIsSparedWhatWouldStopIt(t *testing.T) {
	proposal := func(data string) *raftpb.Message {
		return &raftpb.Message{Type: new(raftpb.MsgProp), Entries: []*raftpb.Entry{{Data: []byte(data)}}}
	}
	for _, message := range []*raftpb.Message{
		{Type: new(raftpb.MsgHeartbeat), Term: new(uint64(99)), Commit: new(uint64(1000))},
		{Type: new(raftpb.MsgProp)},
		proposal(`not JSON`),
		proposal(`{"shard": {"index": -1}}`),
		proposal(`{"join": {"id": "0", "shard": 3}}`),
	} {
		w := newGroup(t, 1, threeCopies)
		to := w.hostOf(w.primary().machine.View().Leader)
		from := to.others()[0]
		message.From, message.To = new(uint64(from.id())), new(uint64(to.id()))
		encoded, err := proto.Marshal(message)
		if err != nil {
			t.Fatal(err)
		}
		to.machine.Receive(to.clock(), &control.Message{Group: from.machine.Topology().Group, From: from.machine.Node, Raft: encoded})
		w.run(200 * ms)
		w.awaitHealth()
	}
}
