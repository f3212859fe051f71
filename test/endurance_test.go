package test

import (
	"flag"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"redoubt/test/harness"
)

var endure = flag.Duration("endure", 0, "how long to keep a group under full load; it needs a machine of its own")

const threeSecondScript = `redis.call('INCR', 'scripts')
local started = os.clock()
while os.clock() - started < 3 do end
return redis.call('INCR', 'scripts')`

func TestHardWorkCausesNoFailover(t *testing.T) {
	if *endure == 0 {
		t.Skip("needs -endure, such as 10m, and a machine with nothing else to do")
	}
	g := harness.StartGroup(t, 3)
	primary := g.AwaitWhole()
	epoch := primary.Status().Shards[0].Epoch
	load := exec.CommandContext(t.Context(), "redis-benchmark", "-h", "127.0.0.1", "-p", strconv.Itoa(primary.Port),
		"-l", "-q", "-c", "50", "-P", "16", "-r", "2000000", "-n", "10000000", "SET", "key:__rand_int__", strings.Repeat("v", 64))
	harness.Check(t, load.Start())
	ended := make(chan error, 1)
	go func() { ended <- load.Wait() }()

	c, rounds := primary.Connect(), 0
	for deadline := time.Now().Add(*endure); time.Now().Before(deadline); rounds++ {
		time.Sleep(5 * time.Second)
		for _, member := range g.Members {
			member.Do("BGSAVE", "SCHEDULE")
		}
		c.Must("EVAL", threeSecondScript, "0")
		replica := g.Others(primary)[rounds%2]
		replica.Wipe()
		replica.Launch()
		if g.AwaitWhole() != primary || primary.Status().Shards[0].Epoch != epoch || len(ended) > 0 {
			t.Fatalf("round %d ended in a failover, or without load:\n%s", rounds, primary.Do("GROUP", "STATUS").Text)
		}
	}
	t.Logf("%d rounds, %s full syncs and %s commands, with no failover", rounds, primary.Info("sync_full"), primary.Info("total_commands_processed"))
}
