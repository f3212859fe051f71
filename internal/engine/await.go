package engine

import (
	"sync/atomic"

	"redoubt/internal/command"
	"redoubt/internal/transport"
)

// awaited is a command that goes on away from the loop.
type awaited struct {
	spec *command.Spec
	work func() (status string, err error) // nil once started

	done   atomic.Bool
	status string
	err    error
}

// Await implements command.Caller.
func (s *session) Await(work func() (status string, err error)) {
	s.awaited = &awaited{spec: s.worker.Spec, work: work}
	s.worker.next = transport.OnWake
}

func (w *worker) startAwaited() {
	a, conn, work := w.session.awaited, w.session.conn, w.session.awaited.work
	if work == nil {
		return
	}
	a.work = nil
	w.publish() // so that a save counts this loop's changes as saved
	go func() {
		a.status, a.err = work()
		a.done.Store(true)
		conn.Wake()
	}()
}

func (w *worker) finishAwaited() {
	a := w.session.awaited
	switch {
	case !a.done.Load():
		w.next = transport.OnWake
		return
	case a.err != nil:
		w.tally.of(a.spec).Failed++
		w.replyError(a.err)
	default:
		w.Reply.Status(a.status)
	}
	w.session.awaited = nil
}
