package test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"redoubt/test/harness"
)

// transfer moves money between accounts whose keys it builds itself, and counts the transfers.
const transfer = `redis.call('decrby', 'account' .. ARGV[1], 7) for i = 1, 300 do end
redis.call('incrby', 'account' .. ARGV[2], 7) return redis.call('incr', 'transfers')`

const accounts = 16

func totalOfAccounts(c *harness.Client) (total int64) {
	request := []string{"MGET"}
	for i := range accounts {
		request = append(request, fmt.Sprint("account", i))
	}
	for _, balance := range c.Must(request...).Items {
		total += balance.Int()
	}
	return total
}

func TestAScriptIsAtomicOnKeysThatItDidNotDeclare(t *testing.T) {
	t.Parallel()
	server := harness.Start(t, slices.Concat(durable, harness.EventLoops(4))...)
	for range 3 {
		auditor := server.Connect()
		var clients sync.WaitGroup
		var acknowledged atomic.Int64
		before := auditor.Do("GET", "transfers").Int()
		for i := range 6 {
			c := server.Connect()
			clients.Go(func() {
				for n := 0; ; n++ {
					reply, err := c.Try("EVAL", transfer, "0", fmt.Sprint((i+n)%accounts), fmt.Sprint(i*n%accounts))
					if err != nil {
						return
					} else if reply.IsError() {
						t.Errorf("a transfer failed: %s", reply)
						return
					}
					acknowledged.Add(1)
				}
			})
		}
		for acknowledged.Load() < 200 && !t.Failed() {
			if total := totalOfAccounts(auditor); total != 0 {
				t.Errorf("a reader saw a total of %d", total)
			}
		}
		server.Kill()
		clients.Wait()
		c := server.Start().Connect()
		if total, kept := totalOfAccounts(c), c.Must("GET", "transfers").Int()-before; total != 0 || kept < acknowledged.Load() {
			t.Fatalf("after SIGKILL the total is %d, with %d of %d transfers", total, kept, acknowledged.Load())
		}
	}
}

func TestAScoreKeepsItsDigits(t *testing.T) {
	t.Parallel()
	c := harness.Start(t).Connect()
	c.Expect(`"9.0071949597737e+15"`, "EVAL", "local score = 9007194959773697 redis.call('zadd', 'z', score, 'job') return tostring(score)", "0")
	c.Expect(`"9007194959773697"`, "ZSCORE", "z", "job")
}

func TestOnlyAScriptsEffectsAreLogged(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	server := harness.Start(t)
	c := server.Connect()
	c.Must("SADD", "set", "a", "b", "c", "d", "e", "f", "g", "h")
	c.Must("SCRIPT", "LOAD", "return 'telltale'")
	expectErrorWith(t, c.Do("EVAL", `-- telltale
		redis.set_repl(redis.REPL_NONE)
		redis.call('set', 'chance', math.random() .. redis.call('spop', 'set'), 'ex', 1000)
		redis.call('select', 3)
		redis.call('xadd', 'stream', '*', 'time', redis.call('time')[2])
		error('after the writes')`, "0"), "after the writes")
	c.Must("SET", "afterwards", "in database 0")
	want := server.Dataset()
	if len(want) != 4 {
		t.Errorf("the server holds %v", want)
	}
	server.Crash().ExpectDataset(want, "after replaying the log")
	if _, log := segmentWith(t, server, "chance"); strings.Contains(log, "telltale") {
		t.Error("the log holds a script's text")
	}
}

func namedLibrary(name, result string) string {
	return fmt.Sprintf("#!lua name=%s\nredis.register_function('%[1]s', function() return '%s' end)", name, result)
}

func listedLibraries(c *harness.Client) string {
	return c.Must("FUNCTION", "LIST", "WITHCODE").Sorted(1).String()
}

func TestLibrariesSurviveRestarts(t *testing.T) {
	t.Parallel()
	server := harness.Start(t, durable...)
	c := server.Connect()
	restart := func(when string) {
		t.Helper()
		want := listedLibraries(c)
		if c = server.Crash().Connect(); listedLibraries(c) != want {
			t.Fatalf("the libraries differ %s%s", when, harness.Difference(listedLibraries(c), want))
		}
	}
	c.Must("FUNCTION", "LOAD", namedLibrary("flushed", "1"))
	c.Must("FUNCTION", "FLUSH")
	for _, name := range []string{"a", "b", "c"} {
		c.Must("FUNCTION", "LOAD", namedLibrary(name, "first"))
	}
	dump := c.Must("FUNCTION", "DUMP").Text
	c.Must("FUNCTION", "DELETE", "b")
	c.Must("FUNCTION", "LOAD", "REPLACE", namedLibrary("a", "second"))
	expectErrorWith(t, c.Do("FUNCTION", "RESTORE", dump), "already exists")
	c.Must("FLUSHALL")
	restart("after replaying the log")
	c.Expect(`"second"`, "FCALL", "a", "0")

	c.Must("BGREWRITEAOF")
	c.AwaitPersistence()
	restart("after a compaction")
	c.Must("FUNCTION", "DELETE", "c")
	c.Must("FUNCTION", "RESTORE", dump, "REPLACE")
	restart("after replaying the log over a snapshot")
	c.Expect(`"first"`, "FCALL", "a", "0")
}

func TestALibraryLoadsAgainUnderAnyLimit(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	server := harness.Start(t)
	c := server.Connect()
	const large = "#!lua name=%s\nlocal s = ('x'):rep(4e6) redis.register_function('%[1]s', function() return #s end)"
	c.Must("FUNCTION", "LOAD", fmt.Sprintf(large, "in_snapshot"))
	c.Must("BGREWRITEAOF")
	c.AwaitPersistence()
	c.Must("FUNCTION", "LOAD", fmt.Sprintf(large, "in_log"))
	server.Flags = []string{"--script-max-memory", "1mb"}
	c = server.Crash().Connect()
	expectErrorWith(t, c.Do("FCALL", "in_log", "0"), "script-max-memory allows 1048576 bytes, of which the libraries hold 80")
	c.Expect(":1", "EVAL", "return 1", "0")
	c.Must("CONFIG", "SET", "script-max-memory", "20mb")
	c.Expect(":4000000", "FCALL", "in_snapshot", "0")
	c.Expect(":4000000", "FCALL", "in_log", "0")
}

func TestLibrariesTravelToRedisAndBack(t *testing.T) {
	t.Parallel()
	ours, redis := harness.Subject(t), harness.Redis(t)
	for _, route := range [][2]harness.Program{{ours, redis}, {redis, ours}} {
		source := route[0].New(t).Start()
		c := source.Connect()
		c.Must("FUNCTION", "LOAD", namedLibrary("short", "1"))
		c.Must("FUNCTION", "LOAD", namedLibrary("compressible", strings.Repeat("ab", 500)))
		c.Must("SAVE")
		want := listedLibraries(c)

		target := withDumpOf(t, route[1], source).Connect()
		if got := listedLibraries(target); got != want {
			t.Errorf("the libraries differ after loading dump.rdb%s", harness.Difference(got, want))
		}
		target.Must("FUNCTION", "FLUSH")
		target.Must("FUNCTION", "RESTORE", c.Must("FUNCTION", "DUMP").Text)
		if got := listedLibraries(target); got != want {
			t.Errorf("the libraries differ after FUNCTION RESTORE%s", harness.Difference(got, want))
		}
		target.Expect(`"1"`, "FCALL", "short", "0")
	}
}
