// The simulation runs real Machines on one goroutine, in simulated time. The disks, the
// network, the log and the clients around them are models, which do what Duty asks and no more.
package control_test

import (
	"container/heap"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/cryptotest"
	"time"

	"redoubt/internal/control"
)

const ms = time.Millisecond

// layout gives the replica-priority of each host, or witness.
type layout []int

const witness = -1

var (
	threeCopies    = layout{100, 100, 100}
	pairAndWitness = layout{100, 100, witness}
	fiveCopies     = layout{100, 100, 100, 100, 100}
)

// world is a group's hosts, and all that happens to them.
type world struct {
	t      *testing.T
	random *rand.Rand
	now    time.Duration // true time, which no node knows
	agenda agenda
	steps  int
	trace  []string

	hosts        []*host
	isEverysec   bool
	seedsByName  bool // peers are listed by names that follow a host from address to address
	formation    control.Formation
	replaceAfter time.Duration
	watched      []*host // have clients, and are checked against each other
	// ambush is told of each step of a move, so that faults can be aimed at it.
	ambush func(step string, source, target *host)
	network
	ledger
}

// newWorld returns hosts that have not been started.
func newWorld(t *testing.T, seed uint64, priorities layout) *world {
	cryptotest.SetGlobalRandom(t, seed) // for Raft's time-outs
	w := &world{t: t, random: rand.New(rand.NewPCG(seed, 0)), network: newNetwork(), ledger: newLedger()}
	for _, priority := range priorities {
		w.addHost(priority)
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("trace:\n%s\nreplay: go test ./internal/control -run '^%s$'%s", strings.Join(w.trace, "\n"), t.Name(), replayFlags(t, seed))
		}
	})
	return w
}

func (w *world) addHost(priority int) *host {
	name := string(rune('a' + len(w.hosts)%26))
	if len(w.hosts) >= 26 {
		name += fmt.Sprint(len(w.hosts) / 26)
	}
	h := &host{world: w, name: name, address: name + ":1", priority: priority, hasClients: true}
	w.hosts, w.watched = append(w.hosts, h), append(w.watched, h)
	return h
}

// newGroup returns a healthy group under load.
func newGroup(t *testing.T, seed uint64, priorities layout) *world {
	return newWorld(t, seed, priorities).startAll()
}

func (w *world) startAll() *world {
	for _, h := range w.hosts {
		h.start()
	}
	w.awaitHealth()
	w.run(w.between(200*ms, 400*ms))
	return w
}

type appointment struct {
	at    time.Duration
	order int
	do    func()
}

type agenda []*appointment

func (a agenda) Len() int      { return len(a) }
func (a agenda) Swap(i, j int) { a[i], a[j] = a[j], a[i] }
func (a *agenda) Push(x any)   { *a = append(*a, x.(*appointment)) }

func (a agenda) Less(i, j int) bool {
	return a[i].at < a[j].at || a[i].at == a[j].at && a[i].order < a[j].order
}

func (a *agenda) Pop() any {
	last := (*a)[len(*a)-1]
	*a = (*a)[:len(*a)-1]
	return last
}

func (w *world) after(delay time.Duration, do func()) {
	w.steps++
	heap.Push(&w.agenda, &appointment{w.now + delay, w.steps, do})
}

func (w *world) run(duration time.Duration) {
	end := w.now + duration
	for len(w.agenda) > 0 && w.agenda[0].at <= end {
		next := heap.Pop(&w.agenda).(*appointment)
		w.now = next.at
		next.do()
	}
	w.now = end
}

// await runs until nothing is lacking, and returns how long that took.
func (w *world) await(limit time.Duration, lacking func() string) time.Duration {
	w.t.Helper()
	start := w.now
	for lacking() != "" {
		if w.now-start > limit {
			w.noteViews()
			w.t.Fatalf("after %v, %s", limit, lacking())
		}
		w.run(min(ms+(w.now-start)/100, 50*ms))
	}
	return w.now - start
}

func (w *world) between(low, high time.Duration) time.Duration {
	return low + time.Duration(w.random.Int64N(int64(high-low)+1))
}

func (w *world) oneIn(n int) bool { return w.random.IntN(n) == 0 }

func (w *world) anyHost() *host { return w.hosts[w.random.IntN(len(w.hosts))] }

// hostOf returns nil for a node whose disk has been wiped.
func (w *world) hostOf(id control.NodeID) *host {
	for _, h := range w.hosts {
		if id != 0 && h.id() == id {
			return h
		}
	}
	return nil
}

func (w *world) note(format string, args ...any) {
	w.trace = append(w.trace, fmt.Sprintf("%8.3f  ", w.now.Seconds())+fmt.Sprintf(format, args...))
}

func (w *world) noteViews() {
	for _, h := range w.hosts {
		if h.process == nil || !h.hasClients {
			continue
		}
		view := h.machine.View()
		w.note("%s is %v in group %q, under Raft's leader %v, with %d records: %q", h, view.Self, view.Group, view.Leader, len(h.log), view.Problems)
		for _, n := range view.Nodes {
			w.note("    %v at %s: shard %d, voter %t, live %t, in sync %t", n.ID, n.Address, n.Shard, n.IsVoter, n.IsLive, n.IsInSync)
		}
	}
}
