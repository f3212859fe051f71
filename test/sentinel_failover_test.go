package test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/redis/go-redis/v9"

	"redoubt/test/harness"
)

// awaitEvents reads until a subscriber to a pattern has had some events, in order. Each is given as its channel and the start of its text.
func awaitEvents(t *testing.T, c *harness.Client, wants ...string) {
	t.Helper()
	var seen []string
	for len(wants) > 0 {
		message, err := c.Read()
		if err != nil {
			t.Fatalf("no %q, after %q: %v", wants[0], seen, err)
		}
		event := strings.Join(message.Texts()[2:], " ")
		if seen = append(seen, event); strings.HasPrefix(event, wants[0]) {
			wants = wants[1:]
		}
	}
}

func hostAndPort(member *harness.Member) string { return fmt.Sprint("127.0.0.1 ", member.Port) }

func TestSentinelPublishesFailovers(t *testing.T) {
	t.Parallel()
	g := harness.StartGroup(t, 3)
	old := g.Primary()
	watcher := g.Others(old)[0]
	events := dialSentinel(t, watcher)
	events.Must("HELLO", "3")
	events.Must("PSUBSCRIBE", "*")

	old.Kill()
	next := g.PrimaryAmong(g.Others(old))
	asPrimary := "master mymaster " + hostAndPort(old)
	asReplica := fmt.Sprintf("slave %s %s @ mymaster ", old.Addr(), hostAndPort(old))
	awaitEvents(t, events, "+sdown "+asPrimary, "+odown "+asPrimary+" #quorum ", "+failover-end "+asPrimary,
		"+switch-master mymaster "+hostAndPort(old), "+slave "+asReplica, "+sdown "+asReplica)
	c := dialSentinel(t, next)
	for _, replica := range c.Must("SENTINEL", "REPLICAS", "mymaster").Items {
		if fields := sentinelFields(replica); fields["name"] == old.Addr() && (fields["flags"] != "s_down,slave,disconnected" || fields["master-link-status"] != "err") {
			t.Errorf("the dead server is described as %v", fields)
		}
	}

	g.Start()
	awaitEvents(t, events, "-sdown "+asReplica)
	harness.Eventually(t, "a planned failover", func() bool {
		old = g.AwaitWhole()
		return c.Do("SENTINEL", "FAILOVER", "mymaster").Text == "OK"
	})
	announced := strings.Join(c.Must("SENTINEL", "GET-MASTER-ADDR-BY-NAME", "mymaster").Texts(), " ")
	awaitEvents(t, events, fmt.Sprintf("+switch-master mymaster %s %s", hostAndPort(old), announced))

	for _, replica := range g.Others(g.AwaitWhole()) {
		replica.Do("CONFIG", "SET", "replica-priority", "0")
	}
	awaitCheck(t, c, "NOGOODSLAVE", "nofailover")
	expectSentinelError(t, c, "NOGOODSLAVE", "SENTINEL", "FAILOVER", "mymaster")
}

// awaitCheck waits for CKQUORUM to start with a word, while INFO gives a status.
func awaitCheck(t *testing.T, c *harness.Client, word, status string) {
	t.Helper()
	harness.Eventually(t, word+" and status="+status, func() bool {
		return strings.HasPrefix(c.Do("SENTINEL", "CKQUORUM", "mymaster").Text, word+" ") && strings.Contains(c.Info("master0"), "status="+status+",")
	})
}

func TestSentinelLeadsGoRedisThroughFailovers(t *testing.T) {
	t.Parallel()
	g := harness.StartGroup(t, 3, "--requirepass", "secret")
	client := redis.NewFailoverClient(&redis.FailoverOptions{MasterName: "mymaster", SentinelAddrs: g.SentinelAddrs(), SentinelPassword: "secret", Password: "secret"})
	defer client.Close() //nolint:errcheck // the test is over
	sentinel := redis.NewSentinelClient(&redis.Options{Addr: g.Members[0].SentinelAddr(), Password: "secret"})
	defer sentinel.Close() //nolint:errcheck // the test is over
	ctx, acknowledged := t.Context(), []string{}
	write := func() {
		key := strconv.Itoa(len(acknowledged))
		harness.Eventually(t, "a write", func() bool { return client.Set(ctx, key, "x", 0).Err() == nil })
		acknowledged = append(acknowledged, key)
	}

	write()
	harness.Eventually(t, "a planned failover", func() bool { return sentinel.Failover(ctx, "mymaster").Err() == nil })
	write()
	primary := g.AwaitWhole()
	if described, err := sentinel.Master(ctx, "mymaster").Result(); err != nil || described["port"] != strconv.Itoa(primary.Port) {
		t.Errorf("the primary at %s is described as %v: %v", primary.Addr(), described, err)
	}
	if replicas, err := sentinel.Replicas(ctx, "mymaster").Result(); err != nil || len(replicas) != 2 {
		t.Errorf("the replicas are %v: %v", replicas, err)
	}
	primary.Kill()
	write()
	if count, err := client.Exists(ctx, acknowledged...).Result(); err != nil || int(count) != len(acknowledged) {
		t.Errorf("%d of %d keys exist: %v", count, len(acknowledged), err)
	}
}

// asWitness makes a member one that `redoubt sentinel` runs.
func asWitness(member *harness.Member) *harness.Member {
	member.Program = harness.Program{member.Program[0], "sentinel"}
	return member
}

func TestTwoServersAndASentinelSurviveAnyLoss(t *testing.T) {
	t.Parallel()
	g := harness.NewGroup(t, 3)
	witness := asWitness(g.Members[0])
	g.Start()
	var keys []string
	for _, choose := range []func() *harness.Member{
		g.Primary,
		func() *harness.Member {
			return g.Members[slices.IndexFunc(g.Members[1:], func(m *harness.Member) bool { return m != g.Primary() })+1]
		},
		func() *harness.Member { return witness },
	} {
		lost := choose()
		lost.Kill()
		keys = append(keys, strconv.Itoa(len(keys)))
		harness.Eventually(t, "a write without "+lost.Addr(), func() bool {
			reply, err := g.PrimaryAmong(g.Others(lost)).Connect().Try("SET", keys[len(keys)-1], "x")
			return err == nil && reply.Text == "OK"
		})
		g.Start()
	}
	g.Primary().Connect().Expect(":3", append([]string{"EXISTS"}, keys...)...)

	c := witness.Connect()
	harness.Eventually(t, "a failover through the sentinel", func() bool { return c.Do("GROUP", "FAILOVER").Text == "OK" })
	expectSentinelError(t, c, "ERR unknown command", "SET", "a", "b")
	witness.Signal(syscall.SIGTERM)
	if status := witness.Wait(); status != 0 {
		t.Errorf("SIGTERM ends a sentinel with status %d", status)
	}
}

func TestRecreatedSentinelTakesTheOldOnesPlace(t *testing.T) {
	t.Parallel()
	g := harness.NewGroup(t, 3)
	witness := asWitness(g.Members[2])
	g.Start()
	c := dialSentinel(t, g.Members[0])
	for _, port := range []int{witness.Port, harness.Subject(t).New(t).Port} {
		oldID := witness.Do("SENTINEL", "MYID").Text
		witness.Wipe()
		awaitCheck(t, c, "NOQUORUM", "nofailover")

		witness.Port = port
		witness.Flags = []string{"--peers", g.Peers()}
		g.Start()
		awaitCheck(t, c, "OK", "ok")
		known := strings.Join(c.Must("SENTINEL", "SENTINELS", "mymaster").Texts(), " ")
		if strings.Contains(known, oldID) || !strings.Contains(known, witness.Do("SENTINEL", "MYID").Text) || c.Info("sentinel_voters") != "3" {
			t.Errorf("with %s voters, the sentinels are %s", c.Info("sentinel_voters"), known)
		}
	}
	primary := g.Primary()
	primary.Kill()
	g.PrimaryAmong(g.Others(primary))
}
