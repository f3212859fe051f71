package test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"testing"
	"time"

	"github.com/miekg/dns"

	"redoubt/test/harness"
)

// writeByName is a client that knows only a name, and reconnects on any failure. It returns its longest wait between two acknowledgements.
func (l *groupLoad) writeByName(host string) (outage time.Duration) {
	const patience = 500 * time.Millisecond
	var acknowledgedAt time.Time
	write := func(conn net.Conn, replies *bufio.Reader) bool {
		key := fmt.Sprint("load:", l.serial.Add(1))
		_ = conn.SetDeadline(time.Now().Add(patience))               // or else the read fails too
		_, _ = io.WriteString(conn, harness.Encode("SET", key, key)) // likewise
		if reply, _ := replies.ReadString('\n'); reply != "+OK\r\n" {
			return false
		}
		if !acknowledgedAt.IsZero() {
			outage = max(outage, time.Since(acknowledgedAt))
		}
		acknowledgedAt = time.Now()
		l.mu.Lock()
		defer l.mu.Unlock()
		l.acknowledged = append(l.acknowledged, key)
		return true
	}
	for ; l.ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		if conn, err := new(net.Dialer).DialContext(l.ctx, "tcp", net.JoinHostPort(host, "6379")); err == nil {
			for replies := bufio.NewReader(conn); l.ctx.Err() == nil && write(conn, replies); {
				time.Sleep(5 * time.Millisecond)
			}
			_ = conn.Close()
		}
	}
	return outage
}

func (l *groupLoad) awaitWrites() {
	l.t.Helper()
	before, _ := l.progress()
	harness.Eventually(l.t, "more writes to succeed", func() bool {
		keys, _ := l.progress()
		return len(keys) > len(before)+10
	})
}

func TestPlainClientFollowsOurDNS(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]groupFault{
		"killed": killing,
		// To the client this is a host that has lost its network: queries go unanswered too.
		"paused":      pausing,
		"partitioned": cutting(true, true),
	} {
		t.Run(name, func(t *testing.T) {
			awaitGroupPlace(t)
			harness.InNetwork(t, func(n *harness.Network) {
				g := n.NewGroupOnOnePort(3, "--dns-port", "53", "--dns-name", "shop.redis.cache.6379", "mymaster").Start()
				old := g.AwaitWhole()
				n.UseNameServers(append([]*harness.Member{old}, g.Others(old)...)...) // the worst order
				load := &groupLoad{t: t}
				load.ctx, load.stop = context.WithCancel(t.Context())
				t.Cleanup(load.clients.Wait)
				load.clients.Go(func() {
					t.Logf("%s: writes stopped for %v", name, load.writeByName("shop.redis.cache.6379").Round(time.Millisecond))
				})
				load.awaitWrites()

				mend := fault(n, old, g.Others(old))
				g.PrimaryAmong(g.Others(old))
				load.awaitWrites()
				if name == "partitioned" {
					awaitDNS(t, old.Host+":53", "mymaster.redis.internal", dns.TypeA, alwaysText("SERVFAIL"))
				}
				load.stop()
				load.clients.Wait()
				mend()

				for _, member := range g.Members {
					awaitDNS(t, member.Host+":53", "mymaster.redis.internal", dns.TypeA, func() string { return g.Primary().Host })
					awaitDNS(t, member.Host+":53", "replicas.mymaster.redis.internal", dns.TypeA, func() string { return hostsOf(g.Replicas()) })
					awaitDNS(t, member.Host+":53", "ns.nodes.redis.internal", dns.TypeA, alwaysText(hostsOf(g.Members)))
				}
				g.Expect(fmt.Sprint(":", len(load.acknowledged)), append([]string{"EXISTS"}, load.acknowledged...)...)
			})
		})
	}
}
