package nameupdate

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/miekg/dns"

	"redoubt/internal/config"
	"redoubt/internal/endpoint"
	"redoubt/internal/endpoint/names"
	"redoubt/internal/endpoint/names/namestest"
)

const testName = "redis.example.com."

// rig is an updater and a name server of one name, joined by pipes, so that time can be simulated.
type rig struct {
	*namestest.Directory
	t   *testing.T
	log namestest.Log

	mu sync.Mutex
	fakeServer
}

type fakeServer struct {
	records                    []dns.RR
	connections, updates       int
	isDown, isHung, isUnsigned bool
	// These stand for what happens elsewhere at the worst moment.
	beforeAnswer, beforeUpdate func()
}

func start(t *testing.T, server fakeServer, services ...endpoint.Service) *rig {
	r := &rig{Directory: namestest.NewDirectory(services...), t: t, fakeServer: server}
	updater := &Updater{
		Names: []config.DNSName{{Name: testName, Target: "s"}}, KeyFile: filepath.Join(t.TempDir(), "key"),
		Dial: r.dial, Book: names.Open(t.Context(), r, nil, r.log.Logger()), Logger: r.log.Logger(),
	}
	if err := errors.Join(os.WriteFile(updater.KeyFile, []byte(keyFile), 0o600), updater.Start(t.Context())); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { time.Sleep(attemptTimeout) })
	return r
}

func recordsOf(address string) []dns.RR {
	return names.AddressRecords(testName, netip.MustParseAddrPort(address))
}

func (r *rig) change(change func(*fakeServer)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.fakeServer)
}

func (r *rig) expectAfter(wait time.Duration, want string, updates int) {
	r.t.Helper()
	time.Sleep(wait)
	synctest.Wait()
	r.change(func(s *fakeServer) {
		if got := describe(s.records); got != want || s.updates != updates {
			r.t.Errorf("the name is %q after %d updates, want %q after %d\n%s", got, s.updates, want, updates, &r.log)
		}
	})
}

func (r *rig) expectLogged(text string, times int) {
	r.t.Helper()
	if log := r.log.String(); strings.Count(log, text) != times || strings.Contains(log, testSecret) {
		r.t.Errorf("want %q %d times, and no secret:\n%s", text, times, log)
	}
}

func (r *rig) dial(context.Context) (net.Conn, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.connections++; r.isDown {
		return nil, errors.New("connection refused")
	}
	near, far := net.Pipe()
	if !r.isHung {
		go r.serve(&dns.Conn{Conn: far})
	}
	return near, nil
}

func (r *rig) serve(conn *dns.Conn) {
	for request := new(dns.Msg); ; {
		packed, err := conn.ReadMsgHeader(nil)
		if err != nil {
			return
		}
		if err := errors.Join(request.Unpack(packed), dns.TsigVerify(packed, testSecret, "", false)); err != nil {
			r.t.Error(err)
			return
		}
		r.change(func(s *fakeServer) {
			if reply := s.answer(request); s.isUnsigned {
				packed, _ = reply.Pack()
			} else {
				packed, _, _ = dns.TsigGenerate(reply.SetTsig("redoubt.", dns.HmacSHA256, 300, 0), testSecret, request.IsTsig().MAC, false)
			}
		})
		_, _ = conn.Write(packed) // the next read tells
	}
}

func once(hook *func()) {
	if run := *hook; run != nil {
		*hook = nil
		run()
	}
}

func (s *fakeServer) answer(request *dns.Msg) *dns.Msg {
	reply := new(dns.Msg).SetReply(request)
	if request.Opcode == dns.OpcodeUpdate {
		once(&s.beforeUpdate)
		reply.Rcode = s.update(request.Answer, request.Ns)
		return reply
	}
	once(&s.beforeAnswer)
	reply.Authoritative, reply.Answer = true, names.OfType(s.records, request.Question[0].Qtype)
	reply.Ns = []dns.RR{&dns.SOA{Hdr: names.Header("example.com.", dns.TypeSOA), Ns: ".", Mbox: "."}}
	return reply
}

func (s *fakeServer) update(conditions, changes []dns.RR) (code int) {
	for _, condition := range conditions {
		switch has := names.OfType(s.records, condition.Header().Rrtype); {
		case condition.Header().Class == dns.ClassNONE:
			if len(has) > 0 {
				return dns.RcodeYXRrset
			}
		case !slices.ContainsFunc(has, func(record dns.RR) bool { return dns.IsDuplicate(record, condition) }):
			return dns.RcodeNXRrset
		}
	}
	for _, change := range changes {
		if change.Header().Class == dns.ClassANY {
			s.records = slices.DeleteFunc(s.records, func(record dns.RR) bool { return record.Header().Rrtype == change.Header().Rrtype })
		} else {
			s.records = append(s.records, change)
		}
	}
	s.updates++
	return dns.RcodeSuccess
}
