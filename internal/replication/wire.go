package replication

import (
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"
)

// readUnits offers take the input that it has not yet consumed, each time that more has come.
func readUnits(from io.Reader, usualBytes, maxBytes int, take func(input []byte) (consumed int, err error)) error {
	input := make([]byte, 0, usualBytes)
	for {
		if len(input) == cap(input) {
			if len(input) >= maxBytes {
				return fmt.Errorf("a request is longer than %d bytes", maxBytes)
			}
			input = append(make([]byte, 0, 2*len(input)), input...)
		}
		n, readErr := from.Read(input[len(input):cap(input)])
		input = input[:len(input)+n]
		consumed, err := take(input)
		switch rest := input[consumed:]; {
		case err != nil:
			return err
		case errors.Is(readErr, io.EOF):
			return errors.New("the other side closed the connection")
		case readErr != nil:
			return readErr
		case consumed > 0 && cap(input) > usualBytes && len(rest) < usualBytes:
			input = append(make([]byte, 0, usualBytes), rest...)
		case consumed > 0:
			input = append(input[:0], rest...)
		}
	}
}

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
