package control_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"redoubt/internal/control"
)

var usualLayouts = []struct {
	name string
	layout
}{{"three", threeCopies}, {"pair", pairAndWitness}, {"five", fiveCopies}}

func forLayouts(t *testing.T, test func(t *testing.T, priorities layout)) {
	for _, l := range usualLayouts {
		t.Run(l.name, func(t *testing.T) { test(t, l.layout) })
	}
}

func (w *world) primary() *host { return w.hostOf(w.shard.Primary.Node) }

// replica returns a copy other than the primary.
func (w *world) replica() *host {
	others := w.primary().others()
	return others[slices.IndexFunc(others, func(h *host) bool { return h.priority != witness })]
}

// arrangeRaft holds elections until the primary is Raft's leader, or is not.
func (w *world) arrangeRaft(primaryLeads bool) {
	for range 100 {
		leader := w.hostOf(w.primary().machine.View().Leader)
		if leader != nil && (leader == w.primary()) == primaryLeads {
			return
		}
		if leader != nil {
			w.after(600*ms, w.loseRaft(leader))
		}
		w.run(w.between(800*ms, 900*ms))
	}
	w.t.Fatal("Raft keeps its leader")
}

// awaitWrite waits for a write to be acknowledged in an epoch, or a later one.
func (w *world) awaitWrite(epoch uint64, limit time.Duration) time.Duration {
	w.t.Helper()
	w.servedEpoch = 0
	return w.await(limit, func() string {
		if w.servedEpoch < epoch {
			return fmt.Sprint("no write is acknowledged in epoch ", epoch)
		}
		return ""
	})
}

// expectNoFailover lets time pass, after which the same primary must be taking writes.
func (w *world) expectNoFailover(duration time.Duration) {
	w.t.Helper()
	epoch := w.shard.Epoch
	w.run(duration)
	if w.awaitWrite(epoch, 200*ms); w.shard.Epoch != epoch {
		w.t.Fatalf("the epoch has gone from %d to %d", epoch, w.shard.Epoch)
	}
}

func logSpread(t *testing.T, times []time.Duration) {
	if slices.Sort(times); len(times) > 0 {
		t.Logf("%d runs: least %v, median %v, most %v", len(times), times[0].Round(ms), times[len(times)/2].Round(ms), times[len(times)-1].Round(ms))
	}
}

var outages = []struct {
	name  string
	cause func(*host)
}{
	{"killed", (*host).kill},
	{"restarted", func(h *host) { h.cutPower(); h.start() }},
	{"wiped", func(h *host) { h.wipe(); h.start() }},
	{"paused", func(h *host) { h.pause() }},
	{"cut_off", func(h *host) { h.separate(h, h.others()...) }},
	{"mute", func(h *host) { h.cut(h, h.others()...) }},
	{"deaf", func(h *host) { h.deafen(h, h.others()...) }},
	{"disk_full", func(h *host) { h.fillDisk() }},
}

func TestASuccessorServesWithinASecond(t *testing.T) {
	for _, outage := range outages {
		for _, leadsRaft := range []bool{false, true} {
			t.Run(fmt.Sprint(outage.name, ",leads_raft=", leadsRaft), func(t *testing.T) {
				var times []time.Duration
				forSeeds(t, 6, func(t *testing.T, seed uint64) {
					w := newGroup(t, seed, usualLayouts[seed%3].layout)
					w.arrangeRaft(leadsRaft)
					outage.cause(w.primary())
					times = append(times, w.awaitWrite(w.shard.Epoch+1, time.Second))
				})
				logSpread(t, times)
			})
		}
	}
}

func TestNoFailoverWithoutAFault(t *testing.T) {
	forLayouts(t, func(t *testing.T, priorities layout) {
		w := newGroup(t, 1, priorities)
		w.weather = weather{lost: 0.02, repeated: 0.02, late: 0.1, lateness: 50 * ms}
		version := w.shard.Version
		if w.expectNoFailover(30 * time.Second); w.shard.Version != version {
			t.Error("a replica was dropped")
		}
	})
}

func TestNoFailoverWhenAReplicaFails(t *testing.T) {
	for _, outage := range outages {
		t.Run(outage.name, func(t *testing.T) {
			forSeeds(t, 9, func(t *testing.T, seed uint64) {
				w := newGroup(t, seed, usualLayouts[seed%3].layout)
				outage.cause(w.replica())
				w.expectNoFailover(time.Second)
				w.expectNoFailover(time.Second)
			})
		})
	}
}

func TestAHealthyShardServesWithoutAMajority(t *testing.T) {
	w := newGroup(t, 1, layout{100, 100, witness, witness, witness})
	for _, h := range w.hosts[2:] {
		h.kill()
	}
	w.expectNoFailover(5 * time.Second)
	w.expectProblem(w.primary(), "2 of 5 voters are in reach")
	w.startInAnyOrder()
	w.expectNoFailover(2 * time.Second)
}

func TestAStalledDiskIsGivenUpOn(t *testing.T) {
	forLayouts(t, func(t *testing.T, priorities layout) {
		w := newGroup(t, 1, priorities)
		mend := w.replica().stallDisk()
		w.expectNoFailover(3 * time.Second)
		mend()
		w.awaitHealth()
		w.primary().stallDisk()
		w.awaitWrite(w.shard.Epoch+1, 7*time.Second)
	})
}

func TestAPlannedFailoverTakesMilliseconds(t *testing.T) {
	var times []time.Duration
	forSeeds(t, 15, func(t *testing.T, seed uint64) {
		w := newGroup(t, seed, usualLayouts[seed%3].layout)
		heir := w.replica()
		w.command(w.anyHost(), "a planned failover", func(m *control.Machine) error { return m.HandOver(0, heir.id()) })
		times = append(times, w.await(100*ms, func() string {
			if !heir.serves() {
				return heir.name + " does not serve"
			}
			return ""
		}))
		w.awaitHealth()
	})
	logSpread(t, times)
}

func TestARollingRestartNeverWaitsForATimeOut(t *testing.T) {
	forSeeds(t, 9, func(t *testing.T, seed uint64) {
		w := newGroup(t, seed, usualLayouts[seed%3].layout)
		for _, h := range w.hosts {
			h.machine.Leave()
			h.obey()
			w.await(300*ms, func() string {
				if !h.machine.HasLeft() {
					return h.name + " has not left"
				}
				return ""
			})
			h.shutDown()
			w.run(20 * ms)
			w.awaitWrite(w.shard.Epoch, 250*ms)
			h.start()
			w.awaitHealth()
		}
	})
}

func TestThePreferredReplicaEndsUpAsPrimary(t *testing.T) {
	forSeeds(t, 10, func(t *testing.T, seed uint64) {
		w := newGroup(t, seed, layout{1, 100, 10, 0, 100})
		first, preferred := w.hosts[0], w.hosts[2]
		w.cut(first, preferred) // so the others have longer logs
		w.run(50 * ms)
		first.kill()
		if w.awaitWrite(w.shard.Epoch+1, time.Second); w.primary() != preferred {
			t.Errorf("%s is the primary", w.primary())
		}
	})
}

func TestALastingPartialPartitionSettles(t *testing.T) {
	forSeeds(t, 60, func(t *testing.T, seed uint64) {
		w := newGroup(t, seed, usualLayouts[seed%3].layout)
		h := w.anyHost()
		others := h.others()
		w.random.Shuffle(len(others), func(i, j int) { others[i], others[j] = others[j], others[i] })
		[]func(*host, ...*host) func(){w.cut, w.deafen, w.separate}[w.random.IntN(3)](h, others[:1+w.random.IntN(len(others)-1)]...)
		w.run(3 * time.Second)
		version := w.shard.Version
		if w.expectNoFailover(4 * time.Second); w.shard.Version != version {
			t.Errorf("the record has changed %d times more", w.shard.Version-version)
		}
	})
}
