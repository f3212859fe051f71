package test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/anishathalye/porcupine"

	"redoubt/test/harness"
)

func TestConcurrentClientsAreLinearizable(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][]string{"durable": durable, "cache": {"--appendonly", "no", "--save", ""}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRace(t, flags)
			for round := range max(*length/400, 1) {
				if history := r.run(round, sendTogether); !porcupine.CheckOperations(oneAtATime, history) {
					t.Fatalf("no order explains these operations, each with its start and end:\n%s", describeHistory(history))
				}
			}
		})
	}
}

func TestLinearizabilityCheckCatchesTornOperations(t *testing.T) {
	t.Parallel()
	r, round := newRace(t, durable), 0
	harness.Eventually(t, "an MSET that is sent as two commands to be noticed", func() bool {
		round++
		return !porcupine.CheckOperations(oneAtATime, r.run(round, func(c *harness.Client, commands [][]string) (harness.Reply, error) {
			if args := commands[0]; args[0] == "MSET" {
				if _, err := c.Try(args[:3]...); err != nil {
					return harness.Reply{}, err
				}
				return c.Try(append([]string{"MSET"}, args[3:]...)...)
			}
			return sendTogether(c, commands)
		}))
	})
}

// race is clients on several event loops, which contend for a few keys.
type race struct {
	t       *testing.T
	clients [6]*harness.Client
}

func newRace(t *testing.T, flags []string) *race {
	server, r := harness.Start(t, slices.Concat(flags, harness.EventLoops(4))...), &race{t: t}
	for i := range r.clients {
		r.clients[i] = server.Connect()
	}
	return r
}

// run returns the history of one round, which is short because checking may take exponential time.
func (r *race) run(round int, send func(*harness.Client, [][]string) (harness.Reply, error)) []porcupine.Operation {
	const stepsPerClient = 50
	r.clients[0].Must("FLUSHALL")
	var clock atomic.Int64
	var running sync.WaitGroup
	histories := make([][]porcupine.Operation, len(r.clients))
	for i, c := range r.clients {
		running.Go(func() {
			rng := rand.New(rand.NewPCG(*seed, uint64(round<<8|i)))
			for range stepsPerClient {
				for _, op := range drawOperations(rng, i) {
					start := clock.Add(1)
					reply, err := send(c, op.commands)
					if err != nil {
						r.t.Error(err)
						return
					}
					histories[i] = append(histories[i],
						porcupine.Operation{ClientId: i, Input: op, Call: start, Return: clock.Add(1), Output: texts(reply.Texts()...)})
				}
			}
		})
	}
	if running.Wait(); r.t.Failed() {
		r.t.FailNow()
	}
	return slices.Concat(histories...)
}

func sendTogether(c *harness.Client, commands [][]string) (last harness.Reply, err error) {
	var requests strings.Builder
	for _, args := range commands {
		requests.WriteString(harness.Encode(args...))
	}
	err = c.Write(requests.String())
	for i := 0; i < len(commands) && err == nil; i++ {
		last, err = c.Read()
	}
	return last, err
}

func describeHistory(history []porcupine.Operation) string {
	slices.SortFunc(history, func(a, b porcupine.Operation) int { return cmp.Compare(a.Call, b.Call) })
	var text strings.Builder
	for _, op := range history {
		fmt.Fprintf(&text, "%4d %4d client%d %s: %q\n", op.Call, op.Return, op.ClientId, op.Input.(operation).commands, op.Output)
	}
	return strings.NewReplacer(paddingPairs, "", "[ECHO 0] ", "", paddingReplies, "", strings.TrimSpace(paddingReplies), "").Replace(text.String())
}

// A timeout would hide a wake-up that was lost. Here each client waits for ever
// to pass tokens on round a ring, so one that is lost stops them all.
func TestNoWakeUpIsLost(t *testing.T) {
	t.Parallel()
	const stations, clientsPerStation, laps = 3, 2, 300
	server := harness.Start(t, slices.Concat(durable, harness.EventLoops(4))...)
	server.Connect().Must("RPUSH", "0", "first", "second")
	var running sync.WaitGroup
	for i := range stations * clientsPerStation {
		c, from, to := server.Connect(), fmt.Sprint(i%stations), fmt.Sprint((i+1)%stations)
		running.Go(func() {
			for range laps {
				if reply, err := c.Try("BLMOVE", from, to, "LEFT", "RIGHT", "0"); err != nil || reply.Null || reply.IsError() {
					t.Errorf("BLMOVE %s %s gave %v, %v", from, to, reply, err)
					return
				}
			}
		})
	}
	running.Wait()
	before := server.Dataset()
	if tokens := server.Connect().Must("LRANGE", "0", "0", "-1").Sorted(1).String(); tokens != `["first" "second"]` || len(before) != 1 {
		t.Errorf("the tokens are not back where they began: %v", before)
	}
	server.Crash().ExpectDataset(before, "after replaying the log")
}
