package test

import (
	"crypto/tls"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"redoubt/test/harness"
)

func TestClusterIsManagedOverTLS(t *testing.T) {
	for name, test := range map[string]struct {
		flags       []string
		toolUsesTLS bool
	}{
		"tls-cluster":            {[]string{"--tls-cluster", "yes", "--tls-replication", "yes"}, true},
		"only the tool":          {nil, true},
		"only between the nodes": {[]string{"--tls-replication", "yes"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			awaitGroupPlace(t)
			authority, dir := harness.NewAuthority(t), t.TempDir()
			issued := authority.Issue("node")
			file := func(name, text string) string {
				writeFile(t, filepath.Join(dir, name), text)
				return filepath.Join(dir, name)
			}
			ca, cert, key := file("ca.crt", authority.PEM), file("node.crt", issued.PEM), file("node.key", issued.KeyPEM)
			n := newLoneNodes(t, 3, append([]string{"--tls-ca-cert-file", ca, "--tls-cert-file", cert, "--tls-key-file", key}, test.flags...)...).use(harness.Redis8(t))
			var secure []string
			for _, member := range n.Members {
				secure = append(secure, member.OpenTLSPort())
			}
			addresses := n.start().Addrs()
			if test.toolUsesTLS {
				addresses, n.login = secure, []string{"--tls", "--cacert", ca, "--cert", cert, "--key", key}
			}
			n.manage(allCovered, append([]string{"create"}, addresses...)...)
			first, second := n.Members[0], n.Members[1]
			n.do(first, "SET", keyOfSlotZero(0), "value")

			second.Connect().Expect("-MOVED 0 "+first.Addr(), "GET", keyOfSlotZero(0))
			overTLS := harness.DialTLS(t, secure[1], &tls.Config{RootCAs: authority.Pool, ServerName: "localhost", Certificates: []tls.Certificate{issued.Pair}})
			overTLS.Expect("-MOVED 0 "+secure[0], "GET", keyOfSlotZero(0))
			if port := overTLS.Must("CLUSTER", "SLOTS").Items[0].Items[2].Items[1].Text; !strings.HasSuffix(secure[0], ":"+port) {
				t.Errorf("CLUSTER SLOTS tells a TLS client the port %s", port)
			}

			if test.flags != nil { // or else MIGRATE speaks no TLS to the port that the tool names, as in Redis
				n.manage("Moving slot 0 ", "reshard", addresses[0], "--cluster-from", n.id(first), "--cluster-to", n.id(second), "--cluster-slots", "1")
				first, second = second, first
			}
			// To close this slot, the nodes themselves move it both ways.
			n.do(second, "CLUSTER", "SETSLOT", "0", "IMPORTING", n.id(first))
			second.Connect().Pipeline([][]string{{"ASKING"}, {"SET", keyOfSlotZero(1), "new"}})
			n.do(first, "CLUSTER", "SETSLOT", "0", "STABLE")
			first.Connect().Expect(`["value" "new"]`, "MGET", keyOfSlotZero(0), keyOfSlotZero(1))
		})
	}
}

func TestClusterKeepsToItsUsers(t *testing.T) {
	awaitGroupPlace(t)
	n := newLoneNodes(t, 1, "--requirepass", "secret", "--user", "app", "on", ">pw", "~*", "+@all", "-@admin").start()
	node, stranger := n.Members[0], harness.Start(t, "--cluster-enabled", "yes", "--requirepass", "other")
	n.expectRefusal(node, "WRONGPASS", "CLUSTER", "MEET", stranger.Host, strconv.Itoa(stranger.Port))
	plain := harness.Start(t, "--requirepass", "secret")
	n.expectRefusal(node, "cluster support disabled", "CLUSTER", "MEET", plain.Host, strconv.Itoa(plain.Port))

	c := node.Connect()
	expectSentinelError(t, c, "NOAUTH", "CLUSTER", "SLOTS")
	expectSentinelError(t, c, "NOAUTH", "GET", "key")
	c.Must("AUTH", "app", "pw")
	c.Must("CLUSTER", "SLOTS")
	for _, line := range []string{"CLUSTER ADDSLOTS 1", "CLUSTER RESET", "GROUP ASK {}", "GROUP LAYOUT g", "GROUP IMPORT 1"} {
		expectSentinelError(t, c, "NOPERM", strings.Fields(line)...)
	}
	n.expectRefusal(node, "damaged", "GROUP", "ASK", "{")
	n.expectRefusal(node, "does not know the request", "GROUP", "ASK", `{"verb":"open"}`)
	n.expectRefusal(node, "another cluster", "GROUP", "ASK", `{"verb":"claim","group":"other"}`)
	n.expectRefusal(node, "cannot be in a script", "EVAL", "return redis.call('cluster', 'addslots', 1)", "0")
}
