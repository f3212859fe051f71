package test

import (
	"context"
	"fmt"
	"net"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"redoubt/test/harness"
)

const (
	lanPassword = "secret"
	lanVIP      = "10.0.0.100"
)

// inLAN is for a test that runs beside others.
func inLAN(t *testing.T, test func(*harness.LAN)) {
	awaitGroupPlace(t)
	harness.InLAN(t, test)
}

func newLANTrio(lan *harness.LAN, flags ...string) *harness.Group {
	return lan.NewGroup(3, append([]string{"--requirepass", lanPassword, "--http-port", "8080"}, flags...)...)
}

// plainClient knows one address. It writes keys that are all different, and connects again after any error or silence.
type plainClient struct {
	t             *testing.T
	name, address string
	stop          func()

	mu           sync.Mutex
	acknowledged []string
	lastAt       time.Time
	longestGap   time.Duration
}

const plainPatience = 250 * time.Millisecond

func startPlainClient(t *testing.T, name, host string) *plainClient {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	c := &plainClient{t: t, name: name, address: net.JoinHostPort(host, "6379"), stop: func() { cancel(); running.Wait() }}
	t.Cleanup(c.stop)
	running.Go(func() {
		for session := 0; ctx.Err() == nil; session++ {
			c.writeUntilError(ctx, session)
			time.Sleep(20 * time.Millisecond)
		}
	})
	c.awaitProgress()
	return c
}

func (c *plainClient) writeUntilError(ctx context.Context, session int) {
	conn, err := net.DialTimeout("tcp", c.address, plainPatience)
	if err != nil {
		return
	}
	defer conn.Close() //nolint:errcheck // it has failed
	isOK := func(args ...string) bool {
		var reply string
		_ = conn.SetDeadline(time.Now().Add(plainPatience))
		_, _ = fmt.Fprint(conn, harness.Encode(args...))
		_, err := fmt.Fscanln(conn, &reply)
		return err == nil && reply == "+OK"
	}
	if !isOK("AUTH", lanPassword) {
		return
	}
	for serial := 0; ctx.Err() == nil; serial++ {
		key := fmt.Sprint(c.name, ":", session, ":", serial)
		if !isOK("SET", key, "1") {
			return
		}
		c.mu.Lock()
		c.acknowledged, c.longestGap, c.lastAt = append(c.acknowledged, key), max(c.longestGap, time.Since(c.lastAt)), time.Now()
		c.mu.Unlock()
		time.Sleep(10 * time.Millisecond)
	}
}

func (c *plainClient) progress() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.acknowledged)
}

func (c *plainClient) latest() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.acknowledged[len(c.acknowledged)-1]
}

// awaitProgress returns the longest time between two writes since its last call.
func (c *plainClient) awaitProgress() (outage time.Duration) {
	c.t.Helper()
	before := c.progress()
	harness.Eventually(c.t, "writes to get through by "+c.name, func() bool { return c.progress() > before+5 })
	c.mu.Lock()
	defer c.mu.Unlock()
	outage, c.longestGap = c.longestGap, 0
	return outage.Round(10 * time.Millisecond)
}

func (c *plainClient) expectNothingLost(g *harness.Group) {
	c.t.Helper()
	c.stop()
	g.Expect(fmt.Sprint(":", len(c.acknowledged)), append([]string{"EXISTS"}, c.acknowledged...)...)
}

// lanFaults are what may befall a member. Group.Start follows each mend.
var lanFaults = map[string]func(*harness.LAN, *harness.Group, *harness.Member) (mend func()){
	"a kill": func(_ *harness.LAN, _ *harness.Group, m *harness.Member) func() {
		m.Kill()
		return func() {}
	},
	"a pause": func(_ *harness.LAN, _ *harness.Group, m *harness.Member) func() {
		m.Suspend()
		return func() { m.Signal(syscall.SIGCONT) }
	},
	"a partition from all": func(lan *harness.LAN, _ *harness.Group, m *harness.Member) func() {
		return lan.HostOf(m.Server).Unplug()
	},
	"a partition from its peers": func(lan *harness.LAN, g *harness.Group, m *harness.Member) func() {
		others := g.Others(m)
		return lan.HostOf(m.Server).CutFrom(lan.HostOf(others[0].Server), lan.HostOf(others[1].Server))
	},
}

// outlast lets a fault befall the primary, and mends it once the clients write again and meanwhile has returned.
func outlast(t *testing.T, lan *harness.LAN, g *harness.Group, fault string, clients []*plainClient, meanwhile func(old *harness.Member)) {
	t.Helper()
	old := g.AwaitWhole()
	for _, client := range clients {
		client.awaitProgress()
	}
	mend := lanFaults[fault](lan, g, old)
	g.PrimaryAmong(g.Others(old))
	for _, client := range clients {
		t.Logf("outage by %s after %s: %v", client.name, fault, client.awaitProgress())
	}
	meanwhile(old)
	mend()
	g.Start()
}

// awaitSoleHolder returns the primary among some members, once its host alone has an address.
func awaitSoleHolder(t *testing.T, lan *harness.LAN, g *harness.Group, among []*harness.Member, address string) (holder *harness.Host) {
	t.Helper()
	harness.Eventually(t, "only the primary's host to have "+address, func() bool {
		holder = lan.HostOf(g.PrimaryAmong(among).Server)
		return slices.Equal(lan.HostsWith(address), []*harness.Host{holder})
	})
	return holder
}
