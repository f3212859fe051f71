package harness

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// Client is one connection. Methods that return no error fail the test
// instead, so other goroutines use only Write, Read and Try.
type Client struct {
	Conn   net.Conn
	t      testing.TB
	reader *bufio.Reader
}

// Dial opens a connection that lasts until the test ends.
func Dial(t testing.TB, network, address string) *Client {
	t.Helper()
	conn, err := net.DialTimeout(network, address, Patience)
	Check(t, err)
	c := newClient(t, conn)
	t.Cleanup(c.Close)
	return c
}

func newClient(t testing.TB, conn net.Conn) *Client {
	return &Client{Conn: conn, t: t, reader: bufio.NewReader(conn)}
}

// Close may be called more than once.
func (c *Client) Close() { _ = c.Conn.Close() }

// Encode returns the request for a command.
func Encode(args ...string) string {
	request := fmt.Appendf(nil, "*%d\r\n", len(args))
	for _, arg := range args {
		request = fmt.Appendf(request, "$%d\r\n%s\r\n", len(arg), arg)
	}
	return string(request)
}

// Write sends raw bytes.
func (c *Client) Write(raw string) error {
	if err := c.Conn.SetWriteDeadline(time.Now().Add(Patience)); err != nil {
		return err
	}
	_, err := io.WriteString(c.Conn, raw)
	return err
}

// Read reads one reply.
func (c *Client) Read() (Reply, error) {
	if err := c.Conn.SetReadDeadline(time.Now().Add(Patience)); err != nil {
		return Reply{}, err
	}
	return readReply(c.reader)
}

// Try sends a command and reads its reply.
func (c *Client) Try(args ...string) (Reply, error) {
	if err := c.Write(Encode(args...)); err != nil {
		return Reply{}, err
	}
	return c.Read()
}

// Send sends raw bytes.
func (c *Client) Send(raw string) {
	c.t.Helper()
	Check(c.t, c.Write(raw))
}

// Receive reads one reply.
func (c *Client) Receive() Reply {
	c.t.Helper()
	reply, err := c.Read()
	Check(c.t, err)
	return reply
}

// Do sends a command and returns its reply, which may be an error.
func (c *Client) Do(args ...string) Reply {
	c.t.Helper()
	reply, err := c.Try(args...)
	if err != nil {
		c.t.Fatalf("%.200s: %v", Quote(args), err)
	}
	return reply
}

// Must is Do for a command that has to succeed.
func (c *Client) Must(args ...string) Reply {
	c.t.Helper()
	reply := c.Do(args...)
	if reply.IsError() {
		c.t.Fatalf("%.200s: %v", Quote(args), reply)
	}
	return reply
}

// Pipeline sends commands that have to succeed, and then reads their replies.
func (c *Client) Pipeline(commands [][]string) []Reply {
	c.t.Helper()
	var requests strings.Builder
	for _, args := range commands {
		requests.WriteString(Encode(args...))
	}
	c.Send(requests.String())
	replies := make([]Reply, len(commands))
	for i, args := range commands {
		if replies[i] = c.Receive(); replies[i].IsError() {
			c.t.Fatalf("%.200s: %v", Quote(args), replies[i])
		}
	}
	return replies
}

// Expect sends a command, and checks its reply against want, in Reply's notation.
func (c *Client) Expect(want string, args ...string) {
	c.t.Helper()
	if got := c.Do(args...).String(); got != want {
		c.t.Fatalf("%.200s\n got %.500s\nwant %.500s", Quote(args), got, want)
	}
}

// ExpectNext checks the next replies, in Reply's notation.
func (c *Client) ExpectNext(wants ...string) {
	c.t.Helper()
	for _, want := range wants {
		if got := c.Receive().String(); got != want {
			c.t.Fatalf("\n got %.500s\nwant %.500s", got, want)
		}
	}
}

// ExpectClosed checks that the server hangs up, with nothing more to say.
func (c *Client) ExpectClosed() {
	c.t.Helper()
	if reply, err := c.Read(); !IsHangUp(err) {
		c.t.Fatalf("the connection is still open: reply %v, error %v", reply, err)
	}
}

// Info returns a field of INFO, which has to exist.
func (c *Client) Info(field string) string {
	c.t.Helper()
	for line := range strings.Lines(c.Must("INFO").Text) {
		if value, ok := strings.CutPrefix(line, field+":"); ok {
			return strings.TrimSpace(value)
		}
	}
	c.t.Fatalf("INFO has no %s", field)
	return ""
}

// InfoInt returns a numeric field of INFO.
func (c *Client) InfoInt(field string) int {
	c.t.Helper()
	n, err := strconv.Atoi(c.Info(field))
	Check(c.t, err)
	return n
}

// AwaitPersistence returns when no snapshot or compaction is running or due.
func (c *Client) AwaitPersistence() {
	c.t.Helper()
	Eventually(c.t, "background saving to end", func() bool {
		info := c.Must("INFO", "persistence").Text
		return !strings.Contains(info, "_in_progress:1") && !strings.Contains(info, "_scheduled:1")
	})
}

// IsHangUp reports whether err says that the peer closed between two replies.
func IsHangUp(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}

// Quote writes a command as one would type it.
func Quote(args []string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		if words[i] = strconv.QuoteToASCII(arg); arg != "" && len(words[i]) == len(arg)+2 && !strings.Contains(arg, " ") {
			words[i] = arg
		}
	}
	return strings.Join(words, " ")
}
