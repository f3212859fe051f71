package test

import (
	"slices"
	"strings"
	"testing"

	"redoubt/test/harness"
)

func TestClusterServesItsOtherShardsWhileOneIsDown(t *testing.T) {
	awaitGroupPlace(t)
	c := harness.StartCluster(t, 3, 0)
	low, high := c.Owner(lowSlot), c.Owner(highSlot)
	low.Do("SET", lowTag, "low")
	low.Kill()
	harness.Eventually(t, "the loss to be noticed", func() bool { return !high.Status().Node(low.Addr()).Live })
	client := high.Crash().Connect() // it takes a decision for this one to serve again
	c.Owner(highSlot)
	harness.Eventually(t, "a write", func() bool { return !client.Do("SET", highTag, "high").IsError() })
	if info := client.Must("CLUSTER", "INFO").Text; !strings.Contains(info, "cluster_state:ok") {
		t.Errorf("CLUSTER INFO says:\n%s", info)
	}
	c.Start().ExpectSoundData().Expect(t, harness.Dataset{
		`db0 "{a}"`: `string expiring at -1 "high"`, `db0 "{b}"`: `string expiring at -1 "low"`,
	}, "once all are back")
}

func TestClusterMakesGoodACopyThatIsWipedOrLost(t *testing.T) {
	awaitLargeClusterPlace(t)
	c := harness.StartCluster(t, 2, 1, "--cluster-replace-after", "2")
	load := startSlotLoad(t, c)
	c.Owner(lowSlot).Wipe()
	c.Start()

	spare := c.AddSpares(1)[0]
	lost := c.Owner(highSlot)
	shard := lost.Status().Node(lost.Addr()).Shard
	lost.Kill()
	harness.Eventually(t, "a spare to take the place", func() bool {
		status := spare.Status()
		return status.Node(lost.Addr()).Shard != shard && len(slices.DeleteFunc(status.Nodes, func(n harness.NodeStatus) bool { return n.Shard != shard || !n.InSync })) == 2
	})
	load.awaitSuccesses(1000)
	lost.Launch() // as a spare, whose old keys must go
	load.finish(c)
}
