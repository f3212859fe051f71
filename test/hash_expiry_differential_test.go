package test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"redoubt/test/grammar"
	"redoubt/test/harness"
)

func init() {
	for _, name := range []string{"HEXPIRE", "HPEXPIRE", "HGETEX", "HSETEX"} {
		comparisons[name] = (*pair).compareRelativeFieldExpiry
	}
	comparisons["HTTL"] = func(p *pair, args []string) { p.compareFieldClocks(args, time.Second) }
	comparisons["HPTTL"] = func(p *pair, args []string) { p.compareFieldClocks(args, time.Millisecond) }
	comparisons["HSCAN"] = (*pair).compareHashScan
}

func TestFieldExpiryEqualsRedis8(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	d := &differential{
		t:        t,
		redis:    harness.Redis8(t).New(t, "--save", "").Start(),
		ours:     harness.Start(t, slices.Concat(durable, harness.EventLoops(2))...),
		commands: grammar.New(*seed, "newer/hash_expiry.txt"),
		rng:      rand.New(rand.NewPCG(*seed, 1)),
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("with -seed %d, the last commands were:\n%s", *seed, strings.Join(d.history[max(0, len(d.history)-10):], "\n"))
		}
	})
	timedFields := 0
	expectSame := func(server *harness.Server, when string) {
		t.Helper()
		server.ExpectDataset(d.redis.Dataset(), when)
		got, want := fieldTimes(server), fieldTimes(d.redis)
		if got != want {
			t.Fatalf("%s, the times of fields differ%s", when, harness.Difference(got, want))
		}
		timedFields += strings.Count(want, "=4")
	}
	const rounds = 6
	for round := range rounds {
		d.play(*length / 3 / rounds)
		if round%2 == 1 {
			c := d.ours.Connect()
			c.Must("BGREWRITEAOF")
			c.AwaitPersistence()
		}
		expectSame(d.ours.Crash(), fmt.Sprint("after restart ", round))
		if round%3 == 2 {
			expectSame(withDumpOf(t, harness.Redis8(t), d.ours), "in a Redis that loaded our dump")
			expectSame(withDumpOf(t, harness.Subject(t), d.redis), "after loading Redis's dump")
		}
	}
	if timedFields == 0 {
		t.Error("no field had a time at any restart")
	}
}

// withDumpOf starts a program on a fresh save of another server.
func withDumpOf(t *testing.T, program harness.Program, source *harness.Server) *harness.Server {
	t.Helper()
	source.Connect().Must("SAVE")
	server := program.New(t, "--save", "", "--sanitize-dump-payload", "yes")
	writeFile(t, filepath.Join(server.Dir, "dump.rdb"), readFile(t, filepath.Join(source.Dir, "dump.rdb")))
	return server.Start()
}

func withFields(fields []string, head ...string) []string {
	return slices.Concat(head, []string{"FIELDS", strconv.Itoa(len(fields))}, fields)
}

// fieldTimes lists the time of every field of every hash in database 0.
func fieldTimes(server *harness.Server) string {
	c := server.Connect()
	defer c.Close()
	var lines []string
	for _, key := range c.Must("KEYS", "*").Texts() {
		if fields := c.Do("HKEYS", key); !fields.IsError() {
			for i, at := range c.Must(withFields(fields.Texts(), "HPEXPIRETIME", key)...).Items {
				lines = append(lines, fmt.Sprintf("%.9q/%q=%s", key, fields.Items[i].Text, at.Text))
			}
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, " ")
}

func (p *pair) compareFieldClocks(args []string, unit time.Duration) {
	start := time.Now()
	ours, redis := p.both(args...)
	p.equal(shape(ours), shape(redis))
	for i := range redis.Items {
		p.equalWithin(int64(time.Since(start)/unit)+1, ours.Items[i], redis.Items[i])
	}
}

// compareRelativeFieldExpiry checks the times that each server took from its own
// clock, and replaces them with one that both share. It knows them by their
// size: the grammar's absolute times all fall within a minute.
func (p *pair) compareRelativeFieldExpiry(args []string) {
	const sharedMs, minuteMs = 4102444801000, 60_000
	start := time.Now()
	ours, redis := p.both(args...)
	slack := time.Since(start).Milliseconds() + 2
	p.equal(ours, redis)
	key := args[1]
	fields := p.redis.Do("HKEYS", key)
	if len(fields.Items) == 0 {
		return
	}
	ours, redis = p.both(withFields(fields.Texts(), "HPEXPIRETIME", key)...)
	var relative []string
	for i, at := range redis.Items {
		if at.Int() < 0 || max(at.Int()-sharedMs, sharedMs-at.Int()) < minuteMs {
			p.equal(ours.Items[i], at)
			continue
		}
		p.equalWithin(slack, ours.Items[i], at)
		relative = append(relative, fields.Items[i].Text)
	}
	if len(relative) > 0 {
		p.equal(p.both(withFields(relative, "HPEXPIREAT", key, strconv.Itoa(sharedMs))...))
	}
}

// compareHashScan allows for a scan that yields no pairs.
func (p *pair) compareHashScan(args []string) {
	if len(args) > 2 && args[2] != "0" && strings.HasPrefix(p.redis.Info("redis_version"), "8.") {
		return // We read cursors as Redis 7.2 does, which takes more of them.
	}
	if !slices.ContainsFunc(args, func(arg string) bool { return strings.EqualFold(arg, "NOVALUES") }) || args[2] != "0" {
		p.compareScan(args, 2)
		return
	}
	walk := func(c *harness.Client) harness.Reply {
		found := harness.Reply{Type: '*'}
		for args := slices.Clone(args); ; {
			reply := c.Do(args...)
			if reply.IsError() {
				return reply
			}
			found.Items = append(found.Items, reply.Items[1].Items...)
			if args[2] = reply.Items[0].Text; args[2] == "0" {
				return found.Sorted(1)
			}
		}
	}
	p.equal(walk(p.ours), walk(p.redis))
}
