package control_test

import (
	"fmt"
	"slices"
	"testing"

	"go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"

	"redoubt/internal/control"
)

func raftPart(message *control.Message) *raftpb.Message {
	decoded := new(raftpb.Message)
	_ = proto.Unmarshal(message.Raft, decoded) // a Machine has encoded it
	return decoded
}

// countSnapshots counts those that are sent from now on.
func (w *world) countSnapshots() *int {
	count := new(int)
	w.tap = func(_, _ *host, message *control.Message) {
		if message.Raft != nil && raftPart(message).GetType() == raftpb.MsgSnap {
			*count++
		}
	}
	return count
}

// decideMany has so many entries committed.
func (w *world) decideMany(count int) {
	h := w.raftLeader()
	for i := range count {
		w.must(h, h.machine.Begin(control.Plan{ID: int64(i)}))
		w.run(15 * ms)
	}
}

func (w *world) awaitLevel(h *host) {
	w.t.Helper()
	w.until(h.name+" knows all that is decided", func() bool { return h.topology != nil && h.topology.Layout == w.decided.Layout })
}

func TestAFollowerCatchesUpByEntriesOrByOneSnapshot(t *testing.T) {
	for missed, want := range map[int]int{20: 0, 260: 1} {
		w := newClusterWorld(t, 1, shape{6, 3, 3, 1}).startAll()
		follower, snapshots := w.hostsThat(false)[0], w.countSnapshots()
		follower.kill()
		w.decideMany(missed)
		follower.start()
		w.awaitLevel(follower)
		follower.kill() // it must be able to start from what it was sent
		if w.startAll(); *snapshots != want {
			t.Errorf("%d snapshots are sent for %d entries", *snapshots, missed)
		}
	}
}

func TestAFollowerWithAHigherTermIsFedAndDeposesNobody(t *testing.T) {
	w := newCluster(t, 1, shape{6, 3, 3, 1})
	follower, leader := w.hostsThat(false)[0], w.raftLeader()
	term := leader.saved.State.GetTerm()
	follower.kill()
	follower.saved.State = proto.CloneOf(follower.saved.State)
	follower.saved.State.Term = new(term + 10)
	follower.start()
	w.decideMany(3)
	w.awaitLevel(follower)
	if w.awaitHealth(); leader.saved.State.GetTerm() != term {
		t.Errorf("the term has gone from %d to %d", term, leader.saved.State.GetTerm())
	}
}

func TestAFollowerFindsALeaderThatItDoesNotKnowForAVoter(t *testing.T) {
	for _, c := range []struct{ moves, outlivesAll bool }{{}, {moves: true}, {outlivesAll: true}} {
		t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) {
			w := newCluster(t, 1, shape{9, 3, 1, 0})
			old, absent := w.hostsThat(true), w.hostsThat(false)[0]
			absent.kill()
			for _, h := range old {
				w.replaceVoter(h)
				if !c.outlivesAll {
					h.start()
				}
				w.run(300 * ms)
			}
			for slices.Contains(old, w.raftLeader()) {
				w.after(600*ms, w.loseRaft(w.raftLeader()))
				w.run(900 * ms)
			}
			if w.decideMany(1); c.moves {
				absent.address, absent.peers = "pc0:elsewhere", []string{old[0].address}
			}
			absent.start()
			w.awaitLevel(absent)
			w.startAll()
		})
	}
}

func TestAFollowerHasHearsayOfOtherShards(t *testing.T) {
	w := newClusterWorld(t, 1, shape{6, 3, 6, 0}).startAll()
	followers := w.hostsThat(false)
	asked, lost := followers[0], followers[1]
	lost.kill()
	w.run(700 * ms)
	view := asked.machine.View()
	if node := view.Node(lost.id()); node.IsHeard || node.IsLive || view.Shards[node.Shard].IsServing {
		t.Errorf("%s sees %+v, in %+v", asked, node, view.Shards[node.Shard])
	}
	if node := view.Node(followers[2].id()); node.IsHeard || !node.IsLive || !view.Shards[node.Shard].IsServing {
		t.Errorf("%s sees %+v, in %+v", asked, node, view.Shards[node.Shard])
	}
	w.startAll() // after which no node may speak of a silence
}
