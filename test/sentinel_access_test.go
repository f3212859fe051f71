package test

import (
	"crypto/tls"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"redoubt/test/harness"
)

func TestSentinelHasTheUsersOfTheDataPort(t *testing.T) {
	t.Parallel()
	g := harness.NewGroup(t, 3, "--requirepass", "secret",
		"--user", "app", "on", ">pw", "&+switch-master", "+@all", "-@dangerous",
		"--user", "finder", "on", ">pw", "+get", "+sentinel|masters")
	asWitness(g.Members[2])
	g.Start()
	for _, member := range g.Members[1:] {
		c := dialSentinel(t, member)
		for _, line := range []string{"PING", "INFO", "SENTINEL MASTERS", "SENTINEL FAILOVER mymaster", "SUBSCRIBE a", "HELLO 3"} {
			expectSentinelError(t, c, "NOAUTH", strings.Fields(line)...)
		}
		expectSentinelError(t, c, "WRONGPASS", "AUTH", "guess")
		c.Must("HELLO", "3", "AUTH", "app", "pw")
		c.Must("SENTINEL", "GET-MASTER-ADDR-BY-NAME", "mymaster")
		c.Must("SUBSCRIBE", "+switch-master")
		for _, line := range []string{"SENTINEL FAILOVER mymaster", "INFO", "PSUBSCRIBE *"} {
			expectSentinelError(t, c, "NOPERM", strings.Fields(line)...)
		}
		c.Expect("+RESET", "RESET")
		expectSentinelError(t, c, "NOAUTH", "PING")
		c.Must("AUTH", "finder", "pw")
		c.Must("SENTINEL", "MASTERS")
		expectSentinelError(t, c, "NOPERM", "SENTINEL", "MASTER", "mymaster")
	}
	witness := g.Members[2].Connect()
	expectSentinelError(t, witness, "NOAUTH", "GROUP", "PEER")
	witness.Must("AUTH", "app", "pw")
	expectSentinelError(t, witness, "NOPERM", "GROUP", "PEER")
	expectSentinelError(t, witness, "NOPERM", "GROUP", "FAILOVER")
}

func TestSentinelFollowsChangesOfAccess(t *testing.T) {
	t.Parallel()
	g := harness.StartGroup(t, 3, "--user", "app", "on", ">pw", "&*", "+@all")
	member := g.Members[0]
	operator, c, subscriber := member.Connect(), dialSentinel(t, member), dialSentinel(t, member)
	c.Must("AUTH", "app", "pw")
	subscriber.Must("AUTH", "app", "pw")
	subscriber.Must("PSUBSCRIBE", "*")
	operator.Must("ACL", "SETUSER", "app", "-sentinel", "resetchannels")
	expectSentinelError(t, c, "NOPERM", "SENTINEL", "MASTERS")
	g.Members[1].Kill()
	subscriber.ExpectClosed()

	operator = member.Connect()
	operator.Must("ACL", "DELUSER", "app")
	c.Send(harness.Encode("PING"))
	c.ExpectClosed()
	operator.Must("CONFIG", "SET", "requirepass", "new")
	c = dialSentinel(t, member)
	expectSentinelError(t, c, "NOAUTH", "PING")
	c.Expect("+OK", "AUTH", "new")
}

// newLoneSentinel prepares a sentinel whose one peer never starts.
func newLoneSentinel(t *testing.T, flags ...string) *harness.Member {
	t.Helper()
	return asWitness(harness.NewGroup(t, 2, flags...).Members[0])
}

func TestSentinelBoundsItsClients(t *testing.T) {
	t.Parallel()
	witness := newLoneSentinel(t, "--maxclients", "3")
	witness.Start()
	c := witness.Connect()
	channels := []string{"SUBSCRIBE"}
	for i := range 257 {
		channels = append(channels, strconv.Itoa(i))
	}
	expectSentinelError(t, c, "ERR A connection to a Sentinel is limited", channels...)
	c.Expect("+PONG", "PING")
	expectSentinelError(t, c, "ERR Protocol error", "ECHO", strings.Repeat("x", 64<<10-8))
	harness.Eventually(t, "a connection to be refused", func() bool {
		reply, err := witness.Connect().Try("PING")
		return err == nil && reply.Text == "ERR max number of clients reached"
	})
}

// A command that the servers' table lacked could not be judged by a user's rules.
func TestSentinelCommandsAreAllRuled(t *testing.T) {
	t.Parallel()
	c := newLoneSentinel(t, "--user", "default", "on", "nopass", "-@all", "--user", "admin", "on", "nopass", "+@all").Start().Connect()
	c.Must("AUTH", "admin", "")
	commands := c.Must("COMMAND").Items
	c.Must("RESET")
	for ; len(commands) > 0; commands = append(commands[1:], commands[0].Items[9].Items...) {
		request, arity := strings.Split(commands[0].Items[0].Text, "|"), int(commands[0].Items[1].Int())
		if len(commands[0].Items[9].Items) == 0 && !slices.Contains(commands[0].Items[2].Texts(), "no_auth") {
			expectSentinelError(t, c, "NOPERM", append(request, make([]string, max(arity, -arity)-len(request))...)...)
		}
	}
}

func TestSentinelUsesTLSWhenTheGroupDoes(t *testing.T) {
	t.Parallel()
	g, authority := harness.NewGroup(t, 2), harness.NewAuthority(t)
	certificate, witness := authority.Issue("member"), asWitness(g.Members[1])
	for _, member := range g.Members {
		writeFile(t, filepath.Join(member.Dir, "pair.pem"), certificate.PEM+certificate.KeyPEM)
		writeFile(t, filepath.Join(member.Dir, "ca.pem"), authority.PEM)
		member.Flags = append(member.Flags, "--port", "0", "--tls-port", strconv.Itoa(member.Port),
			"--tls-cert-file", "pair.pem", "--tls-key-file", "pair.pem", "--tls-ca-cert-file", "ca.pem")
		member.Launch()
		harness.Eventually(t, "the ports to open", func() bool { return strings.Contains(member.Output(), "Looking for the group") })
	}
	trusted := &tls.Config{RootCAs: authority.Pool, ServerName: "localhost", Certificates: []tls.Certificate{certificate.Pair}}
	for _, address := range append(g.SentinelAddrs(), witness.Addr()) {
		c := harness.DialTLS(t, address, trusted)
		harness.Eventually(t, "a primary", func() bool { return !c.Must("SENTINEL", "GET-MASTER-ADDR-BY-NAME", "mymaster").Null })
		for _, stranger := range []*harness.Client{
			harness.Dial(t, "tcp", address), harness.DialTLS(t, address, &tls.Config{RootCAs: authority.Pool, ServerName: "localhost"}),
		} {
			if reply, err := stranger.Try("PING"); err == nil {
				t.Errorf("%s answers a client without a certificate: %s", address, reply)
			}
		}
	}
}

func TestSentinelRefusesToStart(t *testing.T) {
	t.Parallel()
	expectRefusal := func(server *harness.Server, want string) {
		t.Helper()
		if output := server.Refusal(); !strings.Contains(output, want) {
			t.Errorf("the refusal lacks %q: %s", want, output)
		}
	}
	running, second := newLoneSentinel(t), newLoneSentinel(t)
	expectRefusal(second.Program.New(t), "or --peers")

	second.Dir = running.Start().Dir
	expectRefusal(second.Server, "give this sentinel another dir")

	server := harness.Start(t)
	server.Do("SET", "a", "b")
	server.Kill()
	second.Dir = server.Dir
	expectRefusal(second.Server, "holds a server's data")
	server.Start().Connect().Expect(":1", "EXISTS", "a")
}

func TestSentinelRunsAsADaemonOnThePortOfItsEntry(t *testing.T) {
	t.Parallel()
	witness := newLoneSentinel(t)
	// The other peer is on loopback too, but not at an address of bind.
	writeFile(t, filepath.Join(witness.Dir, "sentinel.conf"), fmt.Sprintf(
		"bind 127.0.0.1\npeers 127.0.0.2:%d,%s\nsentinel-port %d\ndaemonize yes\npidfile pid\nlogfile log\n", witness.SentinelPort, witness.Addr(), witness.Port))
	launcher := exec.Command(witness.Program[0], "sentinel", "sentinel.conf")
	launcher.Dir = witness.Dir
	if output, err := launcher.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	read := func(name string) string {
		text, _ := os.ReadFile(filepath.Join(witness.Dir, name)) // a missing file reads as empty
		return strings.TrimSpace(string(text))
	}
	pid, err := strconv.Atoi(read("pid"))
	harness.Check(t, err)
	defer func() {
		harness.Check(t, syscall.Kill(pid, syscall.SIGTERM))
		harness.Eventually(t, "the pidfile to go", func() bool { return read("pid") == "" })
	}()
	if got := witness.Connect().InfoInt("process_id"); got != pid || !strings.Contains(read("log"), "as a sentinel") {
		t.Errorf("process %d answers, the pidfile has %d, and the log: %s", got, pid, read("log"))
	}
	if info, err := os.Stat(filepath.Join(witness.Dir, "redoubt-data")); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the data folder is %v: %v", info, err)
	}
}
