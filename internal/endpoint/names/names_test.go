package names

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"redoubt/internal/endpoint/names/namestest"
)

// fakeResolver has for each host its address, or "silent". It does not know any other.
type fakeResolver struct{ sync.Map }

func (r *fakeResolver) LookupNetIP(ctx context.Context, _, host string) ([]netip.Addr, error) {
	switch answer, isKnown := r.Load(host); {
	case !isKnown:
		return nil, &net.DNSError{Err: "no such host", IsNotFound: true}
	case answer == "silent":
		<-ctx.Done()
		return nil, &net.DNSError{Err: "timeout", IsTimeout: true}
	default:
		return []netip.Addr{netip.MustParseAddr(answer.(string))}, nil
	}
}

func expectPlaces(t *testing.T, b *Book, target, want string) {
	t.Helper()
	if got := fmt.Sprint(b.Targets()[target].Places); got != "["+want+"]" {
		t.Errorf("%s is %s, want [%s]", target, got, want)
	}
}

func TestWhatReplicasStandFor(t *testing.T) {
	b := Open(t.Context(), namestest.NewDirectory(
		namestest.Service("whole", "10.0.0.1:1", "10.0.0.3:1 [fe80::1%eth0]:1 [::ffff:10.0.0.2]:1"),
		namestest.Service("alone", "10.0.0.1:1", ""),
		namestest.Service("doubted", "", "10.0.0.2:1"),
		namestest.Service("twice", "10.0.0.1:1", "10.0.0.2:1"),
		namestest.Service("replicas.twice", "10.0.0.3:1", ""),
	), nil, nil)
	expectPlaces(t, b, "replicas.whole", "10.0.0.2:1 10.0.0.3:1 [fe80::1]:1")
	expectPlaces(t, b, "replicas.alone", "10.0.0.1:1")
	expectPlaces(t, b, "replicas.doubted", "")
	expectPlaces(t, b, "replicas.twice", "")
}

func TestNobodyWaitsForTheResolver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		resolver, log := new(fakeResolver), new(namestest.Log)
		resolver.Store("a", "silent")
		resolver.Store("b", "10.0.0.2")
		directory := namestest.NewDirectory(namestest.Service("s", "a:1", "b:1"))
		b := Open(t.Context(), directory, resolver, log.Logger())
		synctest.Wait()
		start := time.Now()
		expectPlaces(t, b, "s", "")
		if time.Since(start) > 0 {
			t.Error("it waited")
		}

		resolver.Store("b", "silent")
		directory.Decide(namestest.Service("s", "", ""))
		time.Sleep(2 * lookupTimeout)
		directory.Decide(namestest.Service("s", "b:1", ""))
		expectPlaces(t, b, "s", "10.0.0.2:1")
		time.Sleep(3 * lookupTimeout)
		expectPlaces(t, b, "s", "10.0.0.2:1")
		if count := strings.Count(log.String(), "host=b"); count != 1 {
			t.Errorf("the failure is logged %d times:\n%s", count, log)
		}

		resolver.Store("b", "10.0.0.9")
		time.Sleep(2 * lookupTimeout)
		expectPlaces(t, b, "s", "10.0.0.9:1")
		resolver.Delete("b")
		time.Sleep(2 * keepUnused)
		expectPlaces(t, b, "s", "")
		b.hosts.mu.Lock()
		defer b.hosts.mu.Unlock()
		if b.hosts.byName["a"] != nil {
			t.Error("a host that has left is still remembered")
		}
	})
}

func TestOnlyLocalhostMayBeLoopback(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		resolver, log := new(fakeResolver), new(namestest.Log)
		resolver.Store("myself", "127.0.1.1")
		resolver.Store("localhost", "127.0.0.1")
		b := Open(t.Context(), namestest.NewDirectory(namestest.Service("s", "myself:1", ""), namestest.Service("dev", "localhost:1", "")), resolver, log.Logger())
		synctest.Wait()
		expectPlaces(t, b, "s", "")
		expectPlaces(t, b, "dev", "127.0.0.1:1")
		if !strings.Contains(log.String(), "/etc/hosts") {
			t.Errorf("the log does not say why:\n%s", log)
		}
	})
}
