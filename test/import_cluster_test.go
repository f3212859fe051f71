package test

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"redoubt/test/grammar"
	"redoubt/test/harness"
)

func TestImportFollowsEveryKindOfServer(t *testing.T) {
	t.Parallel()
	peers := maps.Clone(replicationPeers)
	ours := peers["Redis 8.8"]
	ours.program, ours.extras = harness.Subject, ours.extras|harness.Filters
	peers["Redoubt"] = ours
	for name, peer := range peers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			source, target := startSource(t, peer.program, "--appendonly", "no"), harness.Start(t, withoutSyncs...)
			workload := harness.NewWorkload(*seed, peer.extras)
			workload.Fill(source)
			createConsumers(source)
			source.Do("FUNCTION", "LOAD", counterLibrary)
			running := launchImport(t, target.Addr(), source.Addr())
			harness.Eventually(t, "the import to follow", func() bool {
				scribble(source, workload, 1)
				return running.hasSaid("Following.")
			})
			source.Connect().Expect(":1", "CLIENT", "KILL", "TYPE", "replica")
			scribble(source, workload, 10)
			source.Do("SWAPDB", "5", "6")
			running.cutOver()
			source.ExpectSyncs(1, 1)
			want := source.Dataset()
			if name == "Redis 7.2" {
				excuseEntriesRead(want, target.Dataset())
			}
			target.ExpectDataset(want, "after the cut-over")
			expectLibrary(t, target)
			target.Crash().ExpectDataset(want, "from the target's log")
		})
	}
}

// excuseEntriesRead takes from got a count of consumer groups that Redis 7.2 sends to no replica.
func excuseEntriesRead(want, got harness.Dataset) {
	count := regexp.MustCompile(`"entries-read" \S+`)
	for key := range want {
		if count.ReplaceAllString(want[key], "") == count.ReplaceAllString(got[key], "") {
			want[key] = got[key]
		}
	}
}

// Redis does not send all that it does, so the measure is a replica of its own.
func TestImportAppliesEveryWrite(t *testing.T) {
	t.Parallel()
	flags := []string{"--hll-sparse-max-bytes", "1mb"}
	source, target := startSource(t, harness.Redis, flags...), harness.Start(t, withoutSyncs...)
	replica := startSource(t, harness.Redis, flags...).Follow(source)
	running := startImport(t, target.Addr(), source.Addr())
	round := 0
	playGrammar(t, source, []string{*rules}, func() {
		round++
		source.Do("SET", "round", fmt.Sprint(round))
		harness.Eventually(t, "the round to arrive", func() bool {
			return !running.hasSaid("Cut over") && target.Do("GET", "round").Text == fmt.Sprint(round)
		})
		replica.CatchUpWith(source)
		target.ExpectDataset(replica.Dataset(), "after random commands")
	})
	running.cutOver()
}

func TestImportFromARedisClusterThatFailsOver(t *testing.T) {
	t.Parallel()
	nodes, cluster := startRedisCluster(t), harness.StartCluster(t, 3, 0, withoutSyncs...)
	heir, oldID := joinRedisCluster(t, nodes...), nodes[0].Do("CLUSTER", "MYID").Text
	harness.Eventually(t, "the replica to join", func() bool { return !heir.Connect().Do("CLUSTER", "REPLICATE", oldID).IsError() })
	heir.AwaitInfo("master_link_status", "up")
	commands := grammar.New(*seed, "commands/basic.txt")
	write := func(round int) { // each node refuses what is the other's
		batch := counting(round)
		for range 300 {
			if args := commands.Next(); !isUnportable(args, false) && !strings.HasPrefix(strings.ToUpper(args[0]), "FLUSH") {
				batch = append(batch, args)
			}
		}
		for _, node := range nodes {
			c := node.Connect()
			for _, args := range batch {
				c.Do(args...)
			}
			c.Do("FUNCTION", "LOAD", "REPLACE", fmt.Sprint(counterLibrary, " -- ", round))
		}
	}
	write(0)
	harness.Eventually(t, "the replica to be known", func() bool { return len(nodes[0].Do("CLUSTER", "REPLICAS", oldID).Items) == 1 })
	running := startImport(t, cluster.Members[0].Addr(), nodes[1].Addr(), nodes[0].Addr())
	write(1)
	heir.CatchUpWith(nodes[0])
	nodes[0].Kill()
	heir.Connect().Must("CLUSTER", "FAILOVER", "TAKEOVER")
	nodes[0] = heir
	harness.Eventually(t, "the heir to serve", func() bool { return strings.Contains(heir.Do("CLUSTER", "INFO").Text, "cluster_state:ok") })
	write(2)
	running.cutOver()
	expectImported(t, cluster, unionOf(nodes...))
	for _, primary := range primariesOf(cluster) {
		if listing := primary.Do("FUNCTION", "LIST", "WITHCODE").String(); !strings.Contains(listing, "-- 2") {
			t.Errorf("a shard has the libraries %s", listing)
		}
	}

	running = startImport(t, cluster.Members[0].Addr(), "--flush", heir.Addr())
	heir.Connect().Must("CLUSTER", "SETSLOT", "5", "MIGRATING", nodes[1].Do("CLUSTER", "MYID").Text)
	running.expectExit(1, "slots are moving in the source cluster")
}

func TestImportIntoAClusterWhoseSlotsMove(t *testing.T) {
	t.Parallel()
	cluster, one, other := harness.StartCluster(t, 2, 0, withoutSyncs...), startSource(t, harness.Redis8, "--enable-debug-command", "yes"), startSource(t, harness.Valkey)
	harness.NewWorkload(*seed, harness.FieldTimes).Fill(one)
	failsWith(t, "uses database 5, but the target is a cluster", "import", one.Addr(), "--server", cluster.Members[0].Addr())
	one.Connect().Pipeline([][]string{{"SELECT", "5"}, {"FLUSHDB"}, {"SELECT", "0"}, {"DEBUG", "SET-ACTIVE-EXPIRE", "0"}})
	for i := range 20 {
		one.Do("SET", fmt.Sprint("overdue", i), "v", "PX", "1")
	}
	running := startImport(t, cluster.Members[0].Addr(), one.Addr(), other.Addr())

	c, round := other.Connect(), 0
	c.Pipeline([][]string{{"MSET", "a", "1", "b", "2", "c", "3", "d", "4"}, {"DEL", "a", "b", "string1"}, {"MSETNX", "e", "5", "f", "6"}, {"UNLINK", "e", "c"}})
	owner := cluster.Owner(0)
	harness.Eventually(t, "the drain to start", func() bool { return !owner.Connect().Do("GROUP", "DRAIN", owner.Addr()).IsError() })
	harness.Eventually(t, "the slots to move", func() bool {
		round++
		c.Pipeline(counting(round))
		return !running.hasSaid("Cut over") && len(owner.Status().Plan.Transfers) == 0 && owner.Do("DBSIZE").Int() == 0
	})
	c.Pipeline(counting(-1))
	harness.Eventually(t, "the overdue keys to have moved too", func() bool {
		return cluster.Owner(0).Do("DBSIZE").Int() == one.Do("DBSIZE").Int()+other.Do("DBSIZE").Int()
	})
	for i := range 20 {
		one.Do("DEL", fmt.Sprint("overdue", i))
	}
	running.cutOver()
	expectImported(t, cluster, unionOf(one, other))
}

func TestImportFromOurOwnCluster(t *testing.T) {
	t.Parallel()
	cluster, target := harness.StartCluster(t, 2, 0, withoutSyncs...), harness.Start(t, "--requirepass", "secret")
	write := func() {
		for _, primary := range primariesOf(cluster) {
			c := primary.Connect()
			for _, args := range counting(0) {
				c.Do(args...) // the other shard's are refused
			}
		}
	}
	write()
	running := startImport(t, target.Addr(), "--password", "secret", cluster.Members[1].Addr())
	write()
	running.cutOver()
	target.Connect().Pipeline([][]string{{"AUTH", "secret"}, {"CONFIG", "SET", "requirepass", ""}})
	expectImported(t, cluster, target.Dataset())
}

func TestImportEmptiesTheSourcesBufferWhileTheTargetStalls(t *testing.T) {
	t.Parallel()
	source, target := startSource(t, harness.Redis), harness.Start(t, withoutSyncs...)
	source.Do("SET", "first", "key")
	target.Do("CLIENT", "PAUSE", "600000", "WRITE")
	running := launchImport(t, target.Addr(), source.Addr())
	source.AwaitInfo("slave0", "state=online")
	c := source.Connect()
	for i := range 32 {
		c.Must("SET", "large", strings.Repeat(strconv.Itoa(i%10), 1<<20))
	}
	underTenMB := regexp.MustCompile(` omem=\d{1,7} `) // the last block counts even once it is sent
	harness.Eventually(t, "the source to have sent all", func() bool { return underTenMB.MatchString(c.Do("CLIENT", "LIST", "TYPE", "replica").Text) })
	target.Connect().Expect(":0", "DBSIZE")
	target.Do("CLIENT", "UNPAUSE")
	running.await("Following.")
	running.cutOver()
	target.ExpectDataset(source.Dataset(), "after a stall")
}

func TestImportStopsRatherThanGuess(t *testing.T) {
	t.Parallel()
	cluster, one, other := harness.StartCluster(t, 1, 0, withoutSyncs...), startSource(t, harness.Redis), startSource(t, harness.Redis)
	for want, commands := range map[string][][]string{
		`"RENAME" on "a" and "b", which a cluster keeps in different slots`: {{"SET", "a", "1"}, {"RENAME", "a", "b"}},
		"uses database 3, but the target is a cluster":                      {{"SELECT", "3"}, {"SET", "a", "1"}},
		`"FLUSHALL", which on the target would also affect`:                 {{"FLUSHALL"}},
		`the key "taken" of database 0 is also in ` + other.Addr():          {{"INCR", "taken"}},
		`refused "MOVE" "a"`: {{"SET", "a", "1"}, {"MOVE", "a", "1"}},
	} {
		one.Do("FLUSHALL")
		other.Do("SET", "taken", "1")
		running := startImport(t, cluster.Members[0].Addr(), "--flush", one.Addr(), other.Addr())
		one.Connect().Pipeline(commands)
		running.expectExit(1, want)
	}

	running := startImport(t, cluster.Members[0].Addr(), "--flush", other.Addr())
	other.Crash()
	running.expectExit(1, "cannot go on from offset")
}

func TestImportThroughAFailoverOfTheTarget(t *testing.T) {
	t.Parallel()
	group, source := harness.StartGroup(t, 3, withoutSyncs...), startSource(t, harness.Redis)
	c := source.Connect()
	c.Pipeline(counting(0))
	running := startImport(t, group.Replicas()[0].Addr(), source.Addr())
	group.HandOverTo(group.Replicas()[0])
	c.Pipeline(counting(1))
	running.cutOver()
	group.Primary().ExpectDataset(source.Dataset(), "after a handover between writes")

	running = startImport(t, group.Primary().Addr(), "--flush", source.Addr())
	for round := range 100 {
		if c.Pipeline(counting(round)); round == 50 {
			group.Primary().Kill()
		}
	}
	if running.signal(os.Interrupt); running.awaitExit() == 0 {
		group.Primary().ExpectDataset(source.Dataset(), "after a crash between writes")
	} else {
		running.expectExit(1, "it is not known which of")
	}
}
