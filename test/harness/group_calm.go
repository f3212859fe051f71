package harness

import (
	"fmt"
	"strings"
	"testing"
)

// A crowded machine stalls, and a group rightly fails over then, or drops a
// replica. These helpers try again, where a plain test would fail by chance.

// trial is the test as a group's members and their clients see it. During Calmly, a failure ends only the attempt.
type trial struct {
	testing.TB
	isTentative bool
}

type setback string

func (t *trial) Fatal(args ...any) {
	t.Helper()
	t.Fatalf("%s", fmt.Sprint(args...))
}

func (t *trial) Fatalf(format string, args ...any) {
	if t.Helper(); t.isTentative {
		panic(setback(fmt.Sprintf(format, args...)))
	}
	t.TB.Fatalf(format, args...)
}

func (t *trial) attempt(steps func()) (failure setback) {
	t.isTentative = true
	defer func() {
		t.isTentative = false
		if cause := recover(); cause != nil {
			var isSetback bool
			if failure, isSetback = cause.(setback); !isSetback {
				panic(cause)
			}
		}
	}()
	steps()
	return ""
}

// Calmly runs steps on a whole group. If they fail, and the group turns out to have failed
// over or to have lost touch with a member meanwhile, it runs them again, a few times at most.
func (g *Group) Calmly(steps func(t testing.TB, primary *Member)) {
	g.t.Helper()
	const maxAttempts = 5
	for attempt := 1; ; attempt++ {
		primary := g.AwaitWhole()
		before := primary.Status()
		failure := g.t.attempt(func() { steps(g.t, primary) })
		if failure == "" {
			return
		}
		if attempt == maxAttempts || !g.AwaitWhole().Status().showsStallSince(before) && !isRefusal(string(failure)) {
			g.t.Fatalf("attempt %d: %s", attempt, failure)
		}
		g.t.Logf("trying again after a stall: %s", failure)
	}
}

// isRefusal recognizes how a member turns clients away for a moment, which leaves no event.
func isRefusal(failure string) bool {
	return strings.Contains(failure, "MASTERDOWN") || strings.HasSuffix(failure, "EOF") || strings.HasSuffix(failure, "reset by peer")
}

func (s GroupStatus) showsStallSince(before GroupStatus) bool {
	for _, event := range s.Events[min(len(before.Events), len(s.Events)):] {
		if strings.Contains(event.Text, "silent") || strings.Contains(event.Text, "does not hear") {
			return true
		}
	}
	return s.Shards[0].Epoch != before.Shards[0].Epoch
}

// Do sends a command to the primary until one takes it, and so perhaps more than once.
func (g *Group) Do(args ...string) (reply Reply) {
	g.t.Helper()
	Eventually(g.t, "a primary to take "+Quote(args[:1]), func() bool {
		primary := g.Primary()
		c := primary.Connect()
		defer c.Close()
		var err error
		if primary.Login != nil {
			_, _ = c.Try(append([]string{"AUTH"}, primary.Login...)...) // or else the command fails too
		}
		reply, err = c.Try(args...)
		code, _, _ := strings.Cut(reply.Text, " ")
		return err == nil && (!reply.IsError() || code != "MASTERDOWN" && code != "READONLY" && code != "LOADING")
	})
	if reply.IsError() {
		g.t.Fatalf("%.200s: %v", Quote(args), reply)
	}
	return reply
}

// Expect is Do, and checks the reply against want, in Reply's notation.
func (g *Group) Expect(want string, args ...string) {
	g.t.Helper()
	if got := g.Do(args...).String(); got != want {
		g.t.Fatalf("%.200s\n got %.500s\nwant %.500s", Quote(args), got, want)
	}
}

// HandOverTo returns once a member is the primary of the whole group.
func (g *Group) HandOverTo(heir *Member) {
	g.t.Helper()
	Eventually(g.t, "a handover to "+heir.Addr(), func() bool {
		if g.AwaitWhole() == heir {
			return true
		}
		c := heir.Connect()
		defer c.Close()
		if heir.Login != nil {
			_, _ = c.Try(append([]string{"AUTH"}, heir.Login...)...) // or else the command fails too
		}
		_, _ = c.Try("GROUP", "FAILOVER", "TO", heir.Addr()) // the status tells
		return false
	})
}

// ExpectEqualCopies waits for the group to be whole, compares all data, and returns it.
func (g *Group) ExpectEqualCopies() (dataset Dataset) {
	g.t.Helper()
	g.Calmly(func(_ testing.TB, primary *Member) {
		dataset = primary.Dataset()
		for _, replica := range g.Others(primary) {
			replica.CatchUpWith(primary.Server)
			replica.ExpectDataset(dataset, "on "+replica.Addr())
		}
	})
	return dataset
}
