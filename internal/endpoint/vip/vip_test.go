package vip

import (
	"errors"
	"log/slog"
	"math/rand/v2"
	"testing"
	"time"

	"redoubt/internal/endpoint"
)

// fakeHost has a kernel that expires the address, and a clock that the test moves.
type fakeHost struct {
	holder
	now, expiresAt time.Time
	announcements  int
	refusal, fault error
}

func newFakeHost() *fakeHost {
	f := &fakeHost{now: time.Unix(1, 0)}
	f.holder = holder{device: f, logger: slog.New(slog.DiscardHandler)}
	return f
}

func (f *fakeHost) Vet() error      { return f.refusal }
func (f *fakeHost) Announce() error { f.announcements++; return nil }
func (f *fakeHost) Remove() error   { f.expiresAt = f.now; return nil }
func (f *fakeHost) Close()          {}

func (f *fakeHost) Renew() error {
	if f.fault == nil {
		f.expiresAt = f.now.Add(lifetime)
	}
	return f.fault
}

func (f *fakeHost) hasAddress() bool { return f.now.Before(f.expiresAt) }

// run returns how many announcements there were.
func (f *fakeHost) run(isOurs bool, span time.Duration) int {
	before := f.announcements
	for range span / endpoint.LookInterval {
		f.now = f.now.Add(endpoint.LookInterval)
		f.step(isOurs, f.now)
	}
	return f.announcements - before
}

func TestTheAddressFollowsTheLease(t *testing.T) {
	random, f := rand.New(rand.NewPCG(1, 1)), newFakeHost()
	var isOurs bool
	var leasedAt time.Time
	for range 20000 {
		if random.IntN(8) == 0 {
			isOurs = !isOurs
		}
		had, expiry := f.hasAddress(), f.expiresAt
		announcements := f.run(isOurs, endpoint.LookInterval)
		if isOurs {
			leasedAt = f.now
		}
		switch {
		case isOurs && f.expiresAt.Sub(f.now) < lifetime-renewInterval:
			t.Fatalf("under a lease, the address has %v left", f.expiresAt.Sub(f.now))
		case isOurs && !had && announcements == 0:
			t.Fatal("the address was taken in silence")
		case !isOurs && (announcements > 0 || f.expiresAt.After(expiry)):
			t.Fatal("the address was renewed or announced without a lease")
		case f.hasAddress() != (f.now.Sub(leasedAt) <= farewell):
			t.Fatalf("%v after the lease, the host has the address: %v", f.now.Sub(leasedAt), f.hasAddress())
		}
	}
}

func TestAnnouncementsSlowDownButNeverEnd(t *testing.T) {
	f := newFakeHost()
	for range 2 {
		if count := f.run(true, 2*time.Second); count != 8 {
			t.Errorf("%d announcements while the last holder may answer", count)
		}
		f.run(true, time.Hour)
		if count := f.run(true, time.Minute); count != 60 {
			t.Errorf("%d announcements in a later minute", count)
		}
		f.run(false, time.Second)
	}
}

func TestAFaultIsOutlasted(t *testing.T) {
	f := newFakeHost()
	for _, cause := range []*error{&f.refusal, &f.fault} {
		*cause = errors.New("broken")
		if f.run(true, 2*lifetime); f.hasAddress() || f.lastFault != "broken" {
			t.Fatalf("the address is there, or the fault is %q", f.lastFault)
		}
		*cause = nil
		if f.run(true, endpoint.LookInterval) != 1 || !f.hasAddress() {
			t.Fatal("the address was not taken and announced at the next look")
		}
	}
}
