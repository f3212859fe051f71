package test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/miekg/dns"

	"redoubt/test/harness"
)

const (
	bindAddress = "127.0.0.1:53"
	exampleZone = `$TTL 3600
@ SOA ns hostmaster 1 3600 600 86400 3600
@ NS ns
ns A 127.0.0.1
redis A 127.0.9.1
redis A 127.0.9.2
redis AAAA ::1
redis TXT "kept"
*.redis A 127.0.9.3
alias.redis CNAME elsewhere.test.
`
)

// newExampleBIND returns the server of example.com, set up as in the manual, and the flags of a node that updates it.
func newExampleBIND(t *testing.T, n *harness.Network) (bind *harness.BIND, flags []string) {
	bind = n.NewBIND(`include "redoubt.key";
		zone "example.com" { type primary; file "example.com"; update-policy { grant redoubt subdomain redis.example.com A AAAA; }; };`)
	keyFile := filepath.Join(bind.Dir, "redoubt.key")
	writeFile(t, keyFile, bind.NewKey("redoubt"))
	writeFile(t, filepath.Join(bind.Dir, "example.com"), exampleZone)
	bind.Start()
	return bind, []string{"--dns-update-server", "127.0.0.1", "--dns-update-key-file", keyFile, "--dns-update-name", "redis.example.com", "mymaster"}
}

func TestBINDFollowsThePrimary(t *testing.T) {
	harness.NeedBIND(t)
	awaitGroupPlace(t)
	harness.InNetwork(t, func(n *harness.Network) {
		bind, flags := newExampleBIND(t, n)
		g := n.StartGroup(3, append(flags, "--dns-update-name", "read.redis.example.com", "replicas.mymaster")...)
		primary := func() string { return g.Primary().Host }
		awaitDNS(t, bindAddress, "redis.example.com", dns.TypeA, primary)
		awaitDNS(t, bindAddress, "redis.example.com", dns.TypeAAAA, alwaysText(""))
		awaitDNS(t, bindAddress, "redis.example.com", dns.TypeTXT, alwaysText(`"kept"`))
		awaitDNS(t, bindAddress, "read.redis.example.com", dns.TypeA, func() string { return hostsOf(g.Replicas()) })

		old, killedAt := g.AwaitWhole(), time.Now()
		old.Kill()
		awaitDNS(t, bindAddress, "redis.example.com", dns.TypeA, primary)
		t.Logf("BIND named the successor %v after the kill", time.Since(killedAt).Round(time.Millisecond))

		old = g.Start().Primary()
		bind.Kill()
		old.Kill()
		g.Primary()
		harness.Eventually(t, "the failure to be logged", func() bool {
			return strings.Contains(g.Others(old)[0].Output()+g.Others(old)[1].Output(), "Cannot update a DNS name")
		})
		bind.Start()
		awaitDNS(t, bindAddress, "redis.example.com", dns.TypeA, primary)

		bind.Kill()
		harness.Check(t, os.Remove(filepath.Join(bind.Dir, "example.com.jnl")))
		writeFile(t, filepath.Join(bind.Dir, "example.com"), exampleZone)
		bind.Start()
		awaitDNS(t, bindAddress, "redis.example.com", dns.TypeA, primary)
	})
}

func TestWhatBINDRefusesIsReported(t *testing.T) {
	harness.NeedBIND(t)
	t.Parallel()
	harness.InNetwork(t, func(n *harness.Network) {
		bind, flags := newExampleBIND(t, n)
		keyFile := filepath.Join(t.TempDir(), "key")
		for _, name := range []string{"ns.example.com", "alias.redis.example.com", "redis.example.org"} {
			flags = append(flags, "--dns-update-name", name, "mymaster")
		}
		member := n.NewGroupOnOnePort(1, append(flags, "--dns-update-key-file", keyFile)...).Members[0]
		if output := member.Refusal(); !strings.Contains(output, "dns-update-key-file: open "+keyFile) {
			t.Errorf("the refusal does not say why:\n%s", output)
		}

		rightKey, err := os.ReadFile(filepath.Join(bind.Dir, "redoubt.key"))
		harness.Check(t, err)
		writeFile(t, keyFile, bind.NewKey("redoubt"))
		member.Launch()
		for _, step := range []struct {
			key  string
			want []string
		}{
			{bind.NewKey("redoubt"), []string{"rejects the key (BADSIG)"}},
			{bind.NewKey("another"), []string{"rejects the key (BADKEY)"}},
			{string(rightKey), []string{"answers the update with REFUSED", "no CNAME", "no authoritative answer"}},
		} {
			writeFile(t, keyFile+".new", step.key)
			harness.Check(t, os.Rename(keyFile+".new", keyFile))
			for _, want := range step.want {
				harness.Eventually(t, "the log to say "+want, func() bool { return strings.Contains(member.Output(), want) })
			}
			if secret := strings.Split(step.key, `"`)[3]; strings.Contains(member.Output(), secret) {
				t.Error("the secret is in the log")
			}
		}
		awaitDNS(t, bindAddress, "redis.example.com", dns.TypeA, alwaysText(member.Host))
	})
}
