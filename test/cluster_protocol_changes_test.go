package test

import (
	"strconv"
	"strings"
	"testing"

	"redoubt/test/harness"
)

func TestClusterOpenSlotOutlastsFailoversAndIsFinished(t *testing.T) {
	awaitGroupPlace(t)
	n := newLoneNodes(t, 4, "--requirepass", "secret", "--cluster-open-slot-timeout", "0").start()
	n.pairUp(n.meetInChain, false).fillSlotZero()
	n.moveSomeOfSlotZero(n.Owner(9000), 10)
	n.expectRefusal(n.Owner(0), "being moved", "CLUSTER", "DELSLOTS", "0")
	n.expectRefusal(n.Owner(9000), "still hold keys", "CLUSTER", "SETSLOT", "0", "NODE", n.id(n.Owner(9000)))
	for _, slot := range []int{0, 9000} {
		n.Owner(slot).Kill()
		n.Owner(slot)
		n.Start()
	}
	source, target := n.Owner(0), n.Owner(9000)
	n.connect(source).Expect(`"29"`, "GET", keyOfSlotZero(29))
	n.connect(source).Expect("-ASK 0 "+target.Addr(), "GET", keyOfSlotZero(9))
	c := n.connect(target)
	c.Must("ASKING")
	c.Expect(`"9"`, "GET", keyOfSlotZero(9))

	for _, member := range n.Members {
		n.do(member, "CONFIG", "SET", "cluster-open-slot-timeout", "1")
	}
	n.expectSlotZero(target)
}

func TestClusterSlotCommandsDropNoKey(t *testing.T) {
	awaitGroupPlace(t)
	n := newLoneNodes(t, 2).start()
	a, b := n.Members[0], n.Members[1]
	n.meet(a, b)
	n.do(a, "CLUSTER", "ADDSLOTS", "0")
	n.awaitVoters(2)
	n.fillSlotZero()
	n.expectRefusal(a, "still hold keys", "CLUSTER", "DELSLOTS", "0")
	n.expectRefusal(b, "only copy", "CLUSTER", "FORGET", n.id(a))
	n.do(b, "CLUSTER", "DELSLOTS", "0")
	n.expectRefusal(b, "already busy", "CLUSTER", "ADDSLOTS", "0")
	n.expectSlotZero(a)
	n.moveSomeOfSlotZero(b, 10)
	n.do(b, "CLUSTER", "SETSLOT", "0", "STABLE")
	n.expectSlotZero(a)
	n.do(b, "CLUSTER", "SETSLOT", "0", "NODE", n.id(b))
	n.expectSlotZero(b)
}

func TestClusterFailoverRedirectsClients(t *testing.T) {
	awaitGroupPlace(t)
	n := newLoneNodes(t, 4).start()
	n.pairUp(n.meetInChain, true).fillSlotZero()
	for _, option := range [][]string{nil, {"FORCE"}, {"TAKEOVER"}} {
		n.AwaitWhole()
		old := n.Owner(0)
		heir := n.Replicas(old)[0]
		reader, waiter, atHeir := old.Connect(), old.Connect(), heir.Connect()
		reader.Expect(`"1"`, "GET", keyOfSlotZero(1))
		atHeir.Expect("-MOVED 0 "+old.Addr(), "GET", keyOfSlotZero(1))
		waiter.Send(harness.Encode("BLPOP", "{3560}list", "0"))
		old.AwaitInfo("blocked_clients", "1")
		atHeir.Expect("+OK", append([]string{"CLUSTER", "FAILOVER"}, option...)...)
		atHeir.Expect(`"1"`, "GET", keyOfSlotZero(1))
		waiter.ExpectNext("-MOVED 0 " + heir.Addr())
		reader.Expect("-MOVED 0 "+heir.Addr(), "SET", keyOfSlotZero(1), "lost")
	}
}

func TestClusterShowsAShardThatIsDown(t *testing.T) {
	awaitGroupPlace(t)
	n := newLoneNodes(t, 3).start()
	a, b, lost := n.Members[0], n.Members[1], n.Members[2]
	n.meetInChain()
	n.do(a, "CLUSTER", "ADDSLOTSRANGE", "0", "8000")
	n.do(lost, "CLUSTER", "ADDSLOTSRANGE", "8001", "16383")
	n.awaitVoters(3)
	c, id := a.Connect(), n.id(lost)
	if links := c.Must("CLUSTER", "LINKS").String(); !strings.Contains(links, `["direction" "to" "node" "`+id+`"]`) {
		t.Errorf("the links are %s", links)
	}
	if shard := c.Must("CLUSTER", "MYSHARDID").Text; len(shard) != 40 || shard == n.do(b, "CLUSTER", "MYSHARDID").Text {
		t.Errorf("the ID of a shard is %q", shard)
	}

	lost.Kill()
	harness.Eventually(t, "the loss to show", func() bool {
		return strings.Contains(c.Must("CLUSTER", "INFO").Text, "cluster_state:ok\r\ncluster_slots_assigned:16384\r\ncluster_slots_ok:8001\r\n") &&
			strings.Contains(c.Must("CLUSTER", "NODES").Text, " master,fail ") &&
			strings.Contains(n.do(b, "CLUSTER", "NODES").Text, " master,fail ") // each node learns of it in its own time
	})
	c.Expect(":1", "CLUSTER", "COUNT-FAILURE-REPORTS", id)
	c.Expect("+OK", "SET", "b", "served")
	c.Expect("-MOVED 15495 "+lost.Addr(), "GET", "a")
	n.expectRefusal(b, "is down", "CLUSTER", "SETSLOT", "15495", "NODE", n.id(b))

	c.Must("CLUSTER", "FORGET", id)
	c.Expect("-CLUSTERDOWN The cluster is down", "GET", "a")
	n.do(b, "CLUSTER", "ADDSLOTSRANGE", "8001", "16383")
	waiter := b.Connect()
	waiter.Send(harness.Encode("BLPOP", "a", "0"))
	b.AwaitInfo("blocked_clients", "1")
	n.do(b, "CLUSTER", "FLUSHSLOTS")
	waiter.ExpectNext("-CLUSTERDOWN Hash slot not served")
}

func TestClusterResetSparesWhatMayBeTheLastCopy(t *testing.T) {
	awaitGroupPlace(t)
	n := newLoneNodes(t, 2).start()
	n.meetInChain()
	n.do(n.Members[0], "CLUSTER", "ADDSLOTS", "0")
	n.do(n.Members[1], "CLUSTER", "REPLICATE", n.id(n.Members[0]))
	n.awaitVoters(2)
	n.AwaitWhole()
	n.fillSlotZero()
	primary := n.Owner(0)
	replica := n.Replicas(primary)[0]
	replica.CatchUpWith(primary.Server)
	primary.Kill()
	harness.Eventually(t, "the primary to be missed", func() bool { return !replica.Status().Node(primary.Addr()).Live })
	n.expectRefusal(replica, "last copy", "CLUSTER", "RESET")
	n.do(replica, "CLUSTER", "RESET", "HARD")
	n.do(replica, "CLUSTER", "ADDSLOTS", "0")
	replica.Connect().Expect(":0", "DBSIZE")
}

func TestClusterAnnouncesAnotherAddress(t *testing.T) {
	t.Parallel()
	n := newLoneNodes(t, 1, "--shards", "1", "--cluster-announce-ip", "127.0.0.9").start()
	node := n.Owner(0)
	n.do(node, "CONFIG", "SET", "cluster-announce-port", strconv.Itoa(harness.Subject(t).New(t).Port))
	port := n.do(node, "CONFIG", "GET", "cluster-announce-port").Items[1].Text
	harness.Eventually(t, "the announced address", func() bool {
		return strings.HasPrefix(n.do(node, "CLUSTER", "SLOTS").String(), `[[:0 :16383 ["127.0.0.9" :`+port+" ")
	})
	n.do(node, "SET", "key", "served")
}
