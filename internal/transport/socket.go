package transport

import (
	"errors"
	"io"
	"net"
	"time"
)

// socket is a connection that never blocks.
type socket interface {
	// read and write return errWouldBlock if they can do nothing now.
	read(into []byte) (int, error)
	write(data []byte) (int, error)

	// watch says which readiness the loop wants to hear of.
	watch(reading, writing bool) error

	// lend returns a connection that blocks, and what has been read from it
	// already. After that only close may be called, which closes it too.
	lend() (conn net.Conn, unread io.Reader, err error)

	descriptor() int
	close()
}

var errWouldBlock = errors.New("socket is not ready")

// poller lets a loop sleep until it has something to do.
type poller interface {
	// attach takes over a new connection.
	attach(c *Conn, accepted net.Conn) (socket, error)

	// wait appends the connections whose sockets are ready. If it may block,
	// it does so until there is one or wake has been called.
	wait(ready []*Conn, mayBlock bool) []*Conn

	// pause lets sockets become ready for a moment, if that makes wait cheaper.
	pause(time.Duration)

	// wake may be called from any goroutine.
	wake()

	close()
	name() string
}
