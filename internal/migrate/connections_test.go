package migrate

import (
	"errors"
	"fmt"
	"io"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"redoubt/internal/remote"
)

func pipe() (conn *connection, isClosed func() bool) {
	near, far := net.Pipe()
	return &connection{Conn: remote.Wrap(near, nil)}, func() bool { return errors.Is(far.SetDeadline(time.Time{}), io.ErrClosedPipe) }
}

func TestIdleConnectionsAreFewAndClosedInTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var p pool
		used, usedIsClosed := pipe()
		p.put(target{}, used)
		var others []func() bool
		for i := range maxIdle {
			conn, isClosed := pipe()
			p.put(target{address: fmt.Sprint(i)}, conn)
			others = append(others, isClosed)
		}
		if p.size() != maxIdle || others[0]() || !others[maxIdle-1]() {
			t.Fatalf("%d are kept, and not the first ones", p.size())
		}

		time.Sleep(idleTime - time.Second)
		if p.take(target{logsIn: true}) != nil || p.take(target{}) != used || p.take(target{}) != nil {
			t.Fatal("a connection is not for one transfer to its own target")
		}
		p.put(target{}, used)
		if time.Sleep(2 * time.Second); p.size() != 1 || usedIsClosed() || !others[0]() {
			t.Fatalf("%d are kept, where only the one just used should be", p.size())
		}
		if time.Sleep(idleTime); p.size() != 0 || !usedIsClosed() {
			t.Fatal("the last one is kept for ever")
		}
	})
}
