package control_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"

	"redoubt/internal/control"
)

// FuzzReceive gives a message to each node of a group or a cluster, one of which has yet to join, as if from a peer,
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
		f.Add([]byte(seed), false)
	}
	for _, seed := range []string{
		`{"beat": {"epoch": 2, "boot": 9, "applied": 18446744073709551615, "term": 18446744073709551615, "silent": ["0"], "down": [-1, 99]}}`,
		`{"beat": {"boot": 9, "applied": 0, "layout": 99, "leader": "7"}}`,
		`{"from": {"id": "7", "address": "d:1", "shard": 99, "reassignments": 5}, "beat": {"leader": "7", "incarnation": 1}}`,
		`{"from": {"id": "7", "address": "d:1"}, "group": "x", "hello": {"cluster": true, "meets": true, "brings": {"slots": "0-5,16383", "has_keys": true}}}`,
		`{"from": {"id": "7", "address": "pc0:a"}, "group": "x", "hello": {"cluster": true, "meets": true, "brings": {"last_epoch": 1000000}}}`,
		`{"from": {"id": "7", "address": "d", "witness": true}, "group": "", "hello": {"seeds": ["d"], "brings": {"slots": "7"}}}`,
		`{"group": "", "answer": {"seed": "pc0:a", "seeds": ["pc0:a"], "formation": {"cluster": true, "shards": 0, "replicas": -1}}}`,
	} {
		f.Add([]byte(seed), true)
	}
	f.Fuzz(func(t *testing.T, encoded []byte, isCluster bool) {
		w := newWorld(t, 1, threeCopies)
		if isCluster {
			w = newClusterWorld(t, 1, shape{5, 3, 2, 1})
		}
		w.startAll()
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
		proposal(`{"end": {"id": 7, "commits": true}}`),
		proposal(`{"layout": {"expects": LAYOUT}}`),
		proposal(`{"layout": {"expects": LAYOUT, "assign": {"to": 9, "slots": "1"}}}`),
		proposal(`{"layout": {"expects": LAYOUT, "open": {"slot": 16384, "to": 0}}}`),
		proposal(`{"layout": {"expects": LAYOUT, "reassign": {"node": "7", "to": -2}}}`),
		proposal(`{"layout": {"expects": LAYOUT, "plan": {"transfers": [{"to": -1, "slots": "1"}]}}}`),
		proposal(`{"layout": {"expects": LAYOUT, "start": {"from": 0, "to": 9}}}`),
	} {
		w := newClusterWorld(t, 1, shape{4, 4, 2, 1}).startAll()
		to := w.raftLeader()
		from := slices.DeleteFunc(w.hostsThat(true), func(h *host) bool { return h == to })[0]
		for _, entry := range message.GetEntries() {
			entry.Data = bytes.ReplaceAll(entry.GetData(), []byte("LAYOUT"), fmt.Append(nil, w.decided.Layout))
		}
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
