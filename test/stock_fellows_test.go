package test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"redoubt/test/harness"
)

func awaitVoters(t *testing.T, sentinel *harness.Member, count int) {
	t.Helper()
	harness.Eventually(t, fmt.Sprint(count, " voters"), func() bool {
		return strings.Count(sentinel.Do("GROUP", "STATUS").Text, `"voter":true`) == count
	})
}

func TestStockSentinelsAreReplacedAndForgotten(t *testing.T) {
	awaitGroupPlace(t)
	s := startStockServers(t, harness.Redis(t), 2).watch(3, 1, quickFailover)
	wiped := s.sentinels[0]
	wiped.Kill()
	harness.Check(t, os.RemoveAll(wiped.ConfigFile+".state"))
	wiped.Start()
	s.awaitWhole()

	survivor := s.sentinels[2]
	s.sentinels[0].Kill()
	s.sentinels[1].Kill()
	s.servers[0].Kill()
	awaitStatus(t, 3, []string{survivor.Addr()}, "No failover of mymaster is possible: .* SENTINEL RESET mymaster")
	survivor.AwaitInfo("master0", "status=odown,address="+s.servers[0].Addr())
	survivor.Connect().Expect(":1", "SENTINEL", "RESET", "my*")
	s.awaitSuccessorOf(s.servers[0], survivor)
}

func TestStockSentinelThatKnowsOnlyADeadServerIsToldByTheOthers(t *testing.T) {
	awaitGroupPlace(t)
	s := startStockServers(t, harness.Redis(t), 2).watch(3, 2, "")
	s.servers[0].Kill()
	harness.Eventually(t, "a failover", func() bool {
		insist(t, s.sentinels[0].Server, "SENTINEL", "FAILOVER", "mymaster")
		return s.primaryOf(s.sentinels[0]) == s.servers[1]
	})
	wiped := s.sentinels[2]
	wiped.Kill()
	harness.Check(t, os.RemoveAll(wiped.ConfigFile+".state"))
	wiped.Start()
	wiped.AwaitInfo("master0", fmt.Sprintf("address=%s,slaves=1,sentinels=3", s.servers[1].Addr()))
}

func TestStockSentinelsGoOnWithoutThoseOfOtherPrimaries(t *testing.T) {
	awaitGroupPlace(t)
	s := startStockServers(t, harness.Redis(t), 2).watch(3, 2, quickFailover)
	other := fmt.Sprint(harness.Redis(t).New(t).Start().Port)
	doomed := []*harness.Member{s.sentinels[2], newStockSentinel(t, ""), newStockSentinel(t, "")}
	for _, sentinel := range doomed[1:] {
		sentinel.Start()
	}
	for _, sentinel := range doomed {
		sentinel.Do("SENTINEL", "MONITOR", "other", "127.0.0.1", other, "2")
	}
	awaitVoters(t, s.sentinels[0], 5)
	for _, sentinel := range doomed {
		sentinel.Kill()
	}
	s.servers[0].Kill()
	s.awaitSuccessorOf(s.servers[0], s.sentinels[:2]...)
}

func TestStockSentinelReturnsToTheGroupThatDroppedIt(t *testing.T) {
	awaitGroupPlace(t)
	s := startStockServers(t, harness.Redis(t), 2).watch(3, 2, "cluster-replace-after 3\n")
	absent := s.sentinels[0]
	absent.Kill()
	awaitVoters(t, s.sentinels[1], 2)
	absent.Start()
	awaitVoters(t, s.sentinels[1], 3)
	s.awaitWhole()
}

func TestSentinelsFromCopiesOfOneFileFindEachOther(t *testing.T) {
	awaitGroupPlace(t)
	startStockServers(t, harness.Redis(t), 2).watch(3, 2, "sentinel myid "+strings.Repeat("a", 40)+"\n")
}

func TestSentinelsFromCopiesOfOneStateFindEachOther(t *testing.T) {
	awaitGroupPlace(t)
	s := startStockServers(t, harness.Redis(t), 2).watch(1, 1, "")
	first, clone := s.sentinels[0], newStockSentinel(t, s.monitorLine(1))
	first.Kill()
	harness.Check(t, os.CopyFS(clone.ConfigFile+".state", os.DirFS(first.ConfigFile+".state")))
	first.Start()
	clone.Start()
	s.sentinels = append(s.sentinels, clone)
	s.awaitWhole()
}

func TestStockSentinelsWithOnlyTLSPortsFailOver(t *testing.T) {
	awaitGroupPlace(t)
	authority, dir := harness.NewAuthority(t), t.TempDir()
	pair := authority.Issue("any")
	writeFile(t, dir+"/ca.pem", authority.PEM)
	writeFile(t, dir+"/pair.pem", pair.PEM+pair.KeyPEM)
	flags := []string{"--tls-replication", "yes", "--tls-cert-file", dir + "/pair.pem", "--tls-key-file", dir + "/pair.pem", "--tls-ca-cert-file", dir + "/ca.pem"}
	start := func(server *harness.Server, more ...string) (port string) {
		server.Flags = slices.Concat(flags, more)
		_, port, _ = strings.Cut(server.OpenTLSPort(), ":")
		server.Launch()
		return port
	}
	primary, replica := harness.Redis8(t).New(t), harness.Redis8(t).New(t)
	port := start(primary, "--repl-diskless-sync-delay", "0")
	heirPort := start(replica, "--replicaof", "127.0.0.1", port)
	harness.Eventually(t, "the replica to start", replica.Serving)
	replica.AwaitInfo("master_link_status", "up")
	var sentinels []*harness.Member
	for range 2 {
		sentinel := newStockSentinel(t, "sentinel monitor mymaster 127.0.0.1 "+port+" 2\n"+quickFailover)
		start(sentinel.Server, "--port", "0")
		sentinels = append(sentinels, sentinel)
	}
	awaitOutput := func(text string) {
		for _, sentinel := range sentinels {
			harness.Eventually(t, text, func() bool { return strings.Contains(sentinel.Output(), text) })
		}
	}
	awaitOutput("+slave")
	primary.Kill()
	awaitOutput(fmt.Sprintf("mymaster 127.0.0.1 %s 127.0.0.1 %s", port, heirPort))
}
