package transport

import (
	"net"
	"sync"
	"time"
)

// pumpPoller works on any net.Conn: for each, one goroutine blocks in Read and
// another in Write, and they tell the loop when they have finished.
type pumpPoller struct {
	bell    chan struct{}
	writers sync.WaitGroup

	mu    sync.Mutex
	ready []*Conn
}

const (
	pumpReadBytes  = 16 << 10
	pumpWriteBytes = 256 << 10

	// A closed connection gets this long to take the replies that we count as sent.
	pumpLinger = time.Second
)

func newPumpPoller() *pumpPoller { return &pumpPoller{bell: make(chan struct{}, 1)} }

func (*pumpPoller) name() string { return "goroutines" }
func (p *pumpPoller) close()     { p.writers.Wait() }

func (*pumpPoller) pause(time.Duration) {}

func (p *pumpPoller) wake() {
	select {
	case p.bell <- struct{}{}:
	default:
	}
}

func (p *pumpPoller) wait(ready []*Conn, mayBlock bool) []*Conn {
	if mayBlock {
		<-p.bell
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	ready = append(ready, p.ready...)
	clear(p.ready)
	p.ready = p.ready[:0]
	return ready
}

func (p *pumpPoller) report(c *Conn) {
	p.mu.Lock()
	p.ready = append(p.ready, c)
	p.mu.Unlock()
	p.wake()
}

func (p *pumpPoller) attach(c *Conn, accepted net.Conn) (socket, error) {
	s := &pumpedSocket{conn: accepted, reader: newPump(), writer: newPump(), report: func() { p.report(c) }}
	s.reader.buffer = make([]byte, pumpReadBytes)
	go s.reader.run(accepted.Read, s.report)
	p.writers.Go(func() {
		s.writer.run(accepted.Write, s.report)
		_ = accepted.Close() // the last write has had its chance
	})
	return s, nil
}

// pump runs one blocking transfer at a time for a loop that cannot block.
type pump struct {
	start    chan []byte
	finished chan transfer
	buffer   []byte
	busy     bool // from start until the loop has collected the transfer
}

type transfer struct {
	n   int
	err error
}

func newPump() pump { return pump{start: make(chan []byte, 1), finished: make(chan transfer, 1)} }

func (p *pump) run(move func([]byte) (int, error), report func()) {
	for buffer := range p.start {
		n, err := move(buffer)
		p.finished <- transfer{n, err}
		report()
	}
}

func (p *pump) begin() {
	p.busy = true
	p.start <- p.buffer
}

func (p *pump) collect() (int, error) {
	select {
	case t := <-p.finished:
		p.busy = false
		return t.n, t.err
	default:
		return 0, errWouldBlock
	}
}

type pumpedSocket struct {
	conn           net.Conn
	reader, writer pump
	report         func()
	reading        bool
}

func (*pumpedSocket) descriptor() int { return -1 }

func (s *pumpedSocket) read(into []byte) (int, error) {
	n, err := s.reader.collect()
	if n > 0 {
		return copy(into, s.reader.buffer[:n]), nil // an error will come again
	}
	return 0, err
}

// write counts bytes as written only once the pump has sent them, so the
// caller offers them again until then.
func (s *pumpedSocket) write(data []byte) (written int, err error) {
	if s.writer.busy {
		if written, err = s.writer.collect(); err != nil {
			return 0, err
		}
	}
	if rest := data[written:]; len(rest) > 0 {
		s.writer.buffer = append(s.writer.buffer[:0], rest[:min(len(rest), pumpWriteBytes)]...)
		s.writer.begin()
	} else if cap(s.writer.buffer) > pumpReadBytes {
		s.writer.buffer = nil // or each idle connection would keep its largest reply
	}
	return written, nil
}

func (s *pumpedSocket) watch(reading, _ bool) error {
	switch {
	case reading && !s.reader.busy:
		s.reader.begin()
	case reading && !s.reading:
		s.report() // the loop may have passed over a finished read
	}
	s.reading = reading
	return nil
}

func (s *pumpedSocket) close() {
	_ = s.conn.SetWriteDeadline(time.Now().Add(pumpLinger)) // fails only if it is closed already
	close(s.reader.start)
	close(s.writer.start)
}
