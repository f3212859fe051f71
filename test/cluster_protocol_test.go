package test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"redoubt/test/grammar"
	"redoubt/test/harness"
)

func TestClusterRepliesEqualRedis(t *testing.T) {
	awaitGroupPlace(t)
	harness.RedoubtOnly(t)
	redis, ours := newStage(t, newRedisClusterNode), newStage(t, newOurClusterNode)
	for _, name := range slices.Sorted(maps.Keys(clusterScripts)) {
		for _, protocol := range []string{"2", "3"} {
			redis.begin(protocol)
			ours.begin(protocol)
			expectAlike(t, ours, redis, clusterScripts[name])
		}
	}
	expectAlike(t, ours, redis, `
		a CLUSTER ADDSLOTS 16001 16002
		a CLUSTER DELSLOTS 16002
		a CLUSTER ADDSLOTSRANGE 16002 16100 16101 16383
		~b CLUSTER INFO
		~b CLUSTER SLOTS`)
}

func TestClusterDifferential(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	redis, _ := newRedisClusterNode(t)
	redis.Start().Do("CLUSTER", "ADDSLOTSRANGE", "0", "16383")
	d := &differential{
		t: t, redis: redis, ours: harness.Start(t, append([]string{"--cluster-enabled", "yes", "--shards", "1"}, durable...)...),
		commands: grammar.New(*seed, *rules), rng: rand.New(rand.NewPCG(*seed, 1)),
	}
	d.commands.KeyPrefix = "{tag}"
	d.skips = func(args []string) bool { // Redis 7.2 refuses even a pattern that stays in the slot
		return strings.HasPrefix(strings.ToUpper(args[0]), "SORT") && keywordAt(args, "GET") != 0
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the last commands were:\n%s", strings.Join(d.history[max(0, len(d.history)-10):], "\n"))
		}
	})
	awaitAccepted(t, redis, "GET", "key")
	awaitAccepted(t, d.ours, "GET", "key")
	d.play(*length / 6)
	awaitAccepted(t, d.ours.Crash(), "GET", "key")
	d.ours.ExpectDataset(redis.Dataset(), "after replaying the log")
}
