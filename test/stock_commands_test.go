package test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"redoubt/test/harness"
)

func TestStockSentinelAnswersAsRedisDoes(t *testing.T) {
	awaitGroupPlace(t)
	s, reference := startStockServers(t, harness.Redis(t), 2).watch(2, 2, ""), startRedisSentinel(t)
	ours, theirs := s.sentinels[0].Connect(), reference.Connect()
	for _, subcommand := range []string{"master mymaster", "masters", "replicas mymaster", "sentinels mymaster"} {
		request := strings.Fields("SENTINEL " + subcommand)
		expectFieldsOfRedis(t, subcommand, ours.Must(request...), theirs.Must(request...))
	}
	ourEvents, theirEvents := subscribeToAll(s.sentinels[0]), subscribeToAll(&harness.Member{Server: reference})
	other := strconv.Itoa(harness.Redis(t).New(t, "--rename-command", "PUBLISH", "").Start().Port) // on which the two do not meet
	for _, line := range []string{
		"CKQUORUM mymaster", "PENDING-SCRIPTS", "FLUSHCONFIG", "MONITOR b 127.0.0.1 " + other + " 1", "MONITOR b 127.0.0.1 1 1", "MONITOR c 127.0.0.1 1 0", "MONITOR c 127.0.0.1 65536 1", "MONITOR c ? 1 1",
		"GET-MASTER-ADDR-BY-NAME b", "SET b quorum 2 parallel-syncs 3", "SET b auth-pass secret", "SET b quorum 0", "SET b down-after-milliseconds x", "SET b nonsense 1", "SET c quorum 1",
		"FAILOVER b", "RESET b*", "RESET x", "REMOVE b", "REMOVE b", "MASTER b",
	} {
		request := strings.Fields("SENTINEL " + line)
		var got harness.Reply
		harness.Eventually(t, "a stalled fellow", func() bool { got = ours.Do(request...); return !strings.HasPrefix(got.Text, "NOQUORUM") })
		if want := theirs.Do(request...); got.String() != want.String() {
			t.Errorf("%s: got %v, want %v", line, got, want)
		}
	}
	ours.Expect(theirs.Do("ROLE").String(), "ROLE")
	ours.Expect(ours.Must("SENTINEL", "GET-MASTER-ADDR-BY-NAME", "mymaster").String(), "SENTINEL", "GET-PRIMARY-ADDR-BY-NAME", "mymaster")
	expectFieldsOfRedis(t, "primary", ours.Must("SENTINEL", "PRIMARY", "mymaster"), theirs.Must("SENTINEL", "MASTER", "mymaster"))
	expectFieldsOfRedis(t, "primaries", ours.Must("SENTINEL", "PRIMARIES"), theirs.Must("SENTINEL", "MASTERS"))
	for event := ""; !strings.Contains(event, "-monitor"); {
		if event = theirEvents.Receive().String(); strings.Contains(event, "master b") {
			ourEvents.ExpectNext(event)
		}
	}
	expectSentinelError(t, ours, "ERR a script can be named only in the configuration file", "SENTINEL", "SET", "mymaster", "notification-script", "/bin/true")
	expectSentinelError(t, ours, "ERR a primary's name must be", "SENTINEL", "MONITOR", "a\r\nb", "127.0.0.1", other, "1")
	if ours.Send(harness.Encode("SHUTDOWN")); s.sentinels[0].Wait() != 0 || strings.Contains(s.sentinels[0].Output(), "secret") {
		t.Error("SHUTDOWN has failed, or the log has a password")
	}
}

func TestStockSentinelKeepsItsCommandsUnlessItsFileIsEdited(t *testing.T) {
	t.Parallel()
	port := harness.Start(t).Port
	file := func(downAfter int) string {
		return fmt.Sprintf("sentinel down-after-milliseconds a %d\r\nSENTINEL MONITOR a localhost %d 2\r\nsentinel monitor b 127.0.0.1 %[2]d 2\r\n", downAfter, port)
	}
	sentinel := newStockSentinel(t, file(5000))
	sentinel.Start()
	id := sentinel.Do("SENTINEL", "MYID").Text
	sentinel.Do("SENTINEL", "SET", "a", "down-after-milliseconds", "6000", "quorum", "3")
	sentinel.Do("SENTINEL", "REMOVE", "b")
	sentinel.Do("SENTINEL", "MONITOR", "c", "127.0.0.1", strconv.Itoa(port), "1")
	for _, step := range [][2]int{{5000, 6000}, {7000, 7000}} {
		downAfter, want := step[0], strconv.Itoa(step[1])
		writeFile(t, sentinel.ConfigFile, file(downAfter))
		c := sentinel.Crash().Connect()
		c.Expect(`["sentinel" ["a" "c"]]`, "ROLE")
		if fields := sentinelFields(c.Must("SENTINEL", "MASTER", "a")); fields["down-after-milliseconds"] != want || fields["quorum"] != "3" || c.Must("SENTINEL", "MYID").Text != id {
			t.Errorf("with %d in the file: %v", downAfter, fields)
		}
	}
	sentinel.AwaitInfo("master0", "address=127.0.0.1:")

	sentinel.Kill()
	state := filepath.Join(sentinel.ConfigFile+".state", "watched.json")
	if info, err := os.Stat(state); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the state, which may have passwords, is %v: %v", info, err)
	}
	writeFile(t, state, readFile(t, state)[:100])
	if output := sentinel.Refusal(); !strings.Contains(output, state+" is damaged") {
		t.Errorf("the refusal is %s", output)
	}
}

func TestOurSentinelsTakeOverTheFilesOfRedis(t *testing.T) {
	awaitGroupPlace(t)
	s := startStockServers(t, harness.Redis8(t), 2, "--rename-command", "CONFIG", "SETTINGS")
	var files []string
	for _, server := range s.servers {
		server.Do("ACL", "SETUSER", "watcher", "on", ">servers", "allchannels", "+multi", "+slaveof", "+ping", "+exec", "+subscribe", "+@admin", "+role", "+publish", "+info", "+client|setname")
	}
	for range 3 {
		theirs := harness.Redis8(t).New(t, "--sentinel")
		theirs.ConfigFile = filepath.Join(theirs.Dir, "sentinel.conf")
		writeFile(t, theirs.ConfigFile, s.monitorLine(2)+quickFailover+
			"requirepass sentinels\nsentinel auth-user mymaster watcher\nsentinel auth-pass mymaster servers\nsentinel rename-command mymaster CONFIG SETTINGS\n")
		s.sentinels, files = append(s.sentinels, &harness.Member{Server: theirs.Start()}), append(files, theirs.ConfigFile)
	}
	for _, file := range files {
		harness.Eventually(t, "Redis to record all that it has found", func() bool {
			text := readFile(t, file)
			return strings.Count(text, "known-sentinel") == 2 && strings.Contains(text, "known-replica")
		})
	}
	for _, sentinel := range s.sentinels {
		sentinel.Signal(syscall.SIGTERM)
		sentinel.Wait()
	}
	s.servers[0].Kill() // so that they have only the files to go by
	for _, sentinel := range s.sentinels {
		sentinel.Program, sentinel.Flags = harness.Program{harness.Subject(t)[0], "sentinel"}, nil
		sentinel.Start()
	}
	for _, sentinel := range s.sentinels {
		c := sentinel.Connect()
		expectSentinelError(t, c, "NOAUTH", "SENTINEL", "OPINIONS")
		c.Must("AUTH", "sentinels")
		harness.Eventually(t, "a failover", func() bool { return strings.Contains(c.Info("master0"), s.servers[1].Addr()) })
		if id := c.Must("SENTINEL", "MYID").Text; !strings.Contains(readFile(t, sentinel.ConfigFile), "myid "+id) {
			t.Errorf("the ID has changed to %s", id)
		}
	}
	if text := readFile(t, s.servers[1].ConfigFile); !strings.Contains(text, "user watcher") {
		t.Errorf("the renamed CONFIG REWRITE has left: %s", text)
	}
}

func TestStockSentinelSaysWhyAServerRefusesIt(t *testing.T) {
	t.Parallel()
	server := harness.Start(t, "--requirepass", "right")
	sentinel := newStockSentinel(t, fmt.Sprintf("sentinel monitor mymaster 127.0.0.1 %d 1\nsentinel auth-pass mymaster wrong\n", server.Port)+quickFailover)
	awaitStatus(t, 3, []string{sentinel.Start().Addr()}, "refuses this sentinel: NOAUTH.*WRONGPASS")
	sentinel.Do("SENTINEL", "SET", "mymaster", "auth-pass", "right")
	awaitStatus(t, 2, []string{sentinel.Addr()}, "no replica is fit")
}
