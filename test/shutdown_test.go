package test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"redoubt/test/harness"
)

func expectCleanExit(t *testing.T, server *harness.Server) {
	t.Helper()
	if status := server.Wait(); status != 0 {
		t.Fatalf("the exit status is %d", status)
	}
}

// stop takes the name of a signal, or a SHUTDOWN command.
func stop(t *testing.T, server *harness.Server, how string) {
	t.Helper()
	c := server.Connect()
	c.Must("PING")
	if signal, ok := map[string]os.Signal{"SIGTERM": syscall.SIGTERM, "SIGINT": syscall.SIGINT}[how]; ok {
		server.Signal(signal)
	} else {
		c.Send(how + "\r\n")
	}
	c.ExpectClosed()
	expectCleanExit(t, server)
}

func TestShutdown(t *testing.T) {
	t.Parallel()
	const noRules, rules = "", "3600 1"
	for _, test := range []struct {
		how, appendOnly, save string
		dumps                 bool
	}{
		{"SIGTERM", "no", rules, true},
		{"SIGINT", "no", rules, true},
		{"SIGTERM", "no", noRules, false},
		{"SIGTERM", "yes", noRules, false},
		{"SHUTDOWN", "no", rules, true},
		{"SHUTDOWN", "no", noRules, false},
		{"SHUTDOWN", "yes", rules, true},
		{"SHUTDOWN SAVE", "no", noRules, true},
		{"SHUTDOWN SAVE", "yes", noRules, true},
		{"SHUTDOWN NOSAVE", "no", rules, false},
		{"SHUTDOWN NOSAVE", "yes", rules, false},
		{"SHUTDOWN NOW", "no", rules, true},
		{"shutdown force", "no", rules, true},
	} {
		t.Run(test.how+" appendonly="+test.appendOnly+" save="+test.save, func(t *testing.T) {
			t.Parallel()
			server := harness.Start(t, "--appendonly", test.appendOnly, "--save", test.save)
			server.Connect().Must("SET", "k", "v")
			stop(t, server, test.how)
			if dumped := exists(t, dumpPath(server)); dumped != test.dumps {
				t.Errorf("dump.rdb exists: %t", dumped)
			}
			want := "nil"
			if test.dumps || test.appendOnly == "yes" {
				want = `"v"`
			}
			server.Start().Connect().Expect(want, "GET", "k")
		})
	}
}

func TestShutdownThatCannotSaveNeedsForce(t *testing.T) {
	t.Parallel()
	server := harness.Start(t, "--appendonly", "no", "--save", "3600 1")
	c := server.Connect()
	c.Must("SET", "k", "v")
	harness.Check(t, os.MkdirAll(filepath.Join(dumpPath(server), "in the way"), 0o700))

	c.Expect("-ERR Errors trying to SHUTDOWN. Check logs.", "SHUTDOWN")
	if !strings.Contains(server.Output(), "dump.rdb") {
		t.Error("the log does not name the file that could not be written")
	}
	c.Expect(`"v"`, "GET", "k")
	c.Send("SHUTDOWN FORCE\r\n")
	c.ExpectClosed()
	server.Wait()
}

func TestShutdownDuringBackgroundSave(t *testing.T) {
	t.Parallel()
	server := harness.Start(t, "--appendonly", "no", "--save", "3600 1")
	c := server.Connect()
	addBallast(c)
	c.Send("BGSAVE\r\nSET late 1\r\nSHUTDOWN\r\n")
	expectCleanExit(t, server)
	server.Start().Connect().Expect(":2", "EXISTS", "ballast0", "late")
}
