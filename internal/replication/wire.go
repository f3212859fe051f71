package replication

import (
	"io"
	"net"
	"sync"
	"time"
)

// countingConn counts the bytes that go to a replica.
type countingConn struct {
	net.Conn
	manager *Manager
}

func (c countingConn) Write(data []byte) (int, error) {
	n, err := c.Conn.Write(data)
	c.manager.outputBytes.Add(int64(n))
	return n, err
}

// keepAlive sends empty lines, which both sides pass over while a snapshot is awaited or loaded, until stop returns.
func keepAlive(to io.Writer) (stop func()) {
	const interval = 500 * time.Millisecond
	return repeat(interval, func() { _, _ = to.Write([]byte{'\n'}) }) // if that fails, so does the next use
}

// repeat calls do at intervals, until stop returns.
func repeat(interval time.Duration, do func()) (stop func()) {
	var repeater sync.WaitGroup
	stopped := make(chan struct{})
	repeater.Go(func() {
		for ticks := time.Tick(interval); ; {
			select {
			case <-stopped:
				return
			case <-ticks:
				do()
			}
		}
	})
	return func() {
		close(stopped)
		repeater.Wait()
	}
}
