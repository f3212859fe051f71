package watch

import (
	"encoding/json"
	"testing"
	"time"

	"redoubt/internal/config"
	"redoubt/internal/control"
)

// loneSentinel is its own majority, and has a primary and a replica that have just reported.
func loneSentinel(host string) (*Watcher, *set) {
	now := time.Now()
	primary := &server{address: config.Endpoint{Host: host, Port: 1}, report: report{at: now}}
	replica := &server{address: config.Endpoint{Host: "10.0.0.2", Port: 1}, report: report{at: now, isReplica: true, primary: primary.address, priority: 100}}
	s := &set{name: "m", primary: primary, replicas: []*server{replica}, options: config.WatchOptions{Quorum: 1}}
	return &Watcher{now: now, sets: map[string]*set{"m": s}, membership: membership{standing: standing{HasLeader: true}}}, s
}

func TestVerdictIsNotHeededWhileANameIsLookedUp(t *testing.T) {
	w, s := loneSentinel("pending")
	w.names.known = map[string]*resolution{"pending": {isPending: true}}
	done, _ := json.Marshal(control.Topology{
		Watches: true, Nodes: []control.Node{{ID: 1}}, Shards: []control.Shard{{}},
		Verdicts: []control.Verdict{{Name: "m", Version: 1, Stage: control.Done, Epoch: 1, From: "10.0.0.1:1", To: "10.0.0.2:1"}},
	})
	if err := json.Unmarshal(done, &w.topology); err != nil {
		t.Fatal(err)
	}
	if _, isHeeded := w.heed(s); isHeeded {
		t.Error("the primary might be failed over a second time")
	}
}

func TestStrayIsRepointedOnlyOnItsSecondReport(t *testing.T) {
	w, s := loneSentinel("10.0.0.1")
	v := s.replicas[0]
	v.isOwed, v.report.isReplica, v.straySince = true, false, w.now.Add(-time.Second)
	if !w.mayRepoint(s, v) {
		t.Error("a second primary is left alone")
	}
	if v.report.at = v.straySince; w.mayRepoint(s, v) {
		t.Error("what may be the primary under another address, before its restart, is made to follow itself")
	}
}

func TestManyFailoversArePaced(t *testing.T) {
	w, s := loneSentinel("10.0.0.1")
	s.replicas[0].isOwed = true
	if w.noteWorkload(); w.urgentInterval() != urgentProbeInterval {
		t.Errorf("one server is probed every %v", w.urgentInterval())
	}
	for i := range config.MaxWatched - 1 {
		_, other := loneSentinel("10.0.0.1")
		other.replicas[0].isOwed, other.isFailingOver = true, i < maxAttempts
		w.sets[words(i)] = other
	}
	if w.noteWorkload(); w.urgentInterval() < probeInterval {
		t.Errorf("a thousand servers are probed every %v", w.urgentInterval())
	}
	if w.considerFailover(s, control.Verdict{}); s.isFailingOver {
		t.Error("a failover too many has begun")
	}
}
