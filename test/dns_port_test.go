package test

import (
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/miekg/dns"

	"redoubt/test/harness"
)

// askDNS returns the data of the answers in order, or the code if that is not NOERROR.
func askDNS(server, name string, kind uint16) string {
	reply, _, err := (&dns.Client{Timeout: time.Second}).Exchange(new(dns.Msg).SetQuestion(name+".", kind), server)
	if err != nil {
		return err.Error()
	}
	if reply.Rcode != dns.RcodeSuccess {
		return dns.RcodeToString[reply.Rcode]
	}
	var data []string
	for _, record := range reply.Answer {
		data = append(data, strings.TrimPrefix(record.String(), record.Header().String()))
	}
	return sortedText(data)
}

func sortedText(texts []string) string {
	return strings.Join(slices.Sorted(slices.Values(texts)), ", ")
}

// awaitDNS asks anew what is wanted too, since the primary may change at any time.
func awaitDNS(t *testing.T, server, name string, kind uint16, want func() string) {
	t.Helper()
	var got, wanted string
	defer func() {
		if got != wanted {
			t.Logf("%s answers %q, not %q", server, got, wanted)
		}
	}()
	harness.Eventually(t, "the right answer for "+name, func() bool {
		wanted = want()
		got = askDNS(server, name, kind)
		return got == wanted
	})
}

func alwaysText(text string) func() string { return func() string { return text } }

func hostsOf(members []*harness.Member) string {
	var hosts []string
	for _, member := range members {
		hosts = append(hosts, member.Host)
	}
	return sortedText(hosts)
}

func loopbackSRV(servers ...*harness.Server) string {
	var records []string
	for _, server := range servers {
		records = append(records, fmt.Sprintf("0 1 %d 127-0-0-1.nodes.redis.internal.", server.Port))
	}
	return sortedText(records)
}

// giveDNSPort returns the address at which a member will answer.
func giveDNSPort(t *testing.T, member *harness.Member) string {
	port := harness.DNSPort(t)
	member.Flags = append(member.Flags, "--dns-port", port)
	return net.JoinHostPort(member.Host, port)
}

func TestDNSNamesEveryShardsPrimary(t *testing.T) {
	awaitGroupPlace(t)
	c := harness.NewCluster(t, 2, 1)
	var servers []string
	for _, member := range c.Members {
		servers = append(servers, giveDNSPort(t, member))
	}
	c.Start()
	primaries := func() string { return loopbackSRV(c.Primary(0).Server, c.Primary(1).Server) }
	for _, server := range servers {
		awaitDNS(t, server, "_redis._tcp.mymaster.redis.internal", dns.TypeSRV, primaries)
		awaitDNS(t, server, "_redis._tcp.replicas.mymaster.redis.internal", dns.TypeSRV, func() string {
			return loopbackSRV(c.Replicas(c.Primary(0))[0].Server, c.Replicas(c.Primary(1))[0].Server)
		})
	}
}

func TestDNSFollowsStockPrimaries(t *testing.T) {
	awaitGroupPlace(t)
	s := startStockServers(t, harness.Redis8(t), 2)
	sentinel := newStockSentinel(t, s.monitorLine(1)+quickFailover+"dns-name shop.redis.cache.6379 shop:1\n")
	server := giveDNSPort(t, sentinel)
	sentinel.Start()
	s.sentinels = append(s.sentinels, sentinel)
	old := s.awaitWhole()
	primary := func() string { return loopbackSRV(s.primaryOf(sentinel)) }
	awaitDNS(t, server, "_redis._tcp.mymaster.redis.internal", dns.TypeSRV, primary)
	old.Kill()
	s.awaitSuccessorOf(old, sentinel)
	awaitDNS(t, server, "_redis._tcp.mymaster.redis.internal", dns.TypeSRV, primary)

	other := harness.Redis8(t).New(t).Start()
	for name, domain := range map[string]string{"shop:1": "shop.redis.cache.6379", "Later.One": "later.one.redis.internal"} {
		sentinel.Connect().Must("SENTINEL", "MONITOR", name, "127.0.0.1", strconv.Itoa(other.Port), "1")
		awaitDNS(t, server, "_redis._tcp."+domain, dns.TypeSRV, alwaysText(loopbackSRV(other)))
	}
	sentinel.Connect().Must("SENTINEL", "REMOVE", "Later.One")
	awaitDNS(t, server, "later.one.redis.internal", dns.TypeA, alwaysText("NXDOMAIN"))
}

func TestDNSAnswersFromTheAddressThatWasAsked(t *testing.T) {
	t.Parallel()
	harness.InNetwork(t, func(n *harness.Network) {
		g := n.NewGroupOnOnePort(1, "--dns-port", "53", "--dns-zone", "cache.test", "--group-name", "shop", "--bind", "*", "-::*", "-2001:db8::1")
		g.SetPeers("localhost:6379")
		g.Members[0].Launch()
		// A client's socket takes only what comes from where it sent to, and the kernel would choose 127.0.0.1.
		awaitDNS(t, "127.0.7.7:53", "shop.cache.test", dns.TypeA, alwaysText("127.0.0.1"))
	})
}

func TestDNSPortInUseIsReported(t *testing.T) {
	t.Parallel()
	member := harness.NewGroup(t, 1).Members[0]
	taken, err := net.ListenPacket("udp", giveDNSPort(t, member))
	harness.Check(t, err)
	t.Cleanup(func() { _ = taken.Close() })
	if output := member.Refusal(); !strings.Contains(output, "dns-port: listen udp") {
		t.Errorf("the refusal does not say why:\n%s", output)
	}
}
