package test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"redoubt/test/grammar"
	"redoubt/test/harness"
)

// Clients take turns to block, watch, subscribe, track and write. After each
// turn the same ones must be blocked here and in Redis, and all the others must
// have received the same.
func TestDifferentialBetweenClients(t *testing.T) {
	t.Parallel()
	for i, theme := range []theme{
		{name: "blocking", data: 10, blocking: 6, transaction: 2, unblock: 1},
		{name: "transactions", data: 6, blocking: 1, transaction: 6, watch: 5, unblock: 1},
		{name: "pubsub", data: 3, transaction: 1, subscribe: 4, publish: 5},
		{name: "tracking", data: 14, transaction: 2, track: 3, unblock: 1},
		{name: "everything", data: 14, blocking: 3, transaction: 3, watch: 2, subscribe: 2, publish: 2, track: 2, unblock: 1},
	} {
		t.Run(theme.name, func(t *testing.T) {
			t.Parallel()
			p := newPlay(t, theme, *seed<<8|uint64(i))
			for range *length / 15 {
				p.takeTurn()
			}
			p.ours.server.ExpectDataset(p.redis.server.Dataset(), "after the commands")
			p.ours.server.Crash().ExpectDataset(p.redis.server.Dataset(), "after replaying the log")
		})
	}
}

// theme weighs the kinds of turn.
type theme struct {
	name                                                                   string
	data, blocking, transaction, watch, subscribe, publish, track, unblock int
}

// play gives the same turns to a cast on each server.
type play struct {
	t           *testing.T
	theme       theme
	ours, redis *cast
	rng         *rand.Rand
	kinds       []func(actor int) // each as often as its weight
	history     []string
}

func newPlay(t *testing.T, theme theme, stream uint64) *play {
	flags := []string{"--notify-keyspace-events", "KEAnm", "--save", ""}
	p := &play{
		t:     t,
		theme: theme,
		redis: newCast(t, harness.Redis(t).New(t, append(flags, "--hz", "500")...).Start()), // for short timeouts
		ours:  newCast(t, harness.Start(t, slices.Concat(flags, durable, harness.EventLoops(4))...)),
		rng:   rand.New(rand.NewPCG(stream, 1)),
	}
	data, blocking := grammar.New(stream, "clients/data.txt"), grammar.New(stream, "clients/blocking.txt")
	tracking := grammar.New(stream, "clients/tracking.txt")
	queued := grammar.New(stream+1, "clients/[bdp]*.txt") // blocking, data and publish
	drawFrom := func(file string) func(int) {
		g := grammar.New(stream, "clients/"+file)
		return func(actor int) { p.send(actor, g.Next()) }
	}
	weigh := func(weight int, kind func(actor int)) {
		p.kinds = append(p.kinds, slices.Repeat([]func(int){kind}, weight)...)
	}
	weigh(theme.data, func(actor int) { p.send(actor, data.Next()) })
	weigh(theme.blocking, func(actor int) { p.block(actor, blocking.Next()) })
	weigh(theme.transaction, func(actor int) { p.transact(actor, queued) })
	weigh(theme.watch, drawFrom("watch.txt"))
	weigh(theme.subscribe, drawFrom("subscribe.txt"))
	weigh(theme.publish, drawFrom("publish.txt"))
	weigh(theme.track, func(actor int) {
		if args := tracking.Next(); slices.Contains(args, "CACHING") { // it is about the next command
			p.send(actor, args, data.Next())
		} else {
			p.send(actor, args)
		}
	})
	weigh(theme.unblock, p.interrupt)

	t.Cleanup(func() {
		if t.Failed() {
			const shown = 40
			t.Logf("the last turns were:\n%s", strings.Join(p.history[max(0, len(p.history)-shown):], "\n"))
			t.Logf("to replay: go test ./test -run %s -seed %d -length %d", t.Name(), *seed, *length)
		}
	})
	return p
}

func (p *play) takeTurn() {
	actor := p.rng.IntN(castSize)
	if p.redis.actors[actor].blocked {
		if p.rng.IntN(6) == 0 {
			p.interrupt(actor)
		}
		return
	}
	p.kinds[p.rng.IntN(len(p.kinds))](actor)
}

func (p *play) note(actor int, what string) {
	p.history = append(p.history, fmt.Sprintf("%5d client%d resp%d %.300s", len(p.history), actor, protocolOf(actor), what))
}

func (p *play) send(actor int, commands ...[]string) {
	p.start(actor, commands)
	p.redis.finish(actor)
	p.ours.finish(actor)
	p.compare()
}

func (p *play) start(actor int, commands [][]string) {
	commands = slices.DeleteFunc(commands, func(args []string) bool {
		return listsAllChannels(args) || p.leavesRedisCachesStale(args)
	})
	var lines []string
	for _, args := range commands {
		lines = append(lines, harness.Quote(args))
	}
	p.note(actor, strings.Join(lines, "; "))
	p.redis.start(actor, commands)
	p.ours.start(actor, commands)
}

// listsAllChannels spots a reply that has no order.
func listsAllChannels(args []string) bool {
	return len(args) == 2 && strings.HasSuffix(strings.ToUpper(args[1]), "CHANNELS")
}

// leavesRedisCachesStale spots where we invalidate and Redis does not. It says
// nothing of SWAPDB, and with BCAST and NOLOOP it takes a push for the doing of the pop that it woke.
func (p *play) leavesRedisCachesStale(args []string) bool {
	has := func(word string) bool {
		return slices.ContainsFunc(args, func(arg string) bool { return strings.EqualFold(arg, word) })
	}
	return p.theme.track > 0 && has("SWAPDB") || p.theme.blocking > 0 && has("BCAST") && has("NOLOOP")
}

// block sits out a timeout that would otherwise end during some later turn.
func (p *play) block(actor int, args []string) {
	timeout := args[len(args)-1]
	if strings.HasSuffix(strings.ToUpper(args[0]), "MPOP") {
		timeout = args[1]
	}
	if seconds, _ := strconv.ParseFloat(timeout, 64); 0 < seconds && seconds < 10 {
		p.send(actor, args)
		return
	}
	p.start(actor, [][]string{args})
	p.redis.finishOrBlock(actor)
	p.ours.finishOrBlock(actor)
	p.compare()
}

func (p *play) transact(actor int, queued *grammar.Generator) {
	commands := [][]string{{"MULTI"}}
	for range p.rng.IntN(5) {
		args := queued.Next()
		if p.rng.IntN(25) == 0 {
			args = [][]string{{"MULTI"}, {"WATCH", "list1"}, {"UNWATCH"}, {"NOSUCH"}, {"GET"}, {"SAVE"}}[p.rng.IntN(6)]
		}
		commands = append(commands, args)
	}
	end := "EXEC"
	if p.rng.IntN(10) == 0 {
		end = "DISCARD"
	}
	p.send(actor, append(commands, []string{end})...)
}

// interrupt ends a client's wait, if it has one, or its whole connection.
func (p *play) interrupt(actor int) {
	if how := []string{"TIMEOUT", "ERROR", ""}[p.rng.IntN(3)]; how == "" {
		p.note(actor, "reconnects")
		p.redis.reconnect(actor)
		p.ours.reconnect(actor)
	} else {
		p.note(actor, "gets CLIENT UNBLOCK "+how)
		p.redis.director.Must("CLIENT", "UNBLOCK", p.redis.actors[actor].id, how)
		p.ours.director.Must("CLIENT", "UNBLOCK", p.ours.actors[actor].id, how)
	}
	p.compare()
}

func (p *play) compare() {
	want, got := p.redis.settle(), p.ours.settle()
	for actor := range castSize {
		if got[actor] != want[actor] {
			p.t.Fatalf("what client%d received differs%s", actor, harness.Difference(got[actor], want[actor]))
		}
	}
}
