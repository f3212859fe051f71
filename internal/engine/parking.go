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
	conns    []*transport.Conn
}

// writersMustWait bounds the memory that stands between writers and the disk.
func (e *Engine) writersMustWait() bool {
	return e.Store.Backlogged() || e.space.SnapshotIsBehind() || e.paused.Load()
}

func (w *worker) park() {
	w.next = transport.OnWake
	p := &w.engine.parking
	p.mu.Lock()
	p.conns = append(p.conns, w.session.conn)
	p.occupied.Store(true)
	p.mu.Unlock()
	w.engine.ResumeWriters() // the reason may have ended before anyone could see us
}

// ResumeWriters wakes parked writers, if they would now get an answer. It never blocks for long.
func (e *Engine) ResumeWriters() {
	p := &e.parking
	if !p.occupied.Load() || e.writersMustWait() && e.Store.WriteRefusal() == nil {
		return
	}
	p.mu.Lock()
	conns := p.conns
	p.conns = nil
	p.occupied.Store(false)
	p.mu.Unlock()
	for _, conn := range conns {
		conn.Wake()
	}
}

// PauseWrites returns once no write runs, and parks new ones until resume is called.
func (e *Engine) PauseWrites() (resume func()) {
	e.Data.WithAllKeys(func() { e.paused.Store(true) })
	return func() {
		e.paused.Store(false)
		e.ResumeWriters()
	}
}
