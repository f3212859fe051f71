package test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"redoubt/test/harness"
)

// peerFlags keep Redis from waiting five seconds for more replicas.
var peerFlags = []string{"--save", "", "--repl-diskless-sync-delay", "0"}

var logOff = []string{"--appendonly", "no", "--save", ""}

var replicationPeers = map[string]struct {
	program func(testing.TB) harness.Program
	extras  harness.Extras
}{
	"Redis 7.2": {harness.Redis, harness.NoExtras}, "Redis 8.8": {harness.Redis8, harness.FieldTimes}, "Valkey 9.1": {harness.Valkey, harness.FieldTimes},
}

// scribble makes random writes in two databases, some in transactions and scripts.
func scribble(s *harness.Server, workload *harness.Workload, rounds int) {
	c := s.Connect()
	defer c.Close()
	for round := range rounds {
		commands := [][]string{{"SELECT", []string{"0", "5"}[round%2]}, {"MULTI"}, workload.Write(), workload.Write(), {"EXEC"}}
		for range 15 {
			commands = append(commands, workload.Write())
		}
		c.Pipeline(append(commands, []string{"EVAL", "redis.call('INCR', 'scripted') redis.call('SET', 'time', redis.call('TIME')[2])", "0"}))
	}
}

// scribbleUntilLinked goes on writing throughout a replica's sync.
func scribbleUntilLinked(t *testing.T, primary, replica *harness.Server, workload *harness.Workload) {
	harness.Eventually(t, "the link to come up", func() bool {
		scribble(primary, workload, 1)
		return replica.Info("master_link_status") == "up"
	})
}

// createConsumers comes before a workload's reads: Redis 7.2 tells no replica of a consumer that has only read nothing.
func createConsumers(s *harness.Server) {
	c := s.Connect()
	defer c.Close()
	for _, db := range []string{"0", "5"} {
		c.Must("SELECT", db)
		for _, key := range c.Must("KEYS", "stream?").Texts() {
			for _, consumer := range []string{"ann", "bob", "7"} {
				c.Must("XGROUP", "CREATECONSUMER", key, "workers", consumer)
			}
		}
	}
}

const counterLibrary = "#!lua name=counters\nredis.register_function{function_name='read', flags={'no-writes'}, callback=function() return redis.call('GET', 'scripted') end}"

func expectLibrary(t *testing.T, s *harness.Server) {
	t.Helper()
	if got, want := s.Do("FCALL_RO", "read", "0").Text, s.Do("GET", "scripted").Text; got != want {
		t.Errorf("the function returns %q, want %q", got, want)
	}
}

func replicateUnderWrites(t *testing.T, primary, replica *harness.Server, extras harness.Extras) {
	workload := harness.NewWorkload(*seed, extras)
	workload.Fill(primary)
	createConsumers(primary)
	primary.Do("FUNCTION", "LOAD", counterLibrary)
	replica.Do("SET", "old", "data")
	replica.Do("REPLICAOF", "127.0.0.1", strconv.Itoa(primary.Port))
	scribbleUntilLinked(t, primary, replica, workload)
	scribble(primary, workload, *length/200)
	replica.ExpectCopyOf(primary, "after a full sync")
	expectLibrary(t, replica)

	primary.Do("CLIENT", "KILL", "TYPE", "replica")
	scribble(primary, workload, 10)
	primary.AwaitInfo("sync_partial_ok", "1")
	c := primary.Connect()
	c.Pipeline([][]string{{"FUNCTION", "FLUSH"}, {"SET", "last", "write"}})
	c.Expect(":1", "WAIT", "1", "0")
	replica.Connect().Expect("[]", "FUNCTION", "LIST")
	replica.ExpectCopyOf(primary, "after a partial sync")
	primary.ExpectSyncs(1, 1)
}

func TestWeFollowRedis(t *testing.T) {
	t.Parallel()
	for name, peer := range replicationPeers {
		for _, diskless := range []string{"yes", "no"} {
			t.Run(name+", diskless "+diskless, func(t *testing.T) {
				t.Parallel()
				primary, replica := peer.program(t).New(t, append([]string{"--repl-diskless-sync", diskless}, peerFlags...)...).Start(), harness.Start(t)
				replicateUnderWrites(t, primary, replica, peer.extras)
				replica.Flags = primary.ReplicaOf()
				replica.Crash().ExpectCopyOf(primary, "after a crash")
				primary.ExpectSyncs(1, 2)
			})
		}
	}
}

func TestRedisFollowsUs(t *testing.T) {
	t.Parallel()
	for name, peer := range replicationPeers {
		for mode, flags := range map[string][]string{"log on": nil, "log off": logOff} {
			t.Run(name+", "+mode, func(t *testing.T) {
				t.Parallel()
				primary, replica := harness.Start(t, flags...), peer.program(t).New(t, peerFlags...).Start()
				replicateUnderWrites(t, primary, replica, peer.extras)
				if output := replica.Output(); strings.Contains(output, "CRITICAL") {
					t.Errorf("the replica has refused a command:\n%s", output)
				}
			})
		}
	}
}

func TestWeFollowOurselves(t *testing.T) {
	t.Parallel()
	for mode, flags := range map[string][]string{"log on": nil, "log off": logOff, "writable": {"--replica-read-only", "no"}} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			harness.RedoubtOnly(t)
			replicateUnderWrites(t, harness.Start(t, flags...), harness.Start(t, flags...), harness.FieldTimes|harness.Filters)
		})
	}
}

// Moving in and out again needs no second copy of the data.
func TestPlacesChangeWithRedisWithoutAFullSync(t *testing.T) {
	t.Parallel()
	redis, ours, workload := harness.Redis(t).New(t, peerFlags...).Start(), harness.Start(t), harness.NewWorkload(*seed, harness.NoExtras)
	workload.Fill(redis)
	ours.Follow(redis)
	for _, pair := range [][2]*harness.Server{{redis, ours}, {ours, redis}} {
		from, to := pair[0], pair[1]
		scribble(from, workload, 5)
		from.AwaitInfo("slave0", "online")
		from.Do("FAILOVER")
		to.AwaitInfo("role", "master")
		scribble(to, workload, 5)
		from.ExpectCopyOf(to, "after a failover")
	}
	ours.ExpectSyncs(0, 1)
	redis.ExpectSyncs(1, 1)
}

func TestAChainThroughRedis(t *testing.T) {
	t.Parallel()
	workload := harness.NewWorkload(*seed, harness.NoExtras)
	chain := []*harness.Server{harness.Start(t), harness.Start(t), harness.Redis(t).New(t, peerFlags...).Start(), harness.Start(t)}
	workload.Fill(chain[0])
	writer := chain[0].Connect()
	writer.Must("SELECT", "5")
	for i := 1; i < len(chain); i++ {
		writer.Must("INCR", "no SELECT comes before the next")
		chain[i-1].AwaitInfo("loading", "0")
		chain[i].Follow(chain[i-1])
	}
	subscriber := chain[3].Connect()
	subscriber.Must("SUBSCRIBE", "news")
	writer.Must("INCR", "no SELECT comes before the next")
	writer.Expect(":0", "PUBLISH", "news", "hello")
	subscriber.ExpectNext(`["message" "news" "hello"]`)
	scribble(chain[0], workload, 10)
	for _, s := range chain[1:] {
		s.ExpectCopyOf(chain[0], "down the chain")
	}
}

func TestRedisCLITakesASnapshot(t *testing.T) {
	t.Parallel()
	s := harness.Start(t)
	harness.NewWorkload(*seed, harness.NoExtras).Fill(s)
	s.Do("FUNCTION", "LOAD", counterLibrary)
	for flag, want := range map[string]harness.Dataset{"--rdb": s.Dataset(), "--functions-rdb": {}} {
		redis := harness.Redis(t).New(t, peerFlags...)
		s.CLI("", flag, filepath.Join(redis.Dir, "dump.rdb"))
		redis.Start().ExpectDataset(want, flag)
		expectLibrary(t, redis)
	}
	if s.Info("repl_backlog_active") != "0" {
		t.Error("a snapshot alone has the log retained")
	}
}

func TestRedisSentinelFailsOverOurServers(t *testing.T) {
	t.Parallel()
	start := func(flags ...string) *harness.Server {
		s := harness.Subject(t).New(t, flags...)
		s.ConfigFile = filepath.Join(s.Dir, "redis.conf")
		writeFile(t, s.ConfigFile, "")
		return s.Start()
	}
	primary := start()
	preferred, other := start("--replica-priority", "1").Follow(primary), start().Follow(primary)
	sentinel := harness.Redis(t).New(t, "--sentinel")
	sentinel.ConfigFile = filepath.Join(sentinel.Dir, "sentinel.conf")
	writeFile(t, sentinel.ConfigFile, "sentinel monitor m 127.0.0.1 "+strconv.Itoa(primary.Port)+" 1\nsentinel down-after-milliseconds m 2000\n")
	watcher := sentinel.Start().Connect()
	harness.Eventually(t, "Sentinel to know both replicas", func() bool {
		return strings.Count(watcher.Must("SENTINEL", "REPLICAS", "m").String(), `"master-link-status" "ok"`) == 2
	})
	c, bystander, otherBystander := primary.Connect(), preferred.Connect(), other.Connect()
	c.Must("SET", "before", "1")
	c.Expect(":2", "WAIT", "2", "0")

	primary.Kill()
	harness.Eventually(t, "the failover", func() bool {
		return watcher.Must("SENTINEL", "GET-MASTER-ADDR-BY-NAME", "m").Items[1].Text == strconv.Itoa(preferred.Port)
	})
	bystander.ExpectClosed()
	otherBystander.ExpectClosed()
	other.AwaitInfo("master_port", strconv.Itoa(preferred.Port))
	preferred.Do("SET", "after", "2")
	other.ExpectCopyOf(preferred, "after the failover")
	other.Connect().Expect(`["1" "2"]`, "MGET", "before", "after")
	for s, want := range map[*harness.Server]bool{preferred: false, other: true} {
		text, err := os.ReadFile(s.ConfigFile)
		harness.Check(t, err)
		if strings.Contains(string(text), "replicaof 127.0.0.1 "+strconv.Itoa(preferred.Port)) != want || strings.Contains(string(text), strconv.Itoa(primary.Port)) {
			t.Errorf("the rewritten file does not have the new role:\n%s", text)
		}
	}
}
