package test

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"redoubt/test/harness"
)

func TestSecondProcessOnOneDirectoryIsRefused(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	first := harness.Start(t, "--pidfile", "pid")
	c := first.Connect()
	c.Must("RPUSH", "l", "a")

	second := harness.Subject(t).New(t, first.Flags...)
	second.Dir = first.Dir
	expectMentions(t, second.Refusal(), "redoubt-data", "another")
	if pid := readPID(t, filepath.Join(first.Dir, "pid")); pid != first.PID() {
		t.Errorf("the refused process left %d in the pidfile of %d", pid, first.PID())
	}

	c.Must("RPUSH", "l", "b")
	first.Kill()
	second.Start().Connect().Expect(`["a" "b"]`, "LRANGE", "l", "0", "-1")
}

func TestPortInUseIsRefused(t *testing.T) {
	t.Parallel()
	second := harness.Subject(t).New(t)
	second.Port = harness.Start(t).Port
	if status := second.Launch().Wait(); status <= 0 {
		t.Errorf("the exit status is %d", status)
	}
	expectMentions(t, second.Output(), strconv.Itoa(second.Port), "in use")
}

func TestDataIsPrivate(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	server := harness.Start(t)
	c := server.Connect()
	c.Pipeline([][]string{{"SET", "k", "v"}, {"SAVE"}, {"BGREWRITEAOF"}})
	c.AwaitPersistence()
	server.Kill()
	for path := range listFiles(t, server.Dir) {
		info, err := os.Stat(path)
		harness.Check(t, err)
		if info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %v", path, info.Mode())
		}
	}
}

func TestLogFileAndPidFile(t *testing.T) {
	t.Parallel()
	server := harness.Subject(t).New(t, "--logfile", "log", "--pidfile", "pid")
	logPath, pidPath := filepath.Join(server.Dir, "log"), filepath.Join(server.Dir, "pid")
	writeFile(t, logPath, "an earlier run\n")
	server.Start()
	if pid := readPID(t, pidPath); pid != server.PID() {
		t.Errorf("the pidfile has %d, not %d", pid, server.PID())
	}
	harness.Eventually(t, "the log to say that the server is ready", func() bool {
		return strings.Contains(readFile(t, logPath), "Ready to accept connections")
	})
	expectMentions(t, readFile(t, logPath), "an earlier run")

	harness.Check(t, os.Rename(logPath, logPath+".1"))
	server.Signal(syscall.SIGHUP) // as logrotate may
	stop(t, server, "SIGTERM")
	if readFile(t, logPath) == "" {
		t.Error("nothing was logged after the rotation")
	}
	if output := server.Output(); output != "" {
		t.Errorf("with a logfile, the server printed %q", output)
	}
	if exists(t, pidPath) {
		t.Error("the pidfile outlives the server")
	}
}

func readPID(t *testing.T, path string) int {
	t.Helper()
	pid, err := strconv.Atoi(strings.TrimSpace(readFile(t, path)))
	harness.Check(t, err)
	return pid
}

func TestDaemonize(t *testing.T) {
	t.Parallel()
	server := harness.Subject(t).New(t, slices.Concat(durable, []string{"--daemonize", "yes", "--pidfile", "pid", "--logfile", "log"})...)
	pidPath := filepath.Join(server.Dir, "pid")
	t.Cleanup(func() {
		if exists(t, pidPath) {
			harness.Check(t, syscall.Kill(readPID(t, pidPath), syscall.SIGKILL))
		}
	})
	expectCleanExit(t, server.Launch())
	harness.Eventually(t, "the daemon to serve", server.Serving)

	c, pid := server.Connect(), readPID(t, pidPath)
	if reported := c.InfoInt("process_id"); reported != pid || pid == server.PID() {
		t.Fatalf("the launcher was %d, the pidfile has %d, and INFO has %d", server.PID(), pid, reported)
	}
	if group, err := syscall.Getpgid(pid); err != nil || group == server.PID() {
		t.Errorf("the daemon stayed in its launcher's process group: %d, %v", group, err)
	}
	c.Expect("+OK", "SET", "k", "v")
	harness.Check(t, syscall.Kill(pid, syscall.SIGTERM))
	c.ExpectClosed()
	harness.Eventually(t, "the daemon to remove its pidfile", func() bool { return !exists(t, pidPath) })
}
