package nameserver

import (
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/miekg/dns"

	"redoubt/internal/config"
	"redoubt/internal/endpoint"
	"redoubt/internal/endpoint/names"
	"redoubt/internal/endpoint/names/namestest"
)

const patience = time.Minute

type rig struct {
	*namestest.Directory
	t       *testing.T
	server  *Server
	log     namestest.Log
	address string
}

func start(t *testing.T, chosen []config.DNSName, services ...endpoint.Service) *rig {
	r := &rig{Directory: namestest.NewDirectory(services...), t: t}
	book := names.Open(t.Context(), r, nil, r.log.Logger())
	var err error
	for range 100 { // the port that TCP is given may be taken on UDP
		r.server = &Server{
			Settings: config.DNS{Zone: "redis.internal.", Names: chosen}, Book: book, Logger: r.log.Logger(),
			Fellows: func() []string { return []string{"10.9.0.1:6379", "10.9.0.2:6379"} },
		}
		if err = r.server.Listen([]config.Address{{Host: "127.0.0.1"}}); err == nil {
			t.Cleanup(r.server.Close)
			r.address = r.server.sockets[0].(net.Listener).Addr().String()
			return r
		}
	}
	t.Fatal(err)
	return nil
}

// question reads "NAME TYPE".
func question(text string) *dns.Msg {
	name, kind, _ := strings.Cut(text, " ")
	return new(dns.Msg).SetQuestion(dns.Fqdn(name), dns.StringToType[kind])
}

func (r *rig) send(network string, query *dns.Msg) *dns.Msg {
	r.t.Helper()
	reply, _, err := (&dns.Client{Net: network, Timeout: patience}).Exchange(query, r.address)
	if err != nil {
		r.t.Fatalf("%v: %v", query.Question, err)
	}
	return reply
}

// ask gives the code, the answers' data in order, and the owner of any SOA that says why there are none.
func (r *rig) ask(network, text string) string {
	r.t.Helper()
	query := question(text)
	reply := r.send(network, query)
	isAnswer := reply.Rcode == dns.RcodeSuccess || reply.Rcode == dns.RcodeNameError
	if reply.Authoritative != isAnswer || reply.RecursionAvailable {
		r.t.Errorf("the flags are wrong:\n%v", reply)
	}
	var parts []string
	for _, record := range reply.Answer {
		if header := record.Header(); header.Ttl != 1 || header.Name != query.Question[0].Name {
			r.t.Errorf("%s: the TTL or the owner is wrong: %v", text, record)
		}
		parts = append(parts, strings.TrimPrefix(record.String(), record.Header().String()))
	}
	slices.Sort(parts)
	for _, record := range reply.Ns {
		if record.Header().Ttl != 1 || record.(*dns.SOA).Minttl != 1 {
			r.t.Errorf("%s: the negative TTL is wrong: %v", text, record)
		}
		parts = append(parts, "in "+record.Header().Name)
	}
	return strings.Join(append([]string{dns.RcodeToString[reply.Rcode]}, parts...), " ")
}

func (r *rig) expect(answers map[string]string) {
	r.t.Helper()
	for text, want := range answers {
		for _, network := range []string{"udp", "tcp"} {
			if got := r.ask(network, text); got != want {
				r.t.Errorf("%s by %s\n got %s\nwant %s", text, network, got, want)
			}
		}
	}
}
