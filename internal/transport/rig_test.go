package transport

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"log/slog"
	"net"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"redoubt/test/harness"
)

// rig is one loop on a loopback port, and the Worker that it drives.
type rig struct {
	*Server
	t        *testing.T
	address  string
	sessions chan *lineSession
	commits  chan func() // for the loop to run at the end of its next turn

	committed, inputLimit atomic.Int64
	refusing              atomic.Bool
}

func onBothPollers(t *testing.T, test func(*testing.T, *rig)) {
	for name, portable := range map[string]bool{"native": false, "portable": true} {
		t.Run(name, func(t *testing.T) {
			listener, err := ListenTCP("127.0.0.1", 0, 16)
			harness.Check(t, err)
			r := &rig{t: t, address: listener.Addr().String(), sessions: make(chan *lineSession, 1), commits: make(chan func(), 1)}
			r.inputLimit.Store(1 << 30)
			r.Server, err = Start([]Worker{r}, portable)
			harness.Check(t, err)
			go r.Accept(listener, func() time.Duration { return 0 }, slog.Default())
			t.Cleanup(func() {
				harness.Check(t, listener.Close())
				r.Stop()
			})
			test(t, r)
		})
	}
}

func (r *rig) Open(conn *Conn) (Session, []byte) {
	if r.refusing.Load() {
		return nil, []byte("refused\n")
	}
	s := &lineSession{rig: r, conn: conn, closed: make(chan error, 1)}
	r.sessions <- s
	return s, nil
}

func (r *rig) EndTurn() bool    { return len(r.commits) > 0 }
func (r *rig) Commit()          { (<-r.commits)() }
func (r *rig) Committed() int64 { return r.committed.Load() }

func (r *rig) commit(position int64) {
	r.committed.Store(position)
	r.Nudge()
}

// awaitRest fails if the loop keeps turning with nothing to do.
func (r *rig) awaitRest() {
	r.t.Helper()
	harness.Eventually(r.t, "the loop to rest", func() bool {
		before := r.Traffic().Turns
		for range 10 { // one long sleep could pass while the whole process waits for a core
			time.Sleep(2 * time.Millisecond)
		}
		return r.Traffic().Turns == before
	})
}

// lineSession answers a line with that line, after doing what it asks:
//
//	after N   the reply needs log position N
//	pad N     N dots follow the reply
//	yield     give way to the others
//	sleep     wait for Wake
//	quit      close
type lineSession struct {
	rig    *rig
	conn   *Conn
	served atomic.Int64
	closed chan error
}

func (s *lineSession) Serve(input, output []byte) Result {
	result := Result{Output: output}
	for result.Next == OnInput {
		line, _, whole := bytes.Cut(input[result.Consumed:], []byte("\n"))
		if !whole {
			break
		}
		s.served.Add(1)
		result.Consumed += len(line) + 1
		result.Output = append(result.Output, line...)
		verb, argument, _ := bytes.Cut(line, []byte(" "))
		switch string(verb) {
		case "after":
			position, _ := strconv.ParseInt(string(argument), 10, 64)
			result.Needs = max(result.Needs, position)
		case "pad":
			dots, _ := strconv.Atoi(string(argument))
			result.Output, result.Next = append(result.Output, strings.Repeat(".", dots)...), NextTurn
		case "yield":
			result.Next = NextTurn
		case "sleep":
			result.Next = OnWake
		case "quit":
			result.Next = Never
		}
		result.Output = append(result.Output, '\n')
	}
	return result
}

func (s *lineSession) MaxInputBytes() int { return int(s.rig.inputLimit.Load()) }
func (s *lineSession) Close(reason error) { s.closed <- reason }

// client is both ends of one connection.
type client struct {
	*lineSession
	t      *testing.T
	socket *net.TCPConn
	reader *bufio.Reader
}

func (r *rig) dial() *client {
	r.t.Helper()
	socket := harness.Dial(r.t, "tcp", r.address).Conn.(*net.TCPConn)
	// Fixed buffers keep the kernel from hiding a stall.
	harness.Check(r.t, errors.Join(socket.SetReadBuffer(128<<10), socket.SetWriteBuffer(128<<10), socket.SetDeadline(time.Now().Add(harness.Patience))))
	return &client{t: r.t, socket: socket, reader: bufio.NewReader(socket)}
}

func (r *rig) connect() *client {
	r.t.Helper()
	c := r.dial()
	c.lineSession = <-r.sessions
	return c
}

func (c *client) send(text string) {
	c.t.Helper()
	_, err := io.WriteString(c.socket, text)
	harness.Check(c.t, err)
}

// submit is send, but returns only once the session has executed the lines.
func (c *client) submit(lines string) {
	c.t.Helper()
	want := c.served.Load() + int64(strings.Count(lines, "\n"))
	c.send(lines)
	harness.Eventually(c.t, "the requests to run", func() bool { return c.served.Load() == want })
}

func (c *client) expect(want string) {
	c.t.Helper()
	got := make([]byte, len(want))
	if n, err := io.ReadFull(c.reader, got); string(got) != want {
		c.t.Fatalf("got %.80q (%d bytes, error %v), want %.80q (%d bytes)", got[:n], n, err, want, len(want))
	}
}

func (c *client) expectSilence() {
	c.t.Helper()
	c.rig.awaitRest()
	harness.Check(c.t, c.socket.SetReadDeadline(time.Now().Add(10*time.Millisecond)))
	if got, err := c.reader.Peek(1); !errors.Is(err, os.ErrDeadlineExceeded) {
		c.t.Fatalf("got %q and error %v, want silence", got, err)
	}
	harness.Check(c.t, c.socket.SetReadDeadline(time.Now().Add(harness.Patience)))
}

func (c *client) expectHangUp() {
	c.t.Helper()
	if got, err := c.reader.Peek(1); !harness.IsHangUp(err) {
		c.t.Fatalf("got %q and error %v, want a hang-up", got, err)
	}
}

// closeReason waits for the session to be closed.
func (c *client) closeReason() error {
	c.t.Helper()
	harness.Eventually(c.t, "the session to close", func() bool { return len(c.closed) > 0 })
	return <-c.closed
}
