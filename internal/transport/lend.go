package transport

import (
	"bytes"
	"io"
	"net"
)

// lend gives the socket to the session's borrower. The Conn stays, so that the
// session can still be listed and killed, and the loan ends with it.
func (c *Conn) lend() {
	conn, unread, err := c.socket.lend()
	if err != nil {
		c.close(err)
		return
	}
	borrow, unexecuted := c.borrower, bytes.NewReader(c.input.bytes())
	c.borrower, c.input, c.isLent = nil, inbox{}, true
	c.inputBytes.Store(0)
	c.outputBytes.Store(0)
	go func() {
		defer c.Kill()
		borrow(lentConn{conn, io.MultiReader(unexecuted, unread, conn)})
	}()
}

type lentConn struct {
	net.Conn
	input io.Reader
}

func (c lentConn) Read(buffer []byte) (int, error) { return c.input.Read(buffer) }

// lend passes on the read that may be under way.
func (s *pumpedSocket) lend() (conn net.Conn, unread io.Reader, err error) {
	return s.conn, &lastRead{pump: &s.reader}, nil
}

type lastRead struct {
	pump *pump
	rest bytes.Reader
}

func (r *lastRead) Read(buffer []byte) (int, error) {
	if r.pump.busy {
		r.pump.busy = false
		r.rest.Reset(r.pump.buffer[:(<-r.pump.finished).n]) // an error will come again
	}
	return r.rest.Read(buffer)
}
