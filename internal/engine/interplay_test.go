package engine

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"redoubt/internal/config"
	"redoubt/internal/vfs/memfs"
	"redoubt/test/harness"
)

func TestAWatchSeesAWriteInItsOwnPipeline(t *testing.T) {
	c := start(t, setup{}).connect()
	c.Send("WATCH key\r\nSET key 1\r\nMULTI\r\nPING\r\nEXEC\r\n")
	c.ExpectNext("+OK", "+OK", "+OK", "+QUEUED")
	if reply := c.Receive(); len(reply.Items) > 0 {
		t.Errorf("the transaction ran, and replied %v", reply)
	}
}

func TestBrokenWatchesCostLaterWritesNothing(t *testing.T) {
	r := start(t, setup{})
	c := r.connect()
	c.Must("WATCH", "key")
	r.connect().Must("SET", "key", "1")
	c.Must("WATCH", "key")
	r.Data.WithAllKeys(func() {
		if left := r.watches[r.stripeOf([]byte("key")).Index()]; len(left) > 0 {
			t.Errorf("each write would visit %v again", left)
		}
	})
	if reply := c.Pipeline([][]string{{"MULTI"}, {"PING"}, {"EXEC"}})[2]; len(reply.Items) > 0 {
		t.Errorf("the transaction ran, and replied %v", reply)
	}
}

func TestResetEndsAuthenticationWithinAPipeline(t *testing.T) {
	c := start(t, setup{flags: []string{"--requirepass", "secret"}}).connect()
	c.Must("AUTH", "secret")
	c.Send("SET key 1\r\nRESET\r\nGET key\r\n")
	c.ExpectNext("+OK", "+RESET", "-"+errNoAuth.Error())
}

func TestManyChangesAtOnceRetryAWaiterOnce(t *testing.T) {
	r := start(t, setup{})
	c := r.connect()
	c.Must("XADD", "log", "1", "f", "v")
	r.connect().Send("XREAD BLOCK 0 STREAMS log 1000\r\n")
	r.awaitWaiting(1)
	lookups := func(changes int) int64 {
		c.Must("CLIENT", "ID") // publishes the loop's counts
		before := r.Stats().Hits
		c.Pipeline(slices.Concat([][]string{{"MULTI"}}, slices.Repeat([][]string{{"XADD", "log", "1-*", "f", "v"}}, changes), [][]string{{"EXEC"}, {"CLIENT", "ID"}}))
		return r.Stats().Hits - before
	}
	lookups(1)
	if one, many := lookups(1), lookups(50); one == 0 || many != one {
		t.Errorf("the waiter made %d lookups after one change, and %d after many", one, many)
	}
}

func TestAWaiterPopsOnlyAfterAPause(t *testing.T) {
	r := start(t, setup{})
	c, blocked := r.connect(), r.connect()
	blocked.Send("BLPOP jobs 0\r\n")
	r.awaitWaiting(1)
	c.Pipeline([][]string{{"MULTI"}, {"RPUSH", "jobs", "job"}, {"CLIENT", "PAUSE", "100000", "WRITE"}, {"EXEC"}})
	c.Expect(":1", "LLEN", "jobs")
	c.Must("CLIENT", "UNPAUSE")
	blocked.ExpectNext(`["jobs" "job"]`)
}

func TestAWaiterIsServedAfterAPanicInTheOneBeforeIt(t *testing.T) {
	r := start(t, setup{})
	for i, request := range []string{"badpop jobs", "BLPOP jobs 0"} {
		c := r.connect()
		c.Send(request + "\r\n")
		if r.awaitWaiting(i + 1); i == 1 {
			r.connect().Must("RPUSH", "jobs", "job")
			c.ExpectNext(`["jobs" "job"]`)
		}
	}
}

// expectInvalidation skips replies.
func expectInvalidation(t *testing.T, c *harness.Client, key string) {
	t.Helper()
	c.Send("ECHO end\r\n")
	for reply := c.Receive(); reply.Type != '>' || !slices.Contains(reply.Items[1].Texts(), key); reply = c.Receive() {
		if reply.Text == "end" {
			t.Fatalf("%s was not invalidated", key)
		}
	}
}

func TestNoLoopHidesNeitherEvictionNorExpiry(t *testing.T) {
	for _, mode := range []string{"", " BCAST"} {
		r := start(t, setup{flags: []string{"--maxmemory-policy", "allkeys-random"}})
		c := r.connect()
		c.Must("HELLO", "3")
		c.Must(strings.Fields("CLIENT TRACKING on NOLOOP" + mode)...)
		c.Pipeline([][]string{{"SET", "brief", "1", "PX", "20"}, {"GET", "brief"}})
		time.Sleep(21 * time.Millisecond)
		c.Send("EXISTS brief\r\n")
		expectInvalidation(t, c, "brief")

		c = r.connect()
		c.Must("HELLO", "3")
		c.Must(strings.Fields("CLIENT TRACKING on NOLOOP" + mode)...)
		c.Pipeline([][]string{{"SET", "cold", "1"}, {"GET", "cold"}})
		_, err := r.Settings.Set([]string{"maxmemory", "1"}, func(*config.Config) error { return nil })
		harness.Check(t, err)
		expectInvalidation(t, c, "cold")
	}
}

func TestAnInvalidationFollowsTheLateReplyThatItIsAbout(t *testing.T) {
	c := start(t, setup{}).connect()
	c.Pipeline([][]string{{"HELLO", "3"}, {"CLIENT", "TRACKING", "on"}, {"SET", "key", "old"}})
	c.Send("MULTI\r\nGET key\r\nSET key new\r\nlate\r\nEXEC\r\n")
	c.ExpectNext("+OK", "+QUEUED", "+QUEUED", "+QUEUED", `["old" +OK +LATE]`)
	expectInvalidation(t, c, "key")
}

func TestAKeyThatNeverChangesForgetsReadersThatHaveGone(t *testing.T) {
	const visitors = 300
	r := start(t, setup{})
	for range visitors {
		c := r.connect()
		c.Pipeline([][]string{{"CLIENT", "TRACKING", "on"}, {"GET", "key"}, {"RESET"}})
		c.Close()
	}
	if items := r.Tracking().Items; items > visitors/3 {
		t.Errorf("%d readers are remembered", items)
	}
}

func TestWhatAClientRegistersCountsAsItsMemory(t *testing.T) {
	r := start(t, setup{flags: []string{"--maxmemory-clients", "1mb"}})
	name := strings.Repeat("x", 10<<10)
	for _, words := range []string{"WATCH", "SUBSCRIBE", "PSUBSCRIBE", "CLIENT TRACKING on BCAST PREFIX"} {
		c, before := r.connect(), r.clients.evicted.Load()
		for i := range 110 {
			if _, err := c.Try(append(strings.Fields(words), fmt.Sprint(i, ":", name))...); err != nil {
				break
			}
		}
		harness.Eventually(t, "the eviction of a client for "+words, func() bool { return r.clients.evicted.Load() > before })
	}
	c := r.connect()
	c.Pipeline([][]string{{"WATCH", name}, {"CLIENT", "TRACKING", "on", "BCAST", "PREFIX", name}, {"SUBSCRIBE", name}, {"UNSUBSCRIBE"}, {"PSUBSCRIBE", name}, {"RESET"}})
	if left := r.clients.find(c.Must("CLIENT", "ID").Int()).registeredBytes.Load(); left != 0 {
		t.Errorf("%d bytes still count", left)
	}
}

func TestByDefaultAMonitorThatDoesNotReadIsClosed(t *testing.T) {
	r := start(t, setup{flags: []string{"--maxmemory", "100mb"}})
	r.connect().Must("MONITOR")
	c, key := r.connect(), strings.Repeat("\x00", 256<<10) // shown as four times as much
	for range 90 {
		c.Must("EXISTS", key)
	}
	harness.Eventually(t, "the monitor to be closed", func() bool { return r.monitors.all.Load() == nil })
	c.Must("PING")
}

func TestARedirectIsBrokenOnceItsTargetHasQuit(t *testing.T) {
	r := start(t, setup{})
	c, target := r.connect(), r.connect()
	c.Pipeline([][]string{{"HELLO", "3"}, {"CLIENT", "TRACKING", "on", "REDIRECT", target.Must("CLIENT", "ID").Text}, {"GET", "key"}})
	release := stall(r.disk, memfs.OpSync) // keeps the target connected, for its last replies
	defer release()
	target.Send("SET other 1\r\nQUIT\r\n")
	harness.Eventually(t, "QUIT to run", func() bool { return r.Stats().Commands[r.table.Find([]byte("quit")).ID].Calls > 0 })
	r.submit("SET", "key", "new")
	release()
	c.Send("PING\r\n")
	if reply := c.Receive(); !strings.Contains(reply.String(), "tracking-redir-broken") {
		t.Errorf("got %v and no notice", reply)
	}
}

func TestAFlushForgetsTrackedKeysEvenWhileNobodyTracks(t *testing.T) {
	r := start(t, setup{})
	r.connect().Pipeline([][]string{{"CLIENT", "TRACKING", "on"}, {"GET", "key"}, {"CLIENT", "TRACKING", "off"}, {"FLUSHALL"}})
	if left := r.Tracking(); left != (TrackingCensus{}) {
		t.Errorf("%+v is left", left)
	}
}
