package test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"redoubt/test/harness"
)

func TestStatusAndFailoverInACluster(t *testing.T) {
	t.Parallel()
	c := harness.StartCluster(t, 2, 1, "--availability-zone", "east")
	var follower string
	harness.Eventually(t, "a voter's view through a node that is none", func() bool {
		nodes := c.AwaitWhole().Nodes
		follower = nodes[slices.IndexFunc(nodes, func(n harness.NodeStatus) bool { return !n.Voter })].Address
		return !strings.Contains(awaitStatus(t, 0, []string{follower}), "as "+follower+" sees it")
	})
	awaitStatus(t, 0, []string{follower}, `(?m)^NODE +ID +SHARD +SLOTS +ZONE +ROLE +IN SYNC +VOTER +LAG BYTES +LAST HEARD$`,
		`0 +8192 +east +primary .*\n.* 0 +8192 +east +replica .*\n.* 1 +8192 +east +primary .*\n.* 1 +8192 +east +replica `,
		"The cluster is healthy", "2 shards: 2 serving, 2 able to fail over. 0 spares.")

	failover := func(flags ...string) []string { return append([]string{"failover", "--server", follower}, flags...) }
	failsWith(t, "say which with --shard N", failover()...)
	failsWith(t, "there is no shard 2", failover("--shard", "2")...)
	failsWith(t, "none of the others", failover("--shard", "1", "--to", follower)...)
	old := c.Primary(1).Addr()
	if named := says(t, `^Failed over in .* The primary of shard 1 is (\S+)\.\n$`, failover("--shard", "1")...)[1]; named == old || named != c.Primary(1).Addr() {
		t.Fatalf("the primary went from %s to %s, but the command named %s", old, c.Primary(1).Addr(), named)
	}
	c.AwaitWhole()
	says(t, "The primary of shard 1 is "+old, failover("--to", old)...)
	failsWith(t, "only the 8192 slots of its own shard", "refound", "--server", follower)
}

func TestStatusTellsOneShardDownFromAll(t *testing.T) {
	t.Parallel()
	c := harness.StartCluster(t, 3, 0)
	survivor, first, second := c.Primary(0), c.Primary(1), c.Primary(2)
	first.Kill()
	awaitStatus(t, 4, []string{survivor.Addr()}, "is partly serving", "3 shards: 2 serving", "Not serving: shard 1, with 5462 slots")
	second.Kill()
	awaitStatus(t, 4, []string{survivor.Addr()}, "Not serving: shards 1, 2")

	awaitStatus(t, 3, []string{cannedCluster(t, 2, func(int) bool { return true })}, "is not serving")
	awaitStatus(t, 3, []string{harness.Start(t, "--cluster-enabled", "yes").Addr()}, "16384 slots have no owner")
}

// cannedCluster has shards of two copies, and a vacant record after them. The node that answers is no voter, and no voter answers.
func cannedCluster(t *testing.T, shardCount int, isDown func(shard int) bool) (address string) {
	t.Helper()
	var nodes, shards, owners, problems []string
	for shard := range shardCount {
		for id := 2*shard + 1; id <= 2*shard+2; id++ {
			nodes = append(nodes, fmt.Sprintf(`{"id":"%x","address":"node-%d","shard":%d,"live":%t,"in_sync":true}`, id, id, shard, !isDown(shard)))
		}
		shards = append(shards, fmt.Sprintf(`{"primary":"%x","in_use":true,"serving":%t,"can_fail_over":true}`, 2*shard+1, !isDown(shard)))
		owners = append(owners, fmt.Sprintf(`{"first":%d,"last":%d,"shard":%d}`, shard*16384/shardCount, (shard+1)*16384/shardCount-1, shard))
		if isDown(shard) {
			problems = append(problems, fmt.Sprintf(`"trouble %d"`, shard))
		}
	}
	view := fmt.Sprintf(`{"self":"1","group":"g","leader":"2","cluster":true,"nodes":[%s],"shards":[%s,{}],"owners":[%s],"problems":[%s]}`,
		strings.Join(nodes, ","), strings.Join(shards, ","), strings.Join(owners, ","), strings.Join(problems, ","))
	return cannedServer(t, fmt.Sprintf("$%d\r\n%s\r\n", len(view), view))
}

func TestStatusOfHundredsOfNodesStaysShort(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		down, exit, mostLines int
		want                  string
	}{
		{0, 0, 3, "400 shards: 400 serving"},
		{1, 4, 15, `(?m)^node-800 +\w+ +399 +41 +replica \(silent\) +yes +no +- +-$`},
		{100, 4, 70, `and 88 more \(--all`},
	} {
		address := cannedCluster(t, 400, func(shard int) bool { return shard >= 400-test.down })
		if output := awaitStatus(t, test.exit, []string{address}, test.want); strings.Count(output, "\n") > test.mostLines {
			t.Errorf("with %d shards down:\n%s", test.down, output)
		}
		output := awaitStatus(t, test.exit, []string{address, "--all"})
		if nodes, problems := strings.Count(output, "node-"), strings.Count(output, "trouble"); nodes != 800 || problems != test.down {
			t.Errorf("--all lists %d nodes and %d problems", nodes, problems)
		}
	}
}
