package test

import (
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"

	"redoubt/internal/hashslot"
	"redoubt/test/harness"
)

// stuckCluster has two shards and a spare. No plan ends before unstick, since each shard's last slot has a key that crawls.
func stuckCluster(t *testing.T) *harness.Cluster {
	t.Helper()
	c := harness.NewCluster(t, 3, 0, "--cluster-move-rate", "1")
	for _, member := range c.Members {
		member.Flags = append(member.Flags, "--shards", "2")
	}
	c.Start()
	for _, slot := range []int{8191, 16383} {
		c.Owner(slot).Connect().Must("SET", keyOfLastSlot[slot], strings.Repeat("x", 10_000))
	}
	return c
}

var keyOfLastSlot = map[int]string{8191: "last:706", 16383: "last:48176"}

func unstick(c *harness.Cluster) {
	for _, member := range c.Running() {
		member.Connect().Must("CONFIG", "SET", "cluster-move-rate", "0")
	}
}

func expectSlotCounts(t *testing.T, c *harness.Cluster, want map[int]int) {
	t.Helper()
	got := make(map[int]int)
	for _, span := range c.AwaitWhole().Owners {
		got[span.Shard] += span.Last - span.First + 1
	}
	if !maps.Equal(got, want) {
		t.Fatalf("the shards have %v slots, want %v", got, want)
	}
	for slot, key := range keyOfLastSlot {
		c.Owner(slot).Connect().Expect(":10000", "STRLEN", key)
	}
}

func TestRebalanceAndDrainCommands(t *testing.T) {
	t.Parallel()
	c := stuckCluster(t)
	unstick(c)
	first, second := c.Primary(0).Addr(), c.Primary(1).Addr()
	at := func(args ...string) []string { return append(args, "--server", first) }

	failsWith(t, "slots or memory", at("rebalance", "--by", "size")...)
	failsWith(t, "1 or more", at("rebalance", "--shards", "0")...)
	failsWith(t, "none of the others", at("rebalance", "--cancel", "--dry-run")...)
	failsWith(t, "nodes for only 3 shards", at("rebalance", "--shards", "4")...)
	failsWith(t, `no node "nobody:1"`, at("drain", "nobody:1")...)
	failsWith(t, "redoubt drain "+second, at("node", "remove", second)...)
	says(t, "^No slots are being moved", at("rebalance", "--cancel")...)
	says(t, "^No slots are being moved", at("rebalance", "--follow")...)
	says(t, "^Nothing to move", at("rebalance", "--shards", "2")...)
	says(t, `^Would move 5461 slots, to balance 3 shards:\n  shard 0 \(`+first+`\) -> shard 2 .*: 2730 slots\n  shard 1 .*: 2731 slots\nThis was a dry run`,
		at("rebalance", "--dry-run")...)
	says(t, `shard 1 .* -> shard 0 .*: 8192 slots, \d.* KiB`, at("drain", second, "--by", "memory", "--dry-run")...)
	expectSlotCounts(t, c, map[int]int{0: 8192, 1: 8192})

	says(t, `(?s)^Moving 5461 slots.*\nMoved 5461 slots in .*has 3 shards\.\n$`, at("rebalance")...)
	expectSlotCounts(t, c, map[int]int{0: 5462, 1: 5461, 2: 5461})
	removal := says(t, `has 2 shards\.\nThis node is now a spare.*\n  redoubt (node remove `+second+`.*)\n$`, at("drain", second)...)[1]
	expectSlotCounts(t, c, map[int]int{0: 8192, 2: 8192})
	awaitStatus(t, 2, []string{first}, second+` +\w+ +- +- +spare +- `, "2 shards: 2 serving, 0 able to fail over. 1 spare.")
	says(t, "^Nothing to move.*\nThis node is now a spare", at("drain", second)...)
	says(t, "^Removed .* It was a spare", strings.Fields(removal)...)
	if status := awaitStatus(t, 2, []string{first}, "0 spares"); strings.Contains(strings.ToLower(strings.Split(status, "Events:")[0]), "shard 1") {
		t.Errorf("the vacant shard shows:\n%s", status)
	}
}

func TestRebalanceByMemory(t *testing.T) {
	t.Parallel()
	c := harness.StartCluster(t, 2, 0)
	heavy, light := c.Owner(0).Connect(), c.Owner(16383).Connect()
	var writes [][]string
	for i := range 2000 {
		if key := fmt.Sprint("key:", i); hashslot.Of([]byte(key)) < hashslot.Count/2 {
			writes = append(writes, []string{"SET", key, strings.Repeat("x", 1000)})
		}
	}
	heavy.Pipeline(writes)
	keys := heavy.Must("DBSIZE").Int()
	says(t, "^Nothing to move", "rebalance", "--server", c.Members[0].Addr())
	says(t, `(?s)2 shards by memory.*\d KiB.*Moved`, "rebalance", "--by", "memory", "--server", c.Members[0].Addr())
	c.AwaitWhole()
	if a, b := heavy.Must("DBSIZE").Int(), light.Must("DBSIZE").Int(); keys < 900 || a+b != keys || max(a-b, b-a) > keys/20 {
		t.Errorf("%d keys have become %d and %d", keys, a, b)
	}
	says(t, "^Nothing to move", "rebalance", "--by", "memory", "--server", c.Members[0].Addr())
}

func TestAPlanCanBeJoinedAndCancelled(t *testing.T) {
	t.Parallel()
	c := stuckCluster(t)
	leaver := c.Primary(1).Addr()
	at := func(args ...string) []string { return append(args, "--server", c.Members[0].Addr()) }
	const cancelled = "^The plan is cancelled, with 0 of 8192 slots moved"

	starter := watch(t, nil, at("drain", leaver)...)
	starter.await("^Moving 8192 slots, to drain shard 1")
	awaitStatus(t, 2, []string{leaver}, "Moving slots, to drain shard 1: 0 of 8192 are moved")
	failsWith(t, "being moved already, to drain shard 1", at("drain", c.Primary(0).Addr())...)
	failsWith(t, "being moved already", at("rebalance", "--shards", "2")...)
	runs := []*watched{starter, watch(t, nil, at("drain", leaver)...), watch(t, nil, at("rebalance")...), watch(t, nil, at("rebalance", "--follow")...)}
	for _, joiner := range runs[1:] {
		joiner.await("^A plan is running already, with 8192 of 8192 slots left")
	}
	harness.Check(t, starter.process.Process.Signal(os.Interrupt))
	for _, run := range runs {
		run.await(cancelled)
		run.expectExit(2)
	}

	starter = watch(t, nil, at("drain", leaver)...)
	starter.await("^Moving")
	says(t, "^Cancelled the plan to drain shard 1", at("rebalance", "--cancel")...)
	starter.await(cancelled)
	starter.expectExit(2)
	expectSlotCounts(t, c, map[int]int{0: 8192, 1: 8192})
}

func TestRebalanceOutlivesTheNodeThatItAsked(t *testing.T) {
	t.Parallel()
	c := stuckCluster(t)
	target := c.Primary(2)
	run := watch(t, nil, "rebalance", "--server", target.Addr())
	run.await("^Ctrl-C cancels")
	target.Kill()
	unstick(c)
	run.await("^A move was rolled back.*" + target.Addr())
	run.await("^Waiting: shard 2 has no serving primary, and " + target.Addr() + " is silent")
	target.Launch()
	run.await("^Moved 5461 slots")
	run.expectExit(0)
	expectSlotCounts(t, c, map[int]int{0: 5462, 1: 5461, 2: 5461})
}

func TestSlotsMoveOnlyInACluster(t *testing.T) {
	t.Parallel()
	failsWith(t, "not in a group", "rebalance", "--server", harness.Start(t).Addr())
	failsWith(t, "not a cluster", "drain", "db1:6379", "--server", harness.StartGroup(t, 1).AwaitWhole().Addr())
}
