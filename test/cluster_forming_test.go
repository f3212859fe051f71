package test

import (
	"fmt"
	"path/filepath"
	"testing"

	"redoubt/test/harness"
)

func TestClusterSplitsItsSlotsEvenly(t *testing.T) {
	c := harness.StartCluster(t, 3, 1)
	if got := fmt.Sprint(c.AwaitWhole().Owners); got != "[{0 5460 0} {5461 10922 1} {10923 16383 2}]" {
		t.Errorf("the slots are split as %s", got)
	}
	for shard := range 3 {
		if replicas := c.Replicas(c.Primary(shard)); len(replicas) != 1 {
			t.Errorf("shard %d has %d replicas", shard, len(replicas))
		}
	}
}

func TestALoneNodeKeepsADumpThatCameBeforeItsSlots(t *testing.T) {
	harness.RedoubtOnly(t)
	source, node := harness.Start(t), harness.Start(t, "--cluster-enabled", "yes", "--appendonly", "no", "--save", "")
	source.Do("SET", "key", "value")
	source.Do("SAVE")
	node.Do("CLUSTER", "FLUSHSLOTS") // which waits for its founding
	node.Kill()
	writeFile(t, filepath.Join(node.Dir, "dump.rdb"), readFile(t, filepath.Join(source.Dir, "dump.rdb")))
	node.Start().Do("CLUSTER", "ADDSLOTSRANGE", "0", "16383")
	node.Connect().Expect(`"value"`, "GET", "key")
}
