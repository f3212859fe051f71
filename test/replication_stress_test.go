package test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"redoubt/test/harness"
)

// briefMs is the longest life of the keys and fields that expire during the test.
const briefMs = 30

// tree is servers of which the first is the primary, and each other follows an earlier one.
type tree struct {
	t        *testing.T
	rng      *rand.Rand
	servers  []*harness.Server
	upstream map[*harness.Server]*harness.Server
	logIsOff map[*harness.Server]bool

	primaryAddr atomic.Pointer[string]
}

// The copies are compared often, since a full sync would cover up a difference.
func TestReplicasEndEqualWhateverBefallsThem(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	g := &tree{t: t, rng: rand.New(rand.NewPCG(*seed, 0)), upstream: map[*harness.Server]*harness.Server{}, logIsOff: map[*harness.Server]bool{}}
	for i := range 4 {
		g.servers = append(g.servers, harness.Subject(t).New(t))
		g.configure(g.servers[i]).Start()
	}
	g.lead(0)
	for round := range *length / 3000 {
		stopClients := g.startClients()
		for range 1 + g.rng.IntN(4) {
			time.Sleep(time.Duration(g.rng.IntN(60)) * time.Millisecond)
			g.disturb()
		}
		time.Sleep(time.Duration(g.rng.IntN(150)) * time.Millisecond)
		stopClients()
		g.expectEqual(fmt.Sprint("after round ", round))
	}
}

func (g *tree) disturb() {
	at := g.rng.IntN(len(g.servers))
	s := g.servers[at]
	events := []string{"crash", "restart", "promotion", "failover", "new upstream", "compaction", "switch of the log", "cut link"}
	event := events[g.rng.IntN(len(events))]
	g.t.Logf("%s of %d, at place %d, with the log off: %t", event, s.Port, at, g.logIsOff[s])
	switch event {
	case "crash":
		g.configure(s).Crash()
	case "restart":
		s.Signal(syscall.SIGTERM)
		s.Wait()
		g.configure(s).Start()
	case "promotion":
		g.lead(at)
	case "failover":
		g.failOver(at)
	case "new upstream":
		if at > 0 {
			g.follow(s, g.servers[g.rng.IntN(at)])
		}
	case "compaction":
		g.try(s, "BGREWRITEAOF")
	case "switch of the log":
		g.logIsOff[s] = !g.logIsOff[s]
		g.try(s, "CONFIG", "SET", "appendonly", g.appendOnly(s))
	case "cut link":
		g.try(s, "CLIENT", "KILL", "TYPE", "replica")
	}
}

func (g *tree) appendOnly(s *harness.Server) string {
	return map[bool]string{true: "no", false: "yes"}[g.logIsOff[s]]
}

// configure makes the next start like the present state, as CONFIG REWRITE would.
func (g *tree) configure(s *harness.Server) *harness.Server {
	s.Flags = []string{"--appendonly", g.appendOnly(s), "--save", "3600 1", "--shutdown-timeout", "1", "--repl-ping-replica-period", "1"}
	if upstream := g.upstream[s]; upstream != nil {
		s.Flags = append(s.Flags, upstream.ReplicaOf()...)
	}
	return s
}

// try waits until the server has loaded its data, and accepts any other refusal.
func (g *tree) try(s *harness.Server, args ...string) {
	c := s.Connect()
	defer c.Close()
	harness.Eventually(g.t, "the data to be loaded", func() bool { return !strings.HasPrefix(c.Do(args...).Text, "LOADING") })
}

func (g *tree) follow(s, upstream *harness.Server) {
	g.upstream[s] = upstream
	g.try(s, "REPLICAOF", "127.0.0.1", strconv.Itoa(upstream.Port))
}

func (g *tree) lead(at int) {
	g.servers[0], g.servers[at] = g.servers[at], g.servers[0]
	g.try(g.servers[0], "REPLICAOF", "NO", "ONE")
	delete(g.upstream, g.servers[0])
	g.primaryAddr.Store(new(g.servers[0].Addr()))
	for i, s := range g.servers[1:] {
		g.follow(s, g.servers[g.rng.IntN(i+1)])
	}
}

func (g *tree) failOver(at int) {
	primary := g.servers[0]
	g.try(primary, "FAILOVER", "TO", "127.0.0.1", strconv.Itoa(g.servers[at].Port), "TIMEOUT", "2000")
	primary.AwaitInfo("master_failover_state", "no-failover")
	if primary.Info("role") == "slave" {
		g.lead(at)
	}
}

// startClients also sends writes to replicas, where none may take effect.
func (g *tree) startClients() (stop func()) {
	var clients sync.WaitGroup
	var stopped atomic.Bool
	for _, fixed := range []string{"", "", "", g.servers[g.rng.IntN(len(g.servers))].Addr()} {
		rng, workload := rand.New(rand.NewPCG(g.rng.Uint64(), 0)), harness.NewWorkload(g.rng.Uint64(), harness.FieldTimes|harness.Filters)
		clients.Go(func() {
			for ; !stopped.Load(); time.Sleep(5 * time.Millisecond) {
				address := fixed
				if address == "" {
					address = *g.primaryAddr.Load()
				}
				sendAndForget(address, unrulyRequests(rng, workload))
			}
		})
	}
	return func() {
		stopped.Store(true)
		clients.Wait()
	}
}

func unrulyRequests(rng *rand.Rand, workload *harness.Workload) string {
	requests := harness.Encode("SELECT", []string{"0", "5"}[rng.IntN(2)])
	unruly := []string{
		"SET brief# 1 PX @", "INCR brief#", "GET brief#", "PEXPIRE queue# @", "RPUSH queue# a", "RPUSH queue# b", "RPUSH every-write @",
		"BLPOP queue# 0.01", "BLMOVE queue# moved LEFT RIGHT 0.01", "HSETEX fields# PX @ FIELDS 1 f@ v", "HINCRBY fields# f@ 1",
		"PUBLISH news @", "EVAL redis.call('INCR','brief#')redis.call('PUBLISH','news','@') 0", "MOVE brief# 5",
	}
	for range 8 {
		line := strings.NewReplacer("#", strconv.Itoa(rng.IntN(3)), "@", strconv.Itoa(1+rng.IntN(briefMs))).Replace(unruly[rng.IntN(len(unruly))])
		pair := harness.Encode(strings.Fields(line)...) + harness.Encode(workload.Write()...)
		if rng.IntN(4) == 0 {
			pair = harness.Encode("MULTI") + pair + harness.Encode("EXEC")
		}
		requests += pair
	}
	return requests
}

// sendAndForget returns once the server has run the requests, or is gone.
func sendAndForget(address, requests string) {
	if conn, err := net.Dial("tcp", address); err == nil {
		_ = conn.SetDeadline(time.Now().Add(harness.Patience))
		_, _ = io.WriteString(conn, requests+harness.Encode("QUIT"))
		_, _ = io.Copy(io.Discard, conn)
		_ = conn.Close()
	}
}

func (g *tree) expectEqual(when string) {
	primary := g.servers[0]
	time.Sleep(briefMs * time.Millisecond)
	c := primary.Connect()
	defer c.Close()
	harness.Eventually(g.t, "the expired keys to be deleted", func() bool {
		return !slices.ContainsFunc([]string{"0", "5"}, func(db string) bool {
			replies := c.Pipeline([][]string{{"SELECT", db}, {"KEYS", "*"}, {"DBSIZE"}})
			return len(replies[1].Items) != int(replies[2].Int())
		})
	})
	want := primary.Dataset()
	for _, s := range g.servers[1:] {
		harness.Eventually(g.t, fmt.Sprint(s.Port, " to join the primary's history"), func() bool {
			if strings.Contains(s.Info("master_link_error"), "new history") { // a primary without a log has crashed
				g.follow(s, g.upstream[s])
			}
			return s.Info("master_replid") == primary.Info("master_replid")
		})
		s.CatchUpWith(primary)
		s.ExpectDataset(want, fmt.Sprint(when, ", on ", s.Port))
		if output := s.Output(); strings.Contains(output, "cannot be applied") || strings.Contains(output, "ERROR") {
			g.t.Fatalf("%s, %d has met a fault:\n%s", when, s.Port, output)
		}
	}
}
