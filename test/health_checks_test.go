package test

import (
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"redoubt/test/harness"
)

// awaitChecks waits until the checks that are named pass at an address, and the others fail.
func awaitChecks(t *testing.T, address string, passing ...string) {
	t.Helper()
	harness.Eventually(t, address+" to pass only "+strings.Join(passing, " and "), func() bool { return passesOnly(address, passing...) })
}

func passesOnly(address string, passing ...string) bool {
	return !slices.ContainsFunc([]string{"health", "primary", "replica"}, func(check string) bool {
		want := http.StatusServiceUnavailable
		if slices.Contains(passing, check) {
			want = http.StatusOK
		}
		return harness.HTTPStatus("http://"+address+"/"+check, nil) != want
	})
}

func TestHealthOfServersOnTheirOwn(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	primary, replica := harness.Subject(t).New(t, "--busy-reply-threshold", "0"), harness.Subject(t).New(t)
	ofPrimary, ofReplica := primary.OpenHTTPPort(), replica.OpenHTTPPort()
	replica.Start().Follow(primary.Start())
	awaitChecks(t, ofPrimary, "health", "primary")
	awaitChecks(t, ofReplica, "health", "replica")

	// Without a threshold, the script never lets go of its locks.
	primary.Connect().Send(harness.Encode("EVAL", "redis.log(redis.LOG_WARNING, 'spinning') while true do end", "0"))
	harness.Eventually(t, "the script to run", func() bool { return strings.Contains(primary.Output(), "spinning") })
	awaitChecks(t, ofPrimary, "health", "primary")

	primary.Kill()
	awaitChecks(t, ofReplica)
	replica.Do("REPLICAOF", "NO", "ONE")
	awaitChecks(t, ofReplica, "health", "primary")

	replica.Connect().Must("CONFIG", "SET", "bind", "127.0.0.1 127.0.0.2")
	awaitChecks(t, strings.Replace(ofReplica, "127.0.0.1", "127.0.0.2", 1), "health", "primary")
}

func TestHealthFailsDuringALoad(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	server := harness.Subject(t).New(t, "--appendonly", "no")
	address := server.OpenHTTPPort()
	harness.Check(t, syscall.Mkfifo(filepath.Join(server.Dir, "dump.rdb"), 0o600)) // which never ends
	server.Launch()
	awaitChecks(t, address)
}

func openHTTPPorts(members []*harness.Member) map[*harness.Member]string {
	addresses := make(map[*harness.Member]string)
	for _, member := range members {
		addresses[member] = member.OpenHTTPPort()
	}
	return addresses
}

func TestHealthOfMembers(t *testing.T) {
	g := newTrio(t)
	addresses := openHTTPPorts(g.Members)
	g.Members[1].Launch()
	awaitChecks(t, addresses[g.Members[1]])

	awaitRoles := func(among []*harness.Member) (primary *harness.Member) {
		harness.Eventually(t, "each server to pass the checks of its role", func() bool {
			primary = g.PrimaryAmong(among)
			return passesOnly(addresses[primary], "health", "primary") && !slices.ContainsFunc(among, func(m *harness.Member) bool {
				return m != primary && !passesOnly(addresses[m], "health", "replica")
			})
		})
		return primary
	}
	old := awaitRoles(g.Start().Members)
	old.Suspend()
	next := awaitRoles(g.Others(old))
	next.Kill()
	for _, last := range g.Others(old) {
		if last != next {
			awaitChecks(t, addresses[last])
			last.Kill()
		}
	}

	// It wakes in the belief that it is the primary, and nobody is left to tell it otherwise.
	old.Signal(syscall.SIGCONT)
	if harness.HTTPStatus("http://"+addresses[old]+"/primary", nil) != http.StatusServiceUnavailable {
		t.Error("a primary whose lease ran out while it was paused does not fail /primary")
	}
}

func TestHealthOfAWitness(t *testing.T) {
	g := newTrio(t)
	witness := g.Members[2]
	witness.Program = harness.Program{witness.Program[0], "sentinel"}
	witness.Flags = append(witness.Flags, "--vip", lanVIP+"/24", "--vip-interface", "absent") // the servers' settings do it no harm
	address := witness.OpenHTTPPort()
	g.Start()
	awaitChecks(t, address, "health")
	for _, server := range g.Others(witness) {
		server.Kill()
	}
	awaitChecks(t, address)
}

func TestHealthOfAClustersNodes(t *testing.T) {
	awaitGroupPlace(t)
	c := harness.NewCluster(t, 2, 0)
	spare := c.NewMember()
	spare.Flags = append(spare.Flags, "--peers", c.Members[0].Addr())
	addresses := openHTTPPorts(c.Members)
	c.Start()
	awaitChecks(t, addresses[c.Owner(0)], "health", "primary")
	awaitChecks(t, addresses[c.Owner(16383)], "health", "primary")
	awaitChecks(t, addresses[spare], "health")
}

func TestHTTPPortUsesTLSWhenThereIsATLSPort(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	s := newSecured(t)
	address := s.OpenHTTPPort()
	s.Start()
	harness.Eventually(t, "a check without a certificate to pass", func() bool {
		return harness.HTTPStatus("https://"+address+"/primary", s.client(nil)) == http.StatusOK
	})
	if status := harness.HTTPStatus("https://"+address+"/primary", s.client(harness.NewAuthority(t))); status != 0 {
		t.Errorf("a stranger's certificate gets %d", status)
	}
	if harness.HTTPStatus("http://"+address+"/primary", nil) == http.StatusOK {
		t.Error("the port answers in the clear")
	}
}
