package engine

import (
	"errors"
	"sync"
	"sync/atomic"

	"redoubt/internal/transport"
)

// parking holds the connections whose next command must wait.
type parking struct {
	occupied atomic.Bool
	mu       sync.Mutex
	conns    map[connection]struct{}
}

// writersMustWait bounds the memory that stands between writers and the disk.
func (e *Engine) writersMustWait() bool {
	return e.Store.Backlogged() || e.space.SnapshotIsBehind() || e.stopping.Load() > 0 || e.pause.level.Load() != pauseNothing
}

// park looks again, as the reason may have ended before anyone could see us.
func (w *worker) park(reason error) {
	e := w.engine
	if w.next = transport.OnWake; errors.Is(reason, errMustWait) {
		e.parking.add(w.session.conn)
		e.ResumeWriters()
	} else if e.slotParking.add(w.session.conn); e.standing.Load() != w.standing {
		e.slotParking.wake()
	}
}

func (p *parking) add(conn connection) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.conns == nil {
		p.conns = make(map[connection]struct{})
	}
	p.conns[conn] = struct{}{}
	p.occupied.Store(true)
}

// ResumeWriters wakes parked writers, if they would now get an answer. It never blocks for long.
func (e *Engine) ResumeWriters() {
	if e.parking.occupied.Load() && e.pause.level.Load() == pauseNothing && (!e.writersMustWait() || e.Store.WriteRefusal() != nil) {
		e.parking.wake()
	}
}

func (p *parking) wake() {
	p.mu.Lock()
	conns := p.conns
	p.conns = nil
	p.occupied.Store(false)
	p.mu.Unlock()
	for conn := range conns {
		conn.Wake()
	}
}

// PauseWrites returns once no write runs, and parks new ones until resume is called.
func (e *Engine) PauseWrites() (resume func()) {
	e.Data.WithAllKeys(func() { resume = e.HoldWrites() })
	return resume
}

// HoldWrites is PauseWrites for a caller that holds every lock.
func (e *Engine) HoldWrites() (resume func()) {
	e.stopping.Add(1)
	return sync.OnceFunc(func() {
		e.stopping.Add(-1)
		e.parking.wake() // they may be due a refusal by now
	})
}

// WritesAreHeld reports that an operator or a shutdown wants the log to stand still.
func (e *Engine) WritesAreHeld() bool {
	return e.stopping.Load() > 0 || e.pause.level.Load() != pauseNothing
}
