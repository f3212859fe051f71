package transport

import (
	"bufio"
	"crypto/tls"
	"io"
	"log/slog"
	"net"
	"strings"
	"testing"
	"time"

	"redoubt/test/harness"
)

// secure puts a TLS port in front of the rig's loop, and returns its address and what a client needs.
func (r *rig) secure(adjust func(*Handshakes)) (address string, client *tls.Config) {
	authority := harness.NewAuthority(r.t)
	server := &tls.Config{Certificates: []tls.Certificate{authority.Issue("server").Pair}}
	handshakes := NewHandshakes(1, func() *tls.Config { return server }, r.Adopt, slog.New(slog.DiscardHandler))
	adjust(handshakes)
	listener, err := ListenTCP("127.0.0.1", 0, 16)
	harness.Check(r.t, err)
	r.t.Cleanup(func() { harness.Check(r.t, listener.Close()) })
	go handshakes.Accept(listener, func() time.Duration { return 0 }, slog.Default())
	return listener.Addr().String(), &tls.Config{RootCAs: authority.Pool, ServerName: "localhost"}
}

func (r *rig) connectSecurely(address string, config *tls.Config) (*tls.Conn, *client) {
	r.t.Helper()
	conn := tls.Client(harness.Dial(r.t, "tcp", address).Conn, config)
	harness.Check(r.t, conn.SetDeadline(time.Now().Add(harness.Patience)))
	harness.Check(r.t, conn.Handshake())
	return conn, &client{t: r.t, lineSession: <-r.sessions, reader: bufio.NewReader(conn)}
}

func say(t *testing.T, conn net.Conn, text string) {
	t.Helper()
	_, err := io.WriteString(conn, text)
	harness.Check(t, err)
}

func TestTLSRepliesWaitForTheCommitBesidePlainOnes(t *testing.T) {
	onBothPollers(t, func(t *testing.T, r *rig) {
		conn, c := r.connectSecurely(r.secure(func(*Handshakes) {}))
		say(t, conn, "pad 3000000\nafter 1\nquit\n")
		c.expect("pad 3000000" + strings.Repeat(".", 3000000) + "\n")

		plain := r.connect()
		plain.send("hello\n")
		plain.expect("hello\n")
		r.awaitRest()
		if _, unsent := c.conn.Buffered(); unsent != int64(len("after 1\nquit\n")) {
			t.Fatalf("%d bytes are held before the commit", unsent)
		}
		r.commit(1)
		c.expect("after 1\nquit\n")
		c.expectHangUp()
	})
}

func TestASilentClientMeetsTheDeadline(t *testing.T) {
	onBothPollers(t, func(t *testing.T, r *rig) {
		address, _ := r.secure(func(h *Handshakes) { h.deadline = 10 * time.Millisecond })
		harness.Dial(t, "tcp", address).ExpectClosed()
	})
}

func TestSilentClientsGiveWay(t *testing.T) {
	onBothPollers(t, func(t *testing.T, r *rig) {
		address, config := r.secure(func(h *Handshakes) {
			h.deadline, h.grace = time.Hour, 10*time.Millisecond
		})
		silent := harness.Dial(t, "tcp", address)
		conn, c := r.connectSecurely(address, config)
		say(t, conn, "hello\n")
		c.expect("hello\n")
		silent.ExpectClosed()
	})
}
