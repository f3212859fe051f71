package nameserver

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/miekg/dns"

	"redoubt/internal/config"
	"redoubt/internal/endpoint/names"
	"redoubt/internal/endpoint/names/namestest"
)

const (
	noData   = "NOERROR in redis.internal."
	noDomain = "NXDOMAIN in redis.internal."
)

var (
	trio   = namestest.Service("mymaster", "10.0.0.1:7001", "10.0.0.2:7002 10.0.0.2:7003 [2001:db8::3]:7004")
	chosen = []config.DNSName{{Name: "shop.redis.cache.6379.", Target: "mymaster"}, {Name: "read.shop.redis.internal.", Target: "replicas.mymaster"}}
)

func TestAnswers(t *testing.T) {
	const sixth = "2001-0db8-0000-0000-0000-0000-0000-0003.nodes.redis.internal."
	start(t, chosen, trio).expect(map[string]string{
		"mymaster.redis.internal A":               "NOERROR 10.0.0.1",
		"mYmAsTeR.ReDiS.internal A":               "NOERROR 10.0.0.1",
		"mymaster.redis.internal AAAA":            noData,
		"mymaster.redis.internal SOA":             noData,
		"mymaster.redis.internal ANY":             `NOERROR "RFC8482" ""`,
		"replicas.mymaster.redis.internal A":      "NOERROR 10.0.0.2",
		"replicas.mymaster.redis.internal AAAA":   "NOERROR 2001:db8::3",
		"_redis._tcp.mymaster.redis.internal SRV": "NOERROR 0 1 7001 10-0-0-1.nodes.redis.internal.",
		"_redis._tcp.replicas.mymaster.redis.internal SRV": "NOERROR 0 1 7002 10-0-0-2.nodes.redis.internal. " +
			"0 1 7003 10-0-0-2.nodes.redis.internal. 0 1 7004 " + sixth,
		"10-0-0-1.nodes.redis.internal A": "NOERROR 10.0.0.1",
		sixth + " AAAA":                   "NOERROR 2001:db8::3",
		"10-0-0-7.nodes.redis.internal A": noDomain,

		"redis.internal SOA":        "NOERROR ns.nodes.redis.internal. hostmaster.redis.internal. 1 3600 600 86400 1",
		"redis.internal NS":         "NOERROR ns.nodes.redis.internal.",
		"redis.internal A":          noData,
		"ns.nodes.redis.internal A": "NOERROR 10.9.0.1 10.9.0.2",

		"_tcp.mymaster.redis.internal A":      noData,
		"nodes.redis.internal ANY":            noData,
		"shop.redis.internal A":               noData,
		"other.redis.internal A":              noDomain,
		"x.mymaster.redis.internal A":         noDomain,
		`replicas\.mymaster.redis.internal A`: noDomain,

		"read.shop.redis.internal A":            "NOERROR 10.0.0.2",
		"shop.redis.cache.6379 A":               "NOERROR 10.0.0.1",
		"shop.redis.cache.6379 AAAA":            "NOERROR in shop.redis.cache.6379.",
		"x.shop.redis.cache.6379 A":             "NXDOMAIN in shop.redis.cache.6379.",
		"_redis._tcp.shop.redis.cache.6379 SRV": "NOERROR 0 1 7001 10-0-0-1.nodes.redis.internal.",

		"redis.cache.6379 A":  "REFUSED",
		"notredis.internal A": "REFUSED",
		`x\.redis.internal A`: "REFUSED",
		". NS":                "REFUSED",
		"redis.internal AXFR": "REFUSED",
		"redis.internal IXFR": "REFUSED",
	})
}

func TestANodeInDoubtSendsResolversOn(t *testing.T) {
	other := namestest.Service("other", "10.0.1.1:1", "")
	r := start(t, chosen)
	r.expect(map[string]string{"mymaster.redis.internal A": "SERVFAIL", "shop.redis.cache.6379 A": "SERVFAIL"})
	r.Decide(trio, other)
	r.expect(map[string]string{"mymaster.redis.internal A": "NOERROR 10.0.0.1"})

	r.Notice(namestest.Service("mymaster", "", "10.0.0.2:7002"), other)
	for deadline := time.Now().Add(patience); r.ask("udp", "mymaster.redis.internal A") != "SERVFAIL"; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the silence was never noticed")
		}
	}
	r.expect(map[string]string{
		"mymaster.redis.internal AAAA":            "SERVFAIL",
		"replicas.mymaster.redis.internal A":      "SERVFAIL",
		"_redis._tcp.mymaster.redis.internal SRV": "SERVFAIL",
		"shop.redis.cache.6379 A":                 "SERVFAIL",
		"other.redis.internal A":                  "NOERROR 10.0.1.1",
	})
	r.Decide(namestest.Service("mymaster", "10.0.0.2:7002", ""))
	r.expect(map[string]string{"shop.redis.cache.6379 A": "NOERROR 10.0.0.2", "other.redis.internal A": noDomain})
}

func TestServicesWithAwkwardNames(t *testing.T) {
	r := start(t, []config.DNSName{{Name: "one.example.", Target: "cache:1"}, {Name: "two.example.", Target: "Twin"}, {Name: "lost.example.", Target: "lost"}},
		namestest.Service("Shop.Cache", "10.0.0.1:1", ""), namestest.Service("cache:1", "10.0.0.2:1", ""), namestest.Service("cache:2", "10.0.0.3:1", ""),
		namestest.Service("twin", "10.0.0.4:1", ""), namestest.Service("Twin", "10.0.0.5:1", ""))
	r.expect(map[string]string{
		"shop.cache.redis.internal A": "NOERROR 10.0.0.1",
		"cache.redis.internal A":      noData,
		"cache:1.redis.internal A":    noDomain,
		"one.example A":               "NOERROR 10.0.0.2",
		"twin.redis.internal A":       "SERVFAIL",
		"two.example A":               "NOERROR 10.0.0.5",
		"lost.example A":              "SERVFAIL",
	})
	r.Decide(r.Services()...)
	r.ask("udp", "one.example A")
	for text, want := range map[string]int{"cache:1": 0, "cache:2": 1, "only in case": 1, "not being watched": 1} {
		if got := strings.Count(r.log.String(), text); got != want {
			t.Errorf("%q is logged %d times, want %d:\n%s", text, got, want, &r.log)
		}
	}
}

func TestLongAnswers(t *testing.T) {
	addresses := func(count int) (list string) {
		for i := range count {
			list += fmt.Sprintf("10.0.%d.%d:1 ", i/256, i%256)
		}
		return list
	}
	r := start(t, nil, namestest.Service("few", addresses(8), ""), namestest.Service("many", addresses(1000), ""))
	for _, c := range []struct {
		network, question string
		edns              uint16
		answers, glue     int // no answers: truncated
	}{
		{"udp", "many.redis.internal A", 0, 0, 0},
		{"udp", "many.redis.internal A", 600, 0, 0},
		{"udp", "many.redis.internal A", 4096, 64, 0},
		{"udp", "_redis._tcp.many.redis.internal SRV", 4096, 0, 0},
		{"tcp", "_redis._tcp.many.redis.internal SRV", 0, 64, 64},
		{"udp", "_redis._tcp.few.redis.internal SRV", 0, 8, 0},
		{"udp", "_redis._tcp.few.redis.internal SRV", 1232, 8, 8},
	} {
		query := question(c.question)
		if c.edns > 0 {
			query.SetEdns0(c.edns, false)
		}
		reply := r.send(c.network, query)
		if reply.Truncated != (c.answers == 0) || !reply.Truncated && len(reply.Answer) != c.answers ||
			len(names.OfType(reply.Extra, dns.TypeA)) != c.glue || (reply.IsEdns0() != nil) != (c.edns > 0) {
			t.Errorf("%+v:\n%v", c, reply)
		}
	}
	firsts := make(map[string]bool)
	for range 30 {
		firsts[r.send("udp", question("few.redis.internal A")).Answer[0].String()] = true
	}
	if len(firsts) == 1 {
		t.Error("the same address always comes first")
	}
}

func TestOddQueries(t *testing.T) {
	r := start(t, nil, trio)
	for name, c := range map[string]struct {
		spoil func(*dns.Msg)
		want  int
	}{
		"a later EDNS":  {func(m *dns.Msg) { m.SetEdns0(512, false).IsEdns0().SetVersion(1) }, dns.RcodeBadVers},
		"EDNS twice":    {func(m *dns.Msg) { m.SetEdns0(512, false).SetEdns0(512, false) }, dns.RcodeFormatError},
		"no question":   {func(m *dns.Msg) { m.Question = nil }, dns.RcodeFormatError},
		"another class": {func(m *dns.Msg) { m.Question[0].Qclass = dns.ClassCHAOS }, dns.RcodeRefused},
		"NOTIFY":        {func(m *dns.Msg) { m.Opcode = dns.OpcodeNotify }, dns.RcodeNotImplemented},
		"UPDATE":        {func(m *dns.Msg) { m.Opcode = dns.OpcodeUpdate }, dns.RcodeNotImplemented},
	} {
		query := question("mymaster.redis.internal A")
		c.spoil(query)
		if reply := r.send("udp", query); reply.Rcode != c.want || len(reply.Answer) > 0 {
			t.Errorf("%s:\n%v", name, reply)
		}
	}
}

func TestSilentConnectionsMakeWay(t *testing.T) {
	t.Parallel()
	r := start(t, nil, trio)
	var silent net.Conn
	for range MaxConnections {
		conn, err := net.Dial("tcp", r.address)
		if err != nil {
			t.Fatal(err)
		}
		silent = conn
		t.Cleanup(func() { _ = conn.Close() })
	}
	r.expect(map[string]string{"mymaster.redis.internal A": "NOERROR 10.0.0.1"})
	if _, err := silent.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Errorf("a silent connection ended with %v", err)
	}
}

func FuzzRespond(f *testing.F) {
	for _, query := range []*dns.Msg{question("_redis._tcp.mymaster.redis.internal SRV"), question("shop.redis.cache.6379 ANY").SetEdns0(700, true)} {
		packed, _ := query.Pack()
		f.Add(packed)
		f.Add(packed[:12])
	}
	places := []netip.AddrPort{netip.MustParseAddrPort("10.0.0.1:1"), netip.MustParseAddrPort("[2001:db8::1]:1")}
	table := newTable(config.DNS{Zone: "redis.internal.", Names: chosen}, map[string]names.Target{"mymaster": {Places: places}}, places)
	f.Fuzz(func(t *testing.T, packed []byte) {
		query := new(dns.Msg)
		if query.Unpack(packed) != nil {
			return
		}
		reply := table.respond(query, true)
		if sent, err := reply.Pack(); err != nil || len(sent) > maxUDPBytes || query.IsEdns0() == nil && len(sent) > dns.MinMsgSize {
			t.Errorf("%d bytes, %v:\n%v", len(sent), err, reply)
		}
	})
}
