package test

import (
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"redoubt/test/harness"
)

// The LAN has the addresses that the files in deploy name, so those run unchanged.

func startHAProxy(lan *harness.LAN, file string) *harness.Host {
	host := lan.AddHost()
	host.StartDaemon("env", "REDIS_PASSWORD="+lanPassword, "haproxy", "-db", "-n", "100", "-f", "../deploy/"+file)
	return host
}

// askOnce returns the reply on a new connection, or none if that is closed.
func askOnce(t *testing.T, address string, args ...string) harness.Reply {
	t.Helper()
	c := harness.Dial(t, "tcp", address)
	defer c.Close()
	_, _ = c.Try("AUTH", lanPassword) // or else the command fails too
	reply, _ := c.Try(args...)
	return reply
}

// awaitRole waits until several connections in a row reach a server that has a role.
func awaitRole(t *testing.T, address, role string) {
	t.Helper()
	const inARow = 6
	count := 0
	harness.Eventually(t, "all connections to "+address+" to find "+role, func() bool {
		if count++; !strings.Contains(askOnce(t, address, "INFO", "replication").Text, role) {
			count = 0
		}
		return count == inARow
	})
}

func TestHAProxyFollowsThePrimary(t *testing.T) {
	harness.NeedPrograms(t, "haproxy")
	inLAN(t, func(lan *harness.LAN) {
		g := newLANTrio(lan).Start()
		byHTTP, byTCP := startHAProxy(lan, "haproxy.cfg"), startHAProxy(lan, "haproxy-tcp-check.cfg")
		clients := []*plainClient{startPlainClient(t, "HAProxy's HTTP check", byHTTP.IP), startPlainClient(t, "HAProxy's TCP check", byTCP.IP)}
		awaitRole(t, byHTTP.IP+":6380", "role:slave")
		for _, fault := range []string{"a kill", "a partition from all"} {
			outlast(t, lan, g, fault, clients, func(*harness.Member) {})
		}
		// Here HAProxy still reaches the old primary, which cannot learn that it has a successor.
		outlast(t, lan, g, "a partition from its peers", clients, func(old *harness.Member) {
			awaitChecks(t, old.Host+":8080")
			awaitRole(t, old.Addr(), "role:slave")
			for _, balancer := range []*harness.Host{byHTTP, byTCP} {
				awaitRole(t, balancer.IP+":6379", "role:master")
			}
		})
		for _, client := range clients {
			client.expectNothingLost(g)
		}
	})
}

func TestKeepalivedFollowsThePrimary(t *testing.T) {
	harness.NeedPrograms(t, "keepalived", "curl")
	inLAN(t, func(lan *harness.LAN) {
		g := newLANTrio(lan, "--bind", "0.0.0.0").Start()
		file, err := filepath.Abs("../deploy/keepalived.conf")
		harness.Check(t, err)
		for _, member := range g.Members {
			pids := "/run/" + member.Host // the hosts share their files
			lan.HostOf(member.Server).StartDaemon("keepalived", "--dont-fork", "--log-console", "--no-syslog", "--vrrp",
				"--use-file", file, "--pid", pids+".pid", "--vrrp_pid", pids+".vrrp.pid")
		}
		client := startPlainClient(t, "Keepalived", lanVIP)
		outlast(t, lan, g, "a kill", []*plainClient{client}, func(old *harness.Member) { awaitSoleHolder(t, lan, g, g.Others(old), lanVIP) })
		client.expectNothingLost(g)
	})
}

func TestHAProxyFollowsStockRedis(t *testing.T) {
	harness.NeedPrograms(t, "haproxy")
	stock := harness.Redis8(t)
	inLAN(t, func(lan *harness.LAN) {
		var hosts []*harness.Host
		for i := range 3 {
			host, server := lan.AddHost(), stock.New(t, "--requirepass", lanPassword, "--masterauth", lanPassword, "--repl-diskless-sync-delay", "0")
			if hosts = append(hosts, host); i > 0 {
				server.Flags = append(server.Flags, "--replicaof", hosts[0].IP, "6379")
			}
			host.Place(server, 6379)
			server.Start()
		}
		for _, host := range hosts {
			sentinel := newStockSentinel(t, "protected-mode no\nhttp-port 8080\nsentinel monitor mymaster 10.0.0.1 6379 2\n"+
				"sentinel auth-pass mymaster "+lanPassword+"\n"+quickFailover)
			host.Place(sentinel.Server, 26379)
			sentinel.Start()
		}
		for _, host := range hosts {
			harness.Eventually(t, "the sentinels to find each other", func() bool {
				return strings.HasPrefix(askOnce(t, host.IP+":26379", "SENTINEL", "CKQUORUM", "mymaster").Text, "OK 3")
			})
		}
		check := func(role string, host *harness.Host) string {
			return "http://" + host.IP + ":8080/" + role + "/mymaster?address=" + host.IP + ":6379"
		}
		var old *harness.Host
		harness.Eventually(t, "a primary and two replicas", func() bool {
			rest := slices.DeleteFunc(slices.Clone(hosts), func(h *harness.Host) bool {
				return harness.HTTPStatus(check("replica", h), nil) == http.StatusOK && harness.HTTPStatus("http://"+h.IP+":8080/health", nil) == http.StatusOK
			})
			if len(rest) != 1 {
				return false
			}
			old = rest[0]
			return harness.HTTPStatus(check("primary", old), nil) == http.StatusOK
		})
		balancer := startHAProxy(lan, "haproxy-stock.cfg")
		client := startPlainClient(t, "HAProxy", balancer.IP)

		// The old primary goes on taking writes, and the sentinel beside it knows of no other.
		others := slices.DeleteFunc(hosts, func(h *harness.Host) bool { return h == old })
		old.CutFrom(others...)
		client.awaitProgress()
		harness.Eventually(t, "that sentinel to stop vouching", func() bool {
			return harness.HTTPStatus(check("primary", old), nil) == http.StatusServiceUnavailable
		})
		awaitChecks(t, old.IP+":8080")
		harness.Eventually(t, "a successor that has the client's writes", func() bool {
			return slices.ContainsFunc(others, func(h *harness.Host) bool {
				return harness.HTTPStatus(check("primary", h), nil) == http.StatusOK && askOnce(t, h.IP+":6379", "EXISTS", client.latest()).String() == ":1"
			})
		})
	})
}
