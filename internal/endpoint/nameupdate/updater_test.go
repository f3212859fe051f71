package nameupdate

import (
	"testing"
	"testing/synctest"
	"time"

	"redoubt/internal/endpoint"
	"redoubt/internal/endpoint/names/namestest"
)

const first, second = "10.0.0.1 (TTL 1)", "10.0.0.2 (TTL 1)"

func speaking(primaries string) endpoint.Service { return namestest.Service("s", primaries, "") }

func listening(primaries string) endpoint.Service {
	service := speaking(primaries)
	service.Speaks = false
	return service
}

func TestTheNameFollowsThePrimary(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, fakeServer{}, speaking("10.0.0.1:1"))
		r.expectAfter(0, first, 1)
		r.Decide(speaking(""))
		r.expectAfter(time.Minute, first, 1)
		r.Decide(speaking("[2001:db8::2]:1"))
		r.expectAfter(0, "2001:db8::2 (TTL 1)", 2)
		r.Notice(speaking("10.0.0.2:1 10.0.0.1:1 10.0.0.1:2"))
		r.expectAfter(endpoint.LookInterval, first+", "+second, 3)
		r.expectAfter(time.Minute, first+", "+second, 3)
		r.Decide()
		r.expectAfter(10*time.Second, first+", "+second, 3)
		r.expectLogged("not being watched", 1)
	})
}

func TestOnlyTheSpeakerWrites(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, fakeServer{}, listening("10.0.0.1:1"))
		r.expectAfter(time.Minute, "", 0)
		r.change(func(s *fakeServer) {
			if s.connections != 1 {
				t.Errorf("it tried its key %d times", s.connections)
			}
		})
		r.Notice(speaking("10.0.0.1:1"))
		r.expectAfter(endpoint.LookInterval, first, 1)
	})
}

func TestWhatOthersChangeIsMended(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, fakeServer{records: recordsOf("10.0.0.1:1")}, speaking("10.0.0.1:1"))
		r.expectAfter(0, first, 0)
		r.change(func(s *fakeServer) { s.records = recordsOf("10.0.0.7:1") })
		r.expectAfter(checkInterval+endpoint.LookInterval, first, 1)
		r.change(func(s *fakeServer) { s.records[0].Header().Ttl = 3600 })
		r.expectAfter(checkInterval+endpoint.LookInterval, first, 2)
	})
}

func TestAFailingServerIsTriedAgain(t *testing.T) {
	for cause, server := range map[string]fakeServer{"refused": {isDown: true}, "timeout": {isHung: true}, "not signed": {isUnsigned: true}} {
		synctest.Test(t, func(t *testing.T) {
			r := start(t, server, speaking("10.0.0.1:1"))
			r.expectAfter(10*time.Second, "", 0)
			r.Decide(speaking("10.0.0.2:1"))
			r.expectAfter(complaintInterval, "", 0)
			r.expectLogged(cause, 2)
			r.change(func(s *fakeServer) { *s = fakeServer{} })
			r.expectAfter(attemptTimeout+2*retryInterval, second, 1)
		})
	}
}

func TestADeposedSpeakerDoesNotUndoItsSuccessor(t *testing.T) {
	for _, hookOf := range []func(*fakeServer) *func(){
		func(s *fakeServer) *func() { return &s.beforeAnswer },
		func(s *fakeServer) *func() { return &s.beforeUpdate },
	} {
		synctest.Test(t, func(t *testing.T) {
			r := start(t, fakeServer{}, speaking("10.0.0.1:1"))
			r.expectAfter(0, first, 1)
			r.change(func(s *fakeServer) {
				*hookOf(s) = func() {
					s.records = recordsOf("10.0.0.2:1")
					r.Notice(listening("10.0.0.2:1"))
				}
			})
			r.Decide(speaking("10.0.0.3:1"))
			r.expectAfter(time.Minute, second, 1)
		})
	}
}
