package test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"redoubt/test/harness"
)

func subscriberOn(node *harness.Member, channel string) *harness.Client {
	subscriber := node.Connect()
	subscriber.Expect(fmt.Sprintf(`["subscribe" %q :1]`, channel), "SUBSCRIBE", channel)
	return subscriber
}

func messageOn(channel, payload string) string {
	return fmt.Sprintf(`["message" %q %q]`, channel, payload)
}

// awaitRelaying publishes on the channel "news" until a message gets through, and returns the others that came before.
func awaitRelaying(t testing.TB, from *harness.Member, subscriber *harness.Client) (others []string) {
	t.Helper()
	var isThrough bool
	harness.Eventually(t, "messages from "+from.Addr(), func() bool {
		from.Do("PUBLISH", "news", "probe")
		for reply := subscriber.Do("PING"); reply.Items[0].Text != "pong"; reply = subscriber.Receive() {
			if payload := reply.Items[2].Text; payload == "probe" {
				isThrough = true
			} else {
				others = append(others, payload)
			}
		}
		return isThrough
	})
	from.Do("PUBLISH", "news", "last")
	for reply := subscriber.Receive(); reply.Items[2].Text != "last"; reply = subscriber.Receive() {
		if payload := reply.Items[2].Text; payload != "probe" {
			others = append(others, payload)
		}
	}
	return others
}

func TestClusterPublishReachesEveryNodeOnceAndInOrder(t *testing.T) {
	const count = 300
	c := harness.StartCluster(t, 2, 1, "--notify-keyspace-events", "KEA")
	c.AddSpares(1)
	c.DespiteStalls(func(t testing.TB) {
		var subscribers []*harness.Client
		for i, node := range c.Members {
			subscriber := node.Connect()
			defer subscriber.Close()
			switch i % 3 {
			case 0:
				subscriber.Must("SUBSCRIBE", "news")
			case 1:
				subscriber.Must("HELLO", "3")
				subscriber.Must("PSUBSCRIBE", "n*")
			case 2:
				subscriber.Pipeline([][]string{{"MULTI"}, {"SUBSCRIBE", "news"}, {"EXEC"}})
			}
			subscribers = append(subscribers, subscriber)
		}
		for i, node := range c.Members {
			var commands [][]string
			for n := range count {
				switch payload := fmt.Sprint(i, " ", n); n % 5 {
				case 3:
					commands = append(commands, []string{"MULTI"}, []string{"PUBLISH", "news", payload}, []string{"EXEC"})
				case 4:
					commands = append(commands, []string{"EVAL", "return redis.call('PUBLISH', 'news', ARGV[1])", "0", payload})
				default:
					commands = append(commands, []string{"PUBLISH", "news", payload})
				}
			}
			if receivers := node.Connect().Pipeline(commands)[0].Int(); receivers != 1 {
				t.Fatalf("PUBLISH counts %d receivers, and the node has one", receivers)
			}
		}
		for _, subscriber := range subscribers {
			next := make([]int, len(c.Members))
			for range count * len(c.Members) {
				items := subscriber.Receive().Items
				payload := items[len(items)-1].Text
				from := int(payload[0] - '0')
				if payload != fmt.Sprint(from, " ", next[from]) {
					t.Fatalf("message %q came when %d was due", payload, next[from])
				}
				next[from]++
			}
		}

		// The key b is in the first shard. Once its log has been applied, nothing more can come by that way.
		primary := c.Owner(0)
		near, far := subscriberOn(primary, "__keyspace@0__:b"), subscriberOn(c.Owner(16383), "__keyspace@0__:b")
		primary.Connect().Pipeline([][]string{{"SET", "b", "1"}, {"PUBLISH", "__keyspace@0__:b", "by hand"}})
		near.ExpectNext(messageOn("__keyspace@0__:b", "set"))
		far.ExpectNext(messageOn("__keyspace@0__:b", "by hand"))
		c.Replicas(primary)[0].CatchUpWith(primary.Server)
		for _, subscriber := range subscribers {
			if reply := subscriber.Do("PING").String(); !strings.Contains(strings.ToLower(reply), "pong") {
				t.Fatalf("one more message came: %s", reply)
			}
		}
	})
}

func TestClusterSubscribeWaitsForASlowNodeButNotForEver(t *testing.T) {
	t.Parallel()
	c := harness.StartCluster(t, 3, 0)
	slow := c.Members[0]
	publisher := slow.Connect()
	slow.Suspend()
	time.AfterFunc(50*time.Millisecond, func() { _ = syscall.Kill(slow.PID(), syscall.SIGCONT) })
	subscriber := subscriberOn(c.Members[1], "news")
	publisher.Must("PUBLISH", "news", "at once")
	subscriber.ExpectNext(messageOn("news", "at once"))

	slow.Suspend()
	subscriber = subscriberOn(c.Members[2], "news")
	c.Members[1].Do("PUBLISH", "news", "from the rest")
	subscriber.ExpectNext(messageOn("news", "from the rest"))
}

func TestClusterPublishWaitsForThePublishersWrites(t *testing.T) {
	c := harness.StartCluster(t, 2, 1)
	for _, commands := range [][][]string{
		{{"SET", "b", "1"}, {"PUBLISH", "news", "written"}},
		{{"MULTI"}, {"PUBLISH", "news", "written"}, {"SET", "b", "2"}, {"EXEC"}},
		{{"EVAL", "redis.call('SET', KEYS[1], 3) redis.call('PUBLISH', 'news', 'written')", "1", "b"}},
	} {
		c.DespiteStalls(func(t testing.TB) {
			primary, subscriber := c.Owner(0), subscriberOn(c.Owner(16383), "news")
			defer subscriber.Close()
			replica := c.Replicas(primary)[0]
			replica.Suspend()
			defer replica.Signal(syscall.SIGCONT)
			publishUncommitted(t, primary, commands)
			subscriber.Expect(`["pong" ""]`, "PING")
			replica.Signal(syscall.SIGCONT)
			subscriber.ExpectNext(messageOn("news", "written"))
		})
	}

	// The replica takes over without the write, which the old primary then undoes.
	c.DespiteStalls(func(t testing.TB) {
		primary, subscriber := c.Owner(0), subscriberOn(c.Owner(16383), "news")
		replica := c.Replicas(primary)[0]
		replica.Kill()
		publishUncommitted(t, primary, [][]string{{"SET", "b", "undone"}, {"PUBLISH", "news", "undone"}})
		primary.Suspend()
		defer primary.Signal(syscall.SIGCONT)
		replica.Start()
		harness.Eventually(t, "the replica to take over", func() bool { return replica.Info("role") == "master" })
		primary.Signal(syscall.SIGCONT)
		c.AwaitWhole()
		c.Owner(0).Connect().Expect(`"3"`, "SET", "b", "3", "GET")
		if others := awaitRelaying(t, primary, subscriber); len(others) > 0 {
			t.Errorf("messages came of a write that was undone: %q", others)
		}
	})
}

// publishUncommitted returns when the commands have run, and their message has had time to travel.
func publishUncommitted(t testing.TB, primary *harness.Member, commands [][]string) {
	t.Helper()
	observer, publisher := primary.Connect(), primary.Connect()
	observer.Must("CONFIG", "RESETSTAT")
	for _, args := range commands {
		publisher.Send(harness.Encode(args...))
	}
	harness.Eventually(t, "PUBLISH to run", func() bool {
		return strings.Contains(observer.Must("INFO", "commandstats").Text, "cmdstat_publish:")
	})
	time.Sleep(50 * time.Millisecond)
}

func TestClusterPublishFollowsTheNodes(t *testing.T) {
	c := harness.StartCluster(t, 2, 0)
	first, spare := c.Members[0], (*harness.Member)(nil)
	for _, change := range []func(){
		func() { spare = c.AddSpares(1)[0] },
		func() {
			spare.Kill()
			newcomer := subscriberOn(c.Members[1], "news") // is not held up by the dead node
			first.Do("PUBLISH", "news", "meanwhile")
			newcomer.ExpectNext(messageOn("news", "meanwhile"))
		},
		func() {
			spare.Kill()
			spare.ChangePort()
		},
	} {
		c.DespiteStalls(func(t testing.TB) {
			subscriber := subscriberOn(first, "news")
			change()
			c.Start()
			awaitRelaying(t, spare, subscriber)
			awaitRelaying(t, first, subscriberOn(spare, "news"))
		})
	}

	subscriber := subscriberOn(first, "news")
	oldID := spare.Do("CLUSTER", "MYID").Text
	spare.Connect().Expect("+OK", "CLUSTER", "RESET", "HARD")
	harness.Eventually(t, "the links of a node that was reset to end", func() bool {
		return !strings.Contains(spare.Do("CLIENT", "LIST").Text, "cmd=group|listen")
	})
	spare.Do("PUBLISH", "news", "from outside")
	harness.Eventually(t, "the old node to be forgotten", func() bool {
		first.Connect().Do("CLUSTER", "FORGET", oldID)
		return len(first.Status().Nodes) < len(c.Members)
	})
	first.Connect().Expect("+OK", "CLUSTER", "MEET", spare.Host, strconv.Itoa(spare.Port))
	if others := awaitRelaying(t, spare, subscriber); len(others) > 0 {
		t.Errorf("messages came from outside the cluster: %q", others)
	}
}

func TestClusterPublishGoesOnlyToSubscribersAndCausesNoFailover(t *testing.T) {
	const payloadBytes, perBurst, bursts = 16 << 10, 64, 32
	const floodBytes = payloadBytes * perBurst * bursts
	c := harness.StartCluster(t, 2, 1)
	burst := slices.Repeat([][]string{{"PUBLISH", "flood", strings.Repeat("x", payloadBytes)}}, perBurst)
	flood := func(from *harness.Member) (sentBytes int) {
		publisher := from.Connect()
		before := publisher.InfoInt("total_net_output_bytes")
		for range bursts {
			publisher.Pipeline(burst)
		}
		return publisher.InfoInt("total_net_output_bytes") - before
	}
	if sentBytes := flood(c.Owner(0)); sentBytes > floodBytes/100 {
		t.Fatalf("%d bytes were sent, and no node has a subscriber", sentBytes)
	}
	far := c.Replicas(c.Owner(16383))[0]
	c.DespiteStalls(func(t testing.TB) {
		primary := c.Owner(0)
		before := primary.Status()
		subscriber := subscriberOn(far, "news")
		sentBytes := flood(primary)
		awaitRelaying(t, primary, subscriber)
		after := primary.Status()
		if !after.HasEpochsOf(before) {
			t.Fatal("a shard has failed over")
		}
		if loggedBytes := after.Node(primary.Addr()).LogEnd - before.Node(primary.Addr()).LogEnd; loggedBytes >= payloadBytes {
			t.Fatalf("%d bytes were logged for the replica", loggedBytes)
		}
		if sentBytes == 0 || sentBytes > floodBytes*3/2 {
			t.Fatalf("%d bytes were sent for %d published, and one node has a subscriber", sentBytes, floodBytes)
		}
	})

	c.DespiteStalls(func(t testing.TB) {
		primary := c.Owner(0)
		primary.Connect().Must("CONFIG", "SET", "client-output-buffer-limit", "replica 2mb 0 0")
		subscriberOn(far, "news")
		far.Suspend()
		defer far.Signal(syscall.SIGCONT)
		if flood(primary); primary.Info("client_output_buffer_limit_disconnections") == "0" {
			t.Fatal("the link of a node that does not read was kept")
		}
		far.Signal(syscall.SIGCONT)
		c.AwaitWhole()
		awaitRelaying(t, primary, subscriberOn(far, "news"))
	})
}
