package alert

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"redoubt/internal/control"
)

const (
	testPatience = 15 * time.Second
	silentOne    = "1 is silent. Start it again"
)

// world is three voters and a node that does not vote, and the people whom they tell.
type world struct {
	t  *testing.T
	mu sync.Mutex

	heralds  [4]*Herald
	events   []control.Event
	problems []string
	isCutOff [4]bool
	fault    func(ctx context.Context, node int) error

	messages int
	heard    []string
}

type member struct {
	*world
	index int
}

func (m member) View() control.View {
	m.mu.Lock()
	defer m.mu.Unlock()
	v := control.View{Self: control.NodeID(m.index + 1), Leader: 1, Events: m.events, Problems: m.problems}
	if m.isCutOff[m.index] {
		v.Leader, v.Problems = 0, []string{fmt.Sprint("Nothing can be decided: it is ", time.Now())}
	}
	for i := range m.heralds {
		v.Nodes = append(v.Nodes, control.NodeView{Node: control.Node{ID: control.NodeID(i + 1), Address: strconv.Itoa(i)}, IsVoter: i < 3, IsLive: true})
	}
	return v
}

func (m member) Call(_ context.Context, address string, _ ...string) (string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	other, _ := strconv.Atoi(address)
	if m.heralds[other] == nil || m.isCutOff[other] || m.isCutOff[m.index] {
		return "", errors.New("no answer")
	}
	return string(m.heralds[other].Sent()), nil
}

func (m member) send(ctx context.Context, sent *message) error {
	if time.Sleep(time.Second); m.fault != nil {
		if err := m.fault(ctx, m.index); err != nil {
			return err
		}
	}
	m.change(func() {
		m.messages++
		for _, i := range sent.Items {
			m.heard = append(m.heard, i.Kind+": "+headingOf(i.Text))
		}
	})
	return nil
}

func inWorld(t *testing.T, fault func(context.Context, int) error, play func(*world)) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{t: t, fault: fault}
		for i := range w.heralds {
			w.start(i)
			defer w.stop(i)
		}
		play(w)
	})
}

func (w *world) change(do func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	do()
}

func (w *world) start(index int) {
	m := member{w, index}
	h := startHerald(m, "g", testPatience, map[string]sender{"webhook": m.send}, discard)
	w.change(func() { w.heralds[index] = h })
}

func (w *world) stop(index int) {
	var h *Herald
	if w.change(func() { h, w.heralds[index] = w.heralds[index], nil }); h != nil {
		h.Stop()
	}
}

func (w *world) happen(kind, text string) {
	w.change(func() {
		w.events = append(slices.Clone(w.events), control.Event{At: time.Now(), Kind: kind, Text: text})
	})
}

func (w *world) suffer(span time.Duration, problems ...string) {
	w.change(func() { w.problems = problems })
	time.Sleep(span)
}

// expect waits, and checks all that has been heard since it was last called.
func (w *world) expect(span time.Duration, want ...string) {
	w.t.Helper()
	time.Sleep(span)
	w.change(func() {
		if !slices.Equal(w.heard, want) {
			w.t.Errorf("people have heard %q, not %q", w.heard, want)
		}
		w.heard = nil
	})
}

func TestAnEventIsToldOnceAndNotAgainAfterRestarts(t *testing.T) {
	inWorld(t, nil, func(w *world) {
		w.stop(0)
		w.happen("out-of-sync", "0 is no longer waited for")
		w.happen("failover", "1 is the primary")
		w.expect(10*time.Second, "failover: 1 is the primary")
		for i := range w.heralds {
			w.stop(i)
		}
		for i := range w.heralds {
			w.start(i)
		}
		w.expect(time.Minute)
	})
}

func TestOthersCoverForANodeThatHangsOrDiesWhileItSends(t *testing.T) {
	for _, dies := range []bool{false, true} {
		var unlucky atomic.Int64
		unlucky.Store(-1)
		inWorld(t, func(ctx context.Context, node int) error {
			if unlucky.CompareAndSwap(-1, int64(node)); unlucky.Load() == int64(node) {
				<-ctx.Done()
			}
			return ctx.Err()
		}, func(w *world) {
			w.happen("alert", "writes may be lost")
			if time.Sleep(10 * time.Second); dies {
				began := time.Now()
				if w.stop(int(unlucky.Load())); time.Since(began) > 0 {
					t.Error("Stop waits for a delivery that hangs")
				}
			}
			w.expect(time.Minute, "alert: writes may be lost")
		})
	}
}

func TestDeliveryBacksOffUntilItSucceeds(t *testing.T) {
	var tries []time.Time
	inWorld(t, func(context.Context, int) error {
		if tries = append(tries, time.Now()); len(tries) < 10 {
			return errors.New("refused")
		}
		return nil
	}, func(w *world) {
		w.stop(1)
		w.stop(2)
		w.happen("failover", "0 is the primary")
		w.expect(25*time.Minute, "failover: 0 is the primary")
	})
	for i, want := range []time.Duration{5, 10, 20, 40, 80, 160, 300, 300, 300} {
		if gap := tries[i+1].Sub(tries[i]) / time.Second; gap < want || gap > want+2 {
			t.Errorf("retry %d comes after %d s", i+1, gap)
		}
	}
}

func TestAProblemAndItsEndAreEachToldOnce(t *testing.T) {
	inWorld(t, nil, func(w *world) {
		for range 2 {
			w.suffer(10*time.Second, silentOne, "This node cannot talk to 1: refused")
			w.expect(0)
			w.expect(20*time.Second, "problem: 1 is silent")
			for i := range w.heralds {
				w.stop(i)
				w.start(i)
				w.expect(time.Minute)
			}
			w.suffer(10 * time.Second)
			w.expect(0)
			w.expect(time.Minute, "resolved: 1 is silent")
		}
	})
}

func TestANodeWithoutAMajoritySaysSo(t *testing.T) {
	for _, index := range []int{0, 3} {
		inWorld(t, nil, func(w *world) {
			w.suffer(time.Minute, silentOne)
			w.change(func() { w.isCutOff[index] = true })
			w.expect(time.Minute, "problem: 1 is silent", "problem: Nothing can be decided")
			w.change(func() { w.isCutOff[index] = false })
			w.expect(time.Minute, "resolved: Nothing can be decided")
		})
	}
}

func TestARollingRestartIsOneMessage(t *testing.T) {
	inWorld(t, nil, func(w *world) {
		for i := range 2 {
			w.happen("handover", fmt.Sprint(i, " has handed over to ", i+1))
			w.stop(i)
			w.suffer(5*time.Second, fmt.Sprint(i, " is silent"))
			w.start(i)
			w.happen("in-sync", fmt.Sprint(i, " is in sync"))
			w.suffer(5 * time.Second)
		}
		if w.expect(time.Minute, "change: 0 has handed over to 1", "change: 1 has handed over to 2"); w.messages != 1 {
			t.Errorf("there are %d messages", w.messages)
		}
	})
}

func TestFlappingMakesNoStorm(t *testing.T) {
	inWorld(t, nil, func(w *world) {
		for range 15 {
			w.suffer(20*time.Second, silentOne)
			w.suffer(40 * time.Second)
		}
		problem, end := "problem: 1 is silent", "resolved: 1 is silent"
		w.expect(5*time.Minute, problem, end, problem, end, problem, end)
	})
	inWorld(t, nil, func(w *world) {
		var want []string
		for i := range 40 {
			w.happen("failover", strconv.Itoa(i))
			want = append(want, fmt.Sprint("failover: ", i))
			time.Sleep(time.Second)
		}
		if w.expect(time.Minute, want...); w.messages > 14 {
			t.Errorf("there are %d messages", w.messages)
		}
	})
}
