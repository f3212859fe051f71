package test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"redoubt/test/harness"
)

func awaitClients(t *testing.T, c *harness.Client, count int) {
	t.Helper()
	harness.Eventually(t, "closed connections to be forgotten", func() bool { return c.InfoInt("connected_clients") == count })
}

func TestMaxClients(t *testing.T) {
	t.Parallel()
	server := harness.Start(t, "--maxclients", "3")
	first := server.Connect()
	awaitClients(t, first, 1)
	second, third := server.Connect(), server.Connect()
	second.Expect("+PONG", "PING")
	third.Expect("+PONG", "PING")

	refused := server.Connect()
	refused.ExpectNext("-ERR max number of clients reached")
	refused.ExpectClosed()
	if n := first.InfoInt("rejected_connections"); n != 1 {
		t.Errorf("rejected_connections is %d", n)
	}

	third.Close()
	awaitClients(t, first, 2)
	server.Connect().Expect("+PONG", "PING")
	first.Must("CONFIG", "SET", "maxclients", "4")
	server.Connect().Expect("+PONG", "PING")
}

func TestQueryBufferLimit(t *testing.T) {
	t.Parallel()
	server := harness.Start(t, "--client-query-buffer-limit", "1mb")
	modest, greedy := server.Connect(), server.Connect()
	if reply, err := greedy.Try("SET", "large", strings.Repeat("x", 4<<20)); !harness.IsHangUp(err) && !reply.IsError() {
		t.Errorf("a request over the limit got %v, %v", reply, err)
	}
	greedy.ExpectClosed()
	modest.Expect(":0", "EXISTS", "large")
	modest.Expect("+OK", "SET", "fits", strings.Repeat("x", 900<<10))
}

func TestClientThatLeavesWithoutReading(t *testing.T) {
	t.Parallel()
	server := harness.Start(t, durable...)
	stays, leaves := server.Connect(), server.Connect()
	stays.Must("SET", "k", strings.Repeat("x", 1<<20))
	leaves.Send("PING\r\n" + strings.Repeat("GET k\r\n", 30))
	leaves.ExpectNext("+PONG")
	stays.Expect(":1", "INCR", "n")
	leaves.Close()
	awaitClients(t, stays, 1)
}

func TestIdleTimeout(t *testing.T) {
	t.Parallel()
	server := harness.Start(t, "--timeout", "2")
	start := time.Now()
	idle, busy := server.Connect(), server.Connect()
	idle.Expect("+PONG", "PING")
	awaitClients(t, busy, 1)
	if waited := time.Since(start); waited < time.Second {
		t.Errorf("the idle client was closed after only %v", waited)
	}
	idle.ExpectClosed()
	busy.Expect("+PONG", "PING")
}

func TestUnixSocket(t *testing.T) {
	t.Parallel()
	server := harness.Subject(t).New(t, durable...)
	path := filepath.Join(server.Dir, "s")
	server.Flags = append(server.Flags, "--unixsocket", path, "--unixsocketperm", "660")
	server.Start()
	harness.Dial(t, "unix", path).Expect("+OK", "SET", "k", "v")
	info, err := os.Stat(path)
	harness.Check(t, err)
	if info.Mode() != fs.ModeSocket|0o660 {
		t.Errorf("the socket's mode is %v", info.Mode())
	}

	server.Crash() // which leaves a stale socket in the way
	harness.Dial(t, "unix", path).Expect(`"v"`, "GET", "k")

	server.Signal(syscall.SIGTERM)
	expectCleanExit(t, server)
	if exists(t, path) {
		t.Error("the socket outlives the server")
	}
}

func TestRequirePass(t *testing.T) {
	t.Parallel()
	const password, noAuth = "correct horse", "-NOAUTH Authentication required."
	server := harness.Start(t, "--requirepass", password, "--loglevel", "debug")
	c := server.Connect()
	c.Send("SET k v\r\nSHUTDOWN\r\n" + harness.Encode("AUTH", password) + harness.Encode("SET", "large", strings.Repeat("x", 20000)) + "GET k\r\n")
	c.ExpectNext(noAuth, noAuth, "+OK", "+OK", "nil")

	for header, complaint := range map[string]string{"*11\r\n": "multibulk", "*1\r\n$16385\r\n": "bulk"} {
		stranger := server.Connect()
		stranger.Send(header)
		stranger.ExpectNext("-ERR Protocol error: unauthenticated " + complaint + " length")
		stranger.ExpectClosed()
	}
	if strings.Contains(server.Output()+c.Must("INFO", "everything").Text, password) {
		t.Error("the log or INFO shows the password")
	}
}
