package test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"redoubt/test/harness"
)

const (
	endless       = "while true do end"
	scriptIsBusy  = "-BUSY Redis is busy running a script. You can only call SCRIPT KILL or SHUTDOWN NOSAVE."
	libraryIsBusy = "-BUSY Redis is busy running a script. You can only call FUNCTION KILL or SHUTDOWN NOSAVE."
	wasKilled     = "ERR Script killed by user with SCRIPT KILL... script: "
)

var quickToBeBusy = []string{"--busy-reply-threshold", "5"}

func startImpatient(t *testing.T, flags ...string) *harness.Server {
	t.Helper()
	return harness.Start(t, slices.Concat(durable, quickToBeBusy, harness.EventLoops(3), flags)...)
}

func awaitBusy(t *testing.T, c *harness.Client) {
	t.Helper()
	harness.Eventually(t, "a script to be busy", func() bool { return strings.HasPrefix(c.Do("PING").Text, "BUSY") })
}

func expectErrorWith(t *testing.T, reply harness.Reply, part string) {
	t.Helper()
	if !reply.IsError() || !strings.Contains(reply.Text, part) {
		t.Errorf("got %.300s, want an error with %q", reply, part)
	}
}

func libraryOf(body string) string {
	return "#!lua name=lib\nredis.register_function('f', function(KEYS, ARGV) " + body + " end)"
}

// spinFor returns Lua that takes at least so long.
func spinFor(length time.Duration) string {
	return fmt.Sprintf(" local start = os.clock() repeat until os.clock() - start > %g ", length.Seconds())
}

func TestEveryClientHearsOfABusyScript(t *testing.T) {
	t.Parallel()
	server := startImpatient(t)
	runner, clients := server.Connect(), make([]*harness.Client, 6)
	for i := range clients {
		clients[i] = server.Connect()
		clients[i].Must("PING")
	}
	runner.Send("SET k before\r\n" + harness.Encode("EVAL", endless, "0") + "GET k\r\n")
	awaitBusy(t, clients[0])
	for range 6 {
		clients = append(clients, server.Connect())
	}
	for _, c := range clients {
		c.Expect(scriptIsBusy, "GET", "k")
		c.Expect(scriptIsBusy, "EVAL", "return 1", "0")
	}
	for _, request := range []string{"FUNCTION KILL", "FUNCTION STATS", "SHUTDOWN", "SCRIPT FLUSH"} {
		clients[1].Expect(scriptIsBusy, strings.Fields(request)...)
	}
	clients[2].Expect("+OK", "SCRIPT", "KILL")
	runner.ExpectNext("+OK")
	expectErrorWith(t, runner.Receive(), wasKilled+"694a5fe1ddb97a4c6a1bf299d9537c7d3d0f84e7, on @user_script:1.")
	runner.ExpectNext(`"before"`)
	for _, c := range clients {
		c.Expect(`"before"`, "EVAL", "return redis.call('get', 'k')", "0")
	}
}

func TestNoScriptOutlivesAKill(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	server := startImpatient(t)
	runner, killer := server.Connect(), server.Connect()
	addBallast(runner)
	for _, script := range []string{
		"while true do pcall(function() while true do end end) end",
		"while true do xpcall(function() while true do end end, function() while true do end end) end",
		"while true do coroutine.resume(coroutine.create(function() while true do end end)) end",
		"local function again() return again() end again()",
		"return string.find(('a'):rep(1e4), ('.-'):rep(20) .. 'b')",
		"local s = ('a'):rep(1e6) while true do redis.sha1hex(s) end",
		"while true do redis.call('keys', 'none*') end",
	} {
		runner.Send(harness.Encode("EVAL", script, "0"))
		awaitBusy(t, killer)
		killer.Expect("+OK", "SCRIPT", "KILL")
		expectErrorWith(t, runner.Receive(), wasKilled)
		runner.Expect(":1", "EVAL", "return 1", "0")
	}
}

func TestFunctionKill(t *testing.T) {
	t.Parallel()
	server := startImpatient(t)
	runner, killer := server.Connect(), server.Connect()
	runner.Must("FUNCTION", "LOAD", libraryOf("while ARGV[1] do end return 'done'"))
	runner.Send("FCALL f 0 spin\r\n")
	awaitBusy(t, killer)
	killer.Expect(libraryIsBusy, "SCRIPT", "KILL")
	killer.Expect(libraryIsBusy, "FUNCTION", "FLUSH")
	running := killer.Must("FUNCTION", "STATS").Items[1]
	if want := `["name" "f" "command" ["FCALL" "f" "0" "spin"] "duration_ms" :`; !strings.HasPrefix(running.String(), want) || running.Items[5].Int() < 1 {
		t.Errorf("FUNCTION STATS shows %s", running)
	}
	killer.Expect("+OK", "FUNCTION", "KILL")
	runner.ExpectNext("-" + wasKilled + "f, on @user_function:2.")
	runner.Expect(`"done"`, "FCALL", "f", "0")
}

func TestAKilledScriptLeavesItsTransactionWhole(t *testing.T) {
	t.Parallel()
	server := startImpatient(t)
	runner, killer := server.Connect(), server.Connect()
	runner.Pipeline([][]string{{"MULTI"}, {"SET", "a", "1"}, {"EVAL", endless, "0"}, {"SET", "b", "2"}})
	runner.Send("EXEC\r\n")
	awaitBusy(t, killer)
	killer.Send("MULTI\r\nGET a\r\nEXEC\r\nSCRIPT KILL\r\n")
	killer.ExpectNext("+OK", scriptIsBusy, "-EXECABORT Transaction discarded because of: "+scriptIsBusy[1:], "+OK")
	expectErrorWith(t, runner.Receive().Items[1], wasKilled)
	server.Crash().Connect().Expect(`["1" "2"]`, "MGET", "a", "b")
}

func TestBusyScriptOverTLS(t *testing.T) {
	t.Parallel()
	s := newSecured(t, slices.Concat(quickToBeBusy, harness.EventLoops(1))...)
	s.Start()
	runner := harness.DialTLS(t, s.address, s.client(s.authority))
	runner.Send(harness.Encode("EVAL", endless, "0"))
	killer := harness.DialTLS(t, s.address, s.client(s.authority))
	awaitBusy(t, killer)
	runner.Send("ECHO meanwhile\r\n")
	harness.DialTLS(t, s.address, s.client(s.authority)).Expect(scriptIsBusy, "GET", "k")
	killer.Expect("+OK", "SCRIPT", "KILL")
	expectErrorWith(t, runner.Receive(), wasKilled)
	runner.ExpectNext(`"meanwhile"`)
}

func TestShutdownLeavesNoPartOfAScript(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	const script = "redis.call('set', 'k', 'half') redis.call('publish', 'news', 'half') " + endless
	for name, requests := range map[string][][]string{
		"alone":    {{"EVAL", script, "0"}},
		"in MULTI": {{"MULTI"}, {"SET", "early", "1"}, {"EVAL", script, "0"}, {"EVAL", script, "0"}, {"SET", "late", "1"}, {"EXEC"}},
	} {
		for _, how := range []string{"SHUTDOWN NOSAVE", "SIGTERM", "SIGKILL"} {
			t.Run(name+" "+how, func(t *testing.T) {
				t.Parallel()
				server := startImpatient(t, "--save", "3600 1")
				runner, other, subscriber := server.Connect(), server.Connect(), server.Connect()
				subscriber.Must("SUBSCRIBE", "news")
				runner.Must("SET", "k", "whole")
				runner.Pipeline(requests[:len(requests)-1])
				runner.Send(harness.Encode(requests[len(requests)-1]...))
				awaitBusy(t, other)
				expectErrorWith(t, other.Do("SCRIPT", "KILL"), "UNKILLABLE")
				switch how {
				case "SIGKILL":
					server.Kill()
				case "SIGTERM":
					server.Signal(syscall.SIGTERM)
					expectCleanExit(t, server)
				default:
					expectCleanExitOn(t, server, how)
				}
				runner.ExpectClosed()
				subscriber.ExpectClosed()
				server.Start().Connect().Expect(`["whole" nil nil]`, "MGET", "k", "early", "late")
			})
		}
	}
}

func TestABusyScriptBlocksATerminationThatWouldLoseData(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	server := startImpatient(t, "--appendonly", "no", "--save", "3600 1")
	runner, other := server.Connect(), server.Connect()
	runner.Must("SET", "k", "unsaved")
	runner.Send(harness.Encode("EVAL", endless, "0"))
	awaitBusy(t, other)
	server.Signal(syscall.SIGTERM)
	harness.Eventually(t, "a refusal in the log", func() bool { return strings.Contains(server.Output(), "Not shutting down") })
	other.Expect("+OK", "SCRIPT", "KILL")
	expectErrorWith(t, runner.Receive(), wasKilled)
	stop(t, server, "SIGTERM")
	server.Start().Connect().Expect(`"unsaved"`, "GET", "k")
}

func TestNothingSeesHalfOfALongScript(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	server := startImpatient(t, "--timeout", "1", "--save", "1 1")
	runner, waiter := server.Connect(), server.Connect()
	waiter.Send("BLPOP queue 0\r\n")
	harness.Eventually(t, "BLPOP to block", func() bool { return runner.InfoInt("blocked_clients") == 1 })
	runner.Must("SET", "state", "before") // makes a save fall due during the script
	runner.Send("SET brief 5 PX 300\r\n" + harness.Encode("EVAL",
		"redis.call('set', 'state', 'half') redis.call('rpush', 'queue', 'half')"+spinFor(2200*time.Millisecond)+
			"redis.call('set', 'state', 'whole') redis.call('lset', 'queue', 0, 'whole') "+
			"redis.call('persist', 'brief') return redis.call('incr', 'brief')", "0"))
	harness.Eventually(t, "a snapshot with the script's writes", func() bool {
		dump, _ := os.ReadFile(dumpPath(server)) // there is none at first
		if strings.Contains(string(dump), "half") {
			t.Fatalf("dump.rdb holds %q", dump)
		}
		return strings.Contains(string(dump), "whole")
	})
	runner.ExpectNext("+OK", ":6")
	waiter.ExpectNext(`["queue" "whole"]`)
	server.Crash().Connect().Expect(`["whole" "6"]`, "MGET", "state", "brief")
}
