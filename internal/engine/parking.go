package engine

import (
	"sync"
	"sync/atomic"

	"redoubt/internal/transport"
)

// parking holds the connections whose next command is a write that must wait.
type parking struct {
	occupied atomic.Bool
	mu       sync.Mutex
	conns    map[*transport.Conn]struct{}
}

// writersMustWait bounds the memory that stands between writers and the disk.
func (e *Engine) writersMustWait() bool {
	return e.Store.Backlogged() || e.space.SnapshotIsBehind() || e.stopping.Load() || e.pause.level.Load() != pauseNothing
}

func (w *worker) park() {
	w.next = transport.OnWake
	p := &w.engine.parking
	p.mu.Lock()
	if p.conns == nil {
		p.conns = make(map[*transport.Conn]struct{})
	}
	p.conns[w.session.conn] = struct{}{}
	p.occupied.Store(true)
	p.mu.Unlock()
	w.engine.ResumeWriters() // the reason may have ended before anyone could see us
}

// ResumeWriters wakes parked writers, if they would now get an answer. It never blocks for long.
func (e *Engine) ResumeWriters() {
	if e.parking.occupied.Load() && e.pause.level.Load() == pauseNothing && (!e.writersMustWait() || e.Store.WriteRefusal() != nil) {
		e.wakeParked()
	}
}

func (e *Engine) wakeParked() {
	p := &e.parking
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
	e.Data.WithAllKeys(func() { e.stopping.Store(true) })
	return func() {
		e.stopping.Store(false)
		e.ResumeWriters()
	}
}
