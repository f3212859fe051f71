package test

import (
	"fmt"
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
