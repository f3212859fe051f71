package test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"redoubt/test/grammar"
	"redoubt/test/harness"
)

func TestDifferential(t *testing.T) {
	t.Parallel()
	for _, loops := range []uint64{1, 4} {
		t.Run(fmt.Sprint("loops", loops), func(t *testing.T) {
			t.Parallel()
			d := newDifferential(t, *seed<<8|loops, harness.EventLoops(int(loops)), harness.Redis(t), *rules)

			d.play(*length / 3)
			d.ours.Crash().ExpectDataset(d.redis.Dataset(), "after replaying the log")

			d.unobserved = true
			d.play(*length / 3)
			d.unobserved = false
			c := d.ours.Connect()
			c.Must("BGREWRITEAOF")
			c.AwaitPersistence()
			d.ours.Crash().ExpectDataset(d.redis.Dataset(), "after a compaction")

			d.play(*length / 3)
			d.ours.Crash().ExpectDataset(d.redis.Dataset(), "after replaying the log over a snapshot")

			d.ours.Connect().Must("SAVE")
			redisWithDumpOf(t, d.ours).ExpectDataset(d.redis.Dataset(), "in a Redis that loaded our dump.rdb")
		})
	}
}

func TestConditionalWritesEqualRedis8(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	d := newDifferential(t, *seed, nil, harness.Redis8(t), "newer/conditions.txt")
	d.play(*length / 10)
	d.ours.Crash().ExpectDataset(d.redis.Dataset(), "after replaying the log")
}

func redisWithDumpOf(t *testing.T, server *harness.Server) *harness.Server {
	t.Helper()
	redis := harness.Redis(t).New(t, "--save", "", "--sanitize-dump-payload", "yes")
	writeFile(t, filepath.Join(redis.Dir, "dump.rdb"), readFile(t, filepath.Join(server.Dir, "dump.rdb")))
	return redis.Start()
}

// differential sends one stream of commands to both servers.
type differential struct {
	t           *testing.T
	ours, redis *harness.Server
	commands    *grammar.Generator
	rng         *rand.Rand
	history     []string
	unobserved  bool // leaves notifications off, as they are by default

	skips func(args []string) bool // optional
}

func newDifferential(t *testing.T, stream uint64, flags []string, reference harness.Program, rules string) *differential {
	d := &differential{
		t:        t,
		redis:    reference.New(t, "--save", "").Start(),
		ours:     harness.Start(t, slices.Concat(durable, flags)...),
		commands: grammar.New(stream, rules),
		rng:      rand.New(rand.NewPCG(stream, 1)),
	}
	t.Cleanup(func() {
		if t.Failed() {
			const shown = 25
			t.Logf("the last commands were:\n%s", strings.Join(d.history[max(0, len(d.history)-shown):], "\n"))
			t.Logf("to replay: go test ./test -run %s -seed %d -length %d", t.Name(), *seed, *length)
		}
	})
	return d
}

// play spreads commands over enough connections to reach every event loop.
func (d *differential) play(count int) {
	var heard *listeners
	if !d.unobserved {
		heard = &listeners{listen(d.ours), listen(d.redis)}
		defer heard.ours.Close()
		defer heard.redis.Close()
	}
	pairs := make([]*pair, 4)
	for i := range pairs {
		pairs[i] = &pair{t: d.t, ours: d.ours.Connect(), redis: d.redis.Connect(), db: "0", protocol: 2 + i%2, listeners: heard}
		pairs[i].both("HELLO", strconv.Itoa(pairs[i].protocol))
	}
	for range count {
		p, args := pairs[d.rng.IntN(len(pairs))], d.commands.Next()
		if d.skips != nil && d.skips(args) {
			continue
		}
		d.history = append(d.history, fmt.Sprintf("%6d resp%d db%-2s %.200s", len(d.history), p.protocol, p.db, harness.Quote(args)))
		p.compare(args)
	}
	d.ours.ExpectDataset(d.redis.Dataset(), "after the commands")
}

func TestGrammarDrawsEveryDataCommand(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	drawn, commands := map[string]bool{}, grammar.New(1, "*/*.txt")
	for range 100_000 {
		args := commands.Next()
		drawn[strings.ToLower(args[0])] = true
		drawn[strings.ToLower(strings.Join(args[:min(2, len(args))], "|"))] = true // as a subcommand
	}
	c := harness.Start(t).Connect()
	for _, category := range []string{"read", "write"} {
		names := c.Must("COMMAND", "LIST", "FILTERBY", "ACLCAT", category).Texts()
		if len(names) == 0 {
			t.Errorf("no command is in @%s", category)
		}
		for _, name := range names {
			if !drawn[name] && name != "lolwut" && name != "migrate" { // one touches no data, and the other would dial random addresses
				t.Errorf("the grammar lacks %s", name)
			}
		}
	}
}
