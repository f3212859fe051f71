package test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"redoubt/test/harness"
)

func TestGroupReportsItsRolesAsRedisDoes(t *testing.T) {
	g := newTrio(t).Start()
	g.Calmly(func(t testing.TB, primary *harness.Member) {
		c := primary.Connect()
		c.Must("SET", "key", "value")
		c.Expect(":2", "WAIT", "2", "10000")
		c.Expect("[:1 :2]", "WAITAOF", "1", "2", "10000")
		c.Expect(":2", "WAIT", "3", "10")
		offset, role, info := c.Info("master_repl_offset"), c.Must("ROLE").String(), c.Must("INFO", "replication").Text
		expectText := func(text, want string) {
			if !strings.Contains(text, want) {
				t.Fatalf("there is no %s in %s", want, text)
			}
		}
		expectText(role, `["master" :`+offset)
		expectText(info, "connected_slaves:2")
		for _, replica := range g.Others(primary) {
			expectText(role, fmt.Sprintf(`["127.0.0.1" "%d" "%s"]`, replica.Port, offset))
			expectText(info, fmt.Sprintf("ip=127.0.0.1,port=%d,state=online,offset=%s,", replica.Port, offset))
			r := replica.Connect()
			r.Expect(fmt.Sprintf(`["slave" "127.0.0.1" :%d "connected" :%s]`, primary.Port, offset), "ROLE")
			expectText(r.Info("master_replid"), c.Info("master_replid"))
			expectText(r.Do("SET", "key", "other").Text, "READONLY")
			expectText(r.Do("REPLICAOF", "NO", "ONE").Text, "not allowed in a group")
		}
	})
}

func TestGroupFeedsOutsideReplicasAcrossAFailover(t *testing.T) {
	g := newTrio(t).Start()
	outsiders := []*harness.Server{harness.Start(t), harness.Redis(t).New(t).Start()}
	g.Do("SET", "before", "1")
	old := g.AwaitWhole()
	for _, outsider := range outsiders {
		outsider.Follow(old.Server)
	}
	expectCopies := func(key string) {
		g.Do("SET", key, "1")
		for _, outsider := range outsiders {
			harness.Check(t, pollFor(outsider.Connect(), key))
			outsider.ExpectDataset(g.ExpectEqualCopies(), key)
		}
	}
	heir := g.Others(old)[0]
	g.HandOverTo(heir)
	expectCopies("through the old primary")

	fullSyncs := heir.Info("sync_full")
	old.Kill()
	for _, outsider := range outsiders {
		outsider.Do(append([]string{"REPLICAOF"}, heir.ReplicaOf()[1:]...)...)
	}
	g.Start()
	expectCopies("from the new primary")
	if heir.Info("sync_full") != fullSyncs {
		t.Error("a replica needed a snapshot to go on")
	}
}

func expectFailoverWorks(g *harness.Group) {
	g.Start().Do("SET", "key", "value")
	g.AwaitWhole().Kill()
	g.Expect(`"value"`, "GET", "key")
	g.Start()
}

func TestGroupPeersUseThePassword(t *testing.T) {
	g := newTrio(t, "--requirepass", "secret")
	expectFailoverWorks(g)

	member := g.Members[0]
	member.Kill()
	member.Flags = append(member.Flags, "--masterauth", "wrong")
	member.Launch()
	awaitGroupProblem(t, member, "WRONGPASS")
}

func TestGroupPeersUseAUserThatOthersCannotImitate(t *testing.T) {
	g := newTrio(t, "--requirepass", "secret", "--masteruser", "peer", "--masterauth", "peers-only",
		"--user", "peer", "on", ">peers-only", "+group", "--user", "app", "on", ">app", "~*", "&*", "+@all", "-@admin")
	expectFailoverWorks(g)

	g.Calmly(func(t testing.TB, primary *harness.Member) {
		stranger, app := primary.Connect(), primary.Connect()
		app.Must("AUTH", "app", "app")
		for _, request := range [][]string{{"GROUP", "PEER"}, {"GROUP", "SYNC", "{}"}, {"GROUP", "FAILOVER"}, {"GROUP", "REFOUND"}} {
			for code, c := range map[string]*harness.Client{"NOAUTH": stranger, "NOPERM": app} {
				if reply := c.Do(request...); !strings.HasPrefix(reply.Text, code) {
					t.Fatalf("%q got %v, want %s", request, reply, code)
				}
			}
		}
		if reply := app.Do("EVAL", "return redis.call('GROUP', 'PEER')", "0"); !reply.IsError() {
			t.Fatalf("a script got %v", reply)
		}
	})
}

func TestGroupPeersUseTLS(t *testing.T) {
	g := newTrio(t, "--tls-cert-file", "server.crt", "--tls-key-file", "server.key", "--tls-ca-cert-file", "ca.crt")
	authority := harness.NewAuthority(t)
	certify := func(member *harness.Member, signer *harness.Authority) {
		certificate := signer.Issue("member")
		for name, text := range map[string]string{"ca.crt": authority.PEM, "server.crt": certificate.PEM, "server.key": certificate.KeyPEM} {
			writeFile(t, filepath.Join(member.Dir, name), text)
		}
	}
	var addresses []string
	for _, member := range g.Members {
		addresses = append(addresses, member.OpenTLSPort())
		certify(member, authority)
	}
	g.SetPeers(strings.Join(addresses, ","))
	expectFailoverWorks(g)
	g.Calmly(func(t testing.TB, primary *harness.Member) {
		if port := g.Others(primary)[0].Info("master_port"); port == strconv.Itoa(primary.Port) || !slices.Contains(addresses, "127.0.0.1:"+port) {
			t.Fatalf("a replica follows port %s", port)
		}
	})

	impostor := g.Members[0]
	impostor.Kill()
	certify(impostor, harness.NewAuthority(t))
	impostor.Launch()
	awaitGroupProblem(t, g.Members[1], "certificate")
}

func TestGroupPeersGetInWhileClientsArePaused(t *testing.T) {
	g := newTrio(t, "--requirepass", "secret").Start()
	primary := g.Primary()
	operator, peer := primary.Connect(), primary.Connect()
	operator.Must("AUTH", "secret")
	operator.Must("CLIENT", "PAUSE", "3600000", "ALL")
	peer.Must("AUTH", "secret")
	peer.Must("GROUP", "STATUS")
	primary.Kill()
}

func TestGroupPeersGetInWhenClientsDoNot(t *testing.T) {
	const maxClients = 12
	g := newTrio(t, "--maxclients", strconv.Itoa(maxClients)).Start()
	g.Calmly(func(t testing.TB, primary *harness.Member) {
		defer g.Start()
		operator := primary.Connect()
		defer operator.Try("CLIENT", "KILL", "TYPE", "normal", "SKIPME", "no") //nolint:errcheck // a failover has done the same
		restarted := g.Others(primary)[0]
		restarted.Kill()
		harness.Eventually(t, "the replica to be dropped", func() bool { return !primary.Status().Node(restarted.Addr()).InSync })
		for range maxClients {
			_, _ = primary.Connect().Try("PING") // the last few are refused
		}
		late := primary.Connect()
		late.Expect("-ERR max number of clients reached", "PING")
		late.ExpectClosed()
		g.Start()
	})
}
