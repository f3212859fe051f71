package test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"redoubt/test/harness"
)

// The channels {b}... are in slot 3300, and {f}... in 3168. Both start in the first of two shards.
const movingSlot = "3300"

// shardSubscriber is a client that has subscribed to {b} and {f}.
type shardSubscriber struct {
	*harness.Client
	push string // what its pushes start with
}

func subscribeToShards(nodes ...*harness.Server) (subscribers []shardSubscriber) {
	for _, node := range nodes {
		for protocol, push := range map[string]string{"2": "", "3": ">"} {
			s := shardSubscriber{node.Connect(), push}
			s.Must("HELLO", protocol)
			s.Expect(push+`["ssubscribe" "{b}" :1]`, "SSUBSCRIBE", "{b}")
			s.Expect(push+`["ssubscribe" "{f}" :2]`, "SSUBSCRIBE", "{f}")
			subscribers = append(subscribers, s)
		}
	}
	return subscribers
}

func expectPushes(subscribers []shardSubscriber, wants ...string) {
	for _, s := range subscribers {
		for _, want := range wants {
			s.ExpectNext(s.push + want)
		}
	}
}

// useShardChannels is what Redis and Redoubt must both do. It moves a slot from owner to other.
func useShardChannels(t testing.TB, owner, replica, other *harness.Server) {
	t.Helper()
	moved := "-MOVED " + movingSlot + " " + owner.Addr()
	here, there := owner.Connect(), other.Connect()
	there.Expect(moved, "SSUBSCRIBE", "{b}")
	there.Expect(moved, "SUNSUBSCRIBE", "{b}")
	there.Expect(moved, "SPUBLISH", "{b}", "astray")
	there.Expect(`["sunsubscribe" nil :0]`, "SUNSUBSCRIBE")
	here.Expect("-CROSSSLOT Keys in request don't hash to the same slot", "SSUBSCRIBE", "{b}", "{f}")

	subscribers := subscribeToShards(owner, replica)
	here.Expect(`["{b}" :2 "{c}" :0]`, "PUBSUB", "SHARDNUMSUB", "{b}", "{c}")
	there.Expect(`[]`, "PUBSUB", "SHARDCHANNELS")
	here.Expect(":0", "PUBLISH", "{b}", "of the other kind")
	here.Expect(":2", "SPUBLISH", "{b}", "plain")
	here.Pipeline([][]string{{"MULTI"}, {"SPUBLISH", "{b}", "queued"}, {"EXEC"}})
	here.Expect(":2", "EVAL", "return redis.call('SPUBLISH', KEYS[1], 'scripted')", "1", "{b}")
	expectPushes(subscribers, `["smessage" "{b}" "plain"]`, `["smessage" "{b}" "queued"]`, `["smessage" "{b}" "scripted"]`)

	ownerID, otherID := here.Must("CLUSTER", "MYID").Text, there.Must("CLUSTER", "MYID").Text
	there.Must("CLUSTER", "SETSLOT", movingSlot, "IMPORTING", ownerID)
	here.Must("CLUSTER", "SETSLOT", movingSlot, "MIGRATING", otherID)
	here.Expect(":2", "SPUBLISH", "{b}", "while open")
	there.Expect(moved, "SPUBLISH", "{b}", "too soon")
	there.Must("ASKING")
	there.Expect(":0", "SPUBLISH", "{b}", "unheard")
	expectPushes(subscribers, `["smessage" "{b}" "while open"]`)

	there.Must("CLUSTER", "SETSLOT", movingSlot, "NODE", otherID)
	here.Must("CLUSTER", "SETSLOT", movingSlot, "NODE", otherID)
	expectPushes(subscribers, `["sunsubscribe" "{b}" :1]`)
	here.Expect(`["{f}"]`, "PUBSUB", "SHARDCHANNELS")
	here.Expect(":2", "SPUBLISH", "{f}", "stays")
	expectPushes(subscribers, `["smessage" "{f}" "stays"]`)
	for _, s := range subscribers {
		s.Expect("-MOVED "+movingSlot+" "+other.Addr(), "SSUBSCRIBE", "{b}")
		s.Expect(s.push+`["sunsubscribe" "{f}" :0]`, "SUNSUBSCRIBE")
		s.Expect("+PONG", "PING")
	}
	arrived := other.Connect()
	arrived.Must("SSUBSCRIBE", "{b}")
	there.Expect(":1", "SPUBLISH", "{b}", "moved")
	arrived.ExpectNext(`["smessage" "{b}" "moved"]`)
}

func TestShardChannelsOfRedisCluster(t *testing.T) {
	t.Parallel()
	owner, meetOwner := harness.StartRedisClusterNode(t)
	replica, meetReplica := harness.StartRedisClusterNode(t)
	other, _ := harness.StartRedisClusterNode(t)
	owner.Do("CLUSTER", "ADDSLOTSRANGE", "0", "8191")
	other.Do("CLUSTER", "ADDSLOTSRANGE", "8192", "16383")
	for i, node := range []*harness.Server{replica, owner, other} {
		node.Do("CLUSTER", "SET-CONFIG-EPOCH", strconv.Itoa(i+1))
	}
	replica.Do(meetOwner...)
	other.Do(meetOwner...)
	other.Do(meetReplica...)
	ownerID := owner.Do("CLUSTER", "MYID").Text
	harness.Eventually(t, "the replica to know its primary", func() bool { return !replica.Connect().Do("CLUSTER", "REPLICATE", ownerID).IsError() })
	for _, node := range []*harness.Server{owner, replica, other} {
		harness.Eventually(t, "the cluster to form", func() bool {
			return strings.Contains(node.Do("CLUSTER", "INFO").Text, "cluster_state:ok") && strings.Contains(node.Do("CLUSTER", "NODES").Text, "slave")
		})
	}
	useShardChannels(t, owner, replica, other)
}

func TestShardChannelsAsInRedisCluster(t *testing.T) {
	c := harness.StartCluster(t, 2, 1)
	c.DespiteStalls(func(t testing.TB) {
		owner := c.Owner(0)
		for _, node := range []*harness.Member{c.Owner(16383), owner} { // undo an earlier attempt
			node.Do("CLUSTER", "SETSLOT", movingSlot, "STABLE")
			node.Do("CLUSTER", "SETSLOT", movingSlot, "NODE", owner.Do("CLUSTER", "MYID").Text)
		}
		c.AwaitWhole()
		useShardChannels(t, owner.Server, c.Replicas(owner)[0].Server, c.Owner(16383).Server)
	})
}

func TestShardChannelsOutliveAFailoverButNotAMove(t *testing.T) {
	c := harness.StartCluster(t, 2, 1)
	c.DespiteStalls(func(testing.TB) {
		old := c.Owner(0)
		heir := c.Replicas(old)[0]
		heir.Connect().Expect("-MOVED "+movingSlot+" "+old.Addr(), "SPUBLISH", "{b}", "on a replica")
		subscribers := subscribeToShards(old.Server, heir.Server)
		heir.Connect().Must("CLUSTER", "FAILOVER")
		heir.AwaitInfo("role", "master")
		c.AwaitWhole()
		heir.Connect().Must("SPUBLISH", "{b}", "handed over")
		expectPushes(subscribers, `["smessage" "{b}" "handed over"]`)

		heir.Kill()
		c.Start()
		c.Owner(0).Connect().Must("SPUBLISH", "{b}", "after a crash")
		expectPushes(subscribers[:2], `["smessage" "{b}" "after a crash"]`)
	})

	c.DespiteStalls(func(t testing.TB) {
		c.Owner(0).Do("GROUP", "REBALANCE", "SHARDS", "2") // undo an earlier attempt
		c.AwaitWhole()
		source := c.Owner(3300)
		subscribers := subscribeToShards(source.Server, c.Replicas(source)[0].Server)
		publisher, accepted := source.Connect(), 0
		source.Connect().Must("GROUP", "DRAIN", source.Addr())
		for !publisher.Do("SPUBLISH", "{b}", strconv.Itoa(accepted)).IsError() {
			accepted++
		}
		for i, s := range subscribers {
			received := 0
			for channels := 2; channels > 0; {
				reply := s.Receive()
				if reply.Items[0].Text == "sunsubscribe" {
					channels--
				} else if received++; reply.String() != fmt.Sprintf(`%s["smessage" "{b}" "%d"]`, s.push, received-1) {
					t.Fatalf("message %d is %v", received-1, reply)
				}
			}
			if isOnSource := i < 2; isOnSource && received != accepted { // a replica may learn of the move first
				t.Fatalf("%d of %d messages came before the slot left", received, accepted)
			}
		}
	})
}
