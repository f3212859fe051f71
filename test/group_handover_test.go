package test

import (
	"maps"
	"os"
	"strings"
	"syscall"
	"testing"

	"redoubt/test/harness"
)

func TestGroupHandsOverWithoutLoss(t *testing.T) {
	g := newTrio(t).Start()
	load := startGroupLoad(t, g)
	old := g.AwaitWhole()
	load.addStragglers(old)
	harness.Eventually(t, "SENTINEL FAILOVER to be accepted", func() bool {
		return !harness.Dial(t, "tcp", g.Others(old)[0].SentinelAddr()).Do("SENTINEL", "FAILOVER", "mymaster").IsError()
	})
	g.PrimaryAmong(g.Others(old))
	load.awaitProgress()

	for _, member := range g.Members { // a rolling restart, at its worst: each is the primary in its turn
		g.HandOverTo(member)
		if member.Signal(syscall.SIGTERM); member.Wait() != 0 {
			t.Fatal("the shutdown failed")
		}
		load.awaitProgress()
		g.Start()
	}
	load.finish(g)
}

func TestGroupPrimaryHandsOverBeforeItStops(t *testing.T) {
	g := newTrio(t).Start()
	for _, stop := range []func(*harness.Member){
		func(m *harness.Member) { m.Signal(os.Interrupt) },
		func(m *harness.Member) { m.Connect().Send("SHUTDOWN\r\n") },
	} {
		g.Calmly(func(t testing.TB, old *harness.Member) {
			defer g.Start()
			stop(old)
			old.Wait()
			status := g.PrimaryAmong(g.Others(old)).Status()
			last := ""
			for _, event := range status.Events {
				if event.Kind != "in-sync" && event.Kind != "out-of-sync" {
					last = event.Text
				}
			}
			if !strings.HasPrefix(last, old.Addr()+" has handed over") {
				t.Fatalf("the last change was: %s", last)
			}
		})
	}
}

func TestGroupClosesTheClientsOfADemotedPrimary(t *testing.T) {
	g := newTrio(t).Start()
	g.Calmly(func(_ testing.TB, old *harness.Member) {
		idle, subscriber, blocked, operator := old.Connect(), old.Connect(), old.Connect(), old.Connect()
		idle.Must("SET", "key", "value")
		subscriber.Must("SUBSCRIBE", "news")
		blocked.Send(harness.Encode("BLPOP", "list", "0"))
		old.AwaitInfo("blocked_clients", "1")

		operator.Must("GET", "key")
		operator.Expect("+OK", "GROUP", "FAILOVER")
		for _, c := range []*harness.Client{idle, subscriber, blocked} {
			c.ExpectClosed()
		}
	})
}

func TestGroupFollowsReplicaPriority(t *testing.T) {
	g := newTrio(t)
	first, never, second := g.Members[2], g.Members[0], g.Members[1]
	for member, priority := range map[*harness.Member]string{first: "1", second: "50", never: "0"} {
		member.Flags = append(member.Flags, "--replica-priority", priority)
	}
	g.Start().HandOverTo(second)
	g.Do("SET", "key", "value")
	g.Calmly(func(t testing.TB, primary *harness.Member) {
		defer g.Start()
		primary.Kill()
		if heir := g.PrimaryAmong(g.Others(primary)); heir == never {
			t.Fatal("a copy with priority 0 is the primary")
		}
	})

	never.Do("CONFIG", "SET", "replica-priority", "100")
	g.Calmly(func(t testing.TB, _ *harness.Member) {
		g.HandOverTo(never)
		never.Do("GROUP", "FAILOVER")
		if heir := g.Primary(); heir != first {
			t.Fatalf("%s is the primary, although %s is preferred", heir.Addr(), first.Addr())
		}
	})
	g.Expect(`"value"`, "GET", "key")
}

func TestGroupCarriesScriptsFunctionsAndExpiryAcrossAFailover(t *testing.T) {
	g := newTrio(t).Start()
	g.Do("FUNCTION", "LOAD", "REPLACE", "#!lua name=lib\nredis.register_function('stamp', function(keys) return redis.call('SET', keys[1], redis.call('TIME')[2]) end)")
	g.Do("FCALL", "stamp", "1", "stamped")
	g.Do("EVAL", "redis.call('SELECT', 3) redis.call('SET', 'elsewhere', math.random()) return redis.call('SADD', 'set', 'a', 'b')", "0")
	g.Do("SET", "lasting", "1", "EX", "1000")
	want := g.ExpectEqualCopies()
	g.Do("SET", "fleeting", "1", "PX", "300")

	old := g.Primary()
	old.Kill()
	g.Do("PING")
	g.Start()
	harness.Eventually(t, "the new primary to delete the key that has expired", func() bool { return g.Do("DBSIZE").Int() == 2 })
	if got := g.ExpectEqualCopies(); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	g.Expect("+OK", "FCALL", "stamp", "1", "again")
}

func TestGroupKeepsItsPrimaryThroughLongScripts(t *testing.T) {
	g := newTrio(t, "--busy-reply-threshold", "700").Start()
	const spin = `local function now() local t = redis.call('TIME') return t[1] + t[2] / 1e6 end
		local start = now() while now() - start < 1.5 do end return 1`
	g.Calmly(func(t testing.TB, primary *harness.Member) {
		epoch := primary.Status().Shards[0].Epoch
		primary.Connect().Expect(":1", "EVAL", "redis.call('SET', 'key', 'value') "+spin, "0")
		reader := g.Others(primary)[0].Connect()
		reader.Send(harness.Encode("EVAL_RO", spin, "0"))
		primary.Do("SET", "meanwhile", "1")
		reader.ExpectNext(":1")
		if g.AwaitWhole().Status().Shards[0].Epoch != epoch {
			t.Fatal("there was a failover")
		}
	})
}

func TestGroupFailsOverDespiteEndlessScriptsOnItsReplicas(t *testing.T) {
	g := newTrio(t, "--busy-reply-threshold", "10").Start()
	old := g.AwaitWhole()
	var readers []*harness.Client
	for _, replica := range g.Others(old) {
		reader, other := replica.Connect(), replica.Connect()
		reader.Send(harness.Encode("EVAL_RO", "while true do pcall(function() while true do end end) end", "0"))
		harness.Eventually(t, "the script to run", func() bool {
			reply, err := other.Try("PING")
			return err != nil || reply.IsError() || replica.Status().Shards[0].Primary != old.Status().Self
		})
		readers = append(readers, reader)
	}
	if g.Primary() != old {
		t.Skip("a stall of the machine has caused a failover already")
	}
	old.Kill()
	g.Do("SET", "key", "value")
	for _, reader := range readers {
		if reply, err := reader.Read(); err == nil { // or else it was closed, as after any stall
			expectMentions(t, reply.Text, "needed for a failover")
		}
	}
}
