package sentinel

import (
	"bufio"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"redoubt/internal/acl"
	cmd "redoubt/internal/command"
	"redoubt/internal/config"
	"redoubt/internal/pubsub"
)

// newServer has no group, and so can only greet and subscribe.
func newServer(t *testing.T, args ...string) *Server {
	t.Helper()
	settings, err := config.Load(args)
	if err != nil {
		t.Fatal(err)
	}
	table := cmd.NewTable(cmd.Family{Commands: connectionCommands}, cmd.Family{Commands: subscriptionCommands})
	return &Server{ctx: t.Context(), table: table, Parts: Parts{Settings: settings, Users: acl.NewRegistry(table, settings.Current), Ruled: table, MaxConnections: 1}}
}

// distant is a pipe that claims to come from another machine.
type distant struct{ net.Conn }

func (distant) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1)} }

func connect(s *Server, request string) *bufio.Reader {
	client, server := net.Pipe()
	_ = client.SetDeadline(time.Now().Add(time.Minute))
	s.Adopt(distant{server})
	go func() { _, _ = io.WriteString(client, request) }()
	return bufio.NewReader(client)
}

func TestProtectedMode(t *testing.T) {
	for want, args := range map[string][]string{"-DENIED": nil, "-NOAUTH": {"--requirepass", "a"}, "+PONG": {"--protected-mode", "no"}} {
		if got, err := connect(newServer(t, args...), "PING\r\n").ReadString('\n'); !strings.HasPrefix(got, want) {
			t.Errorf("with %q: got %q (%v), want %s", args, got, err, want)
		}
	}
}

func TestSubscriberThatDoesNotReadIsClosed(t *testing.T) {
	s := newServer(t, "--protected-mode", "no")
	replies := connect(s, "SUBSCRIBE a\r\n")
	if _, err := replies.ReadByte(); err != nil {
		t.Fatal(err)
	}
	const eventBytes = 1 << 10
	for range 3 * maxUnreadEventBytes / eventBytes {
		s.hub.Publish(pubsub.Channel, []byte("a"), make([]byte, eventBytes), 0)
	}
	if read, err := io.Copy(io.Discard, replies); err != nil || read > 2*maxUnreadEventBytes {
		t.Errorf("read %d bytes, and then: %v", read, err)
	}
}
