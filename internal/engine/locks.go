package engine

import (
	"context"
	"time"

	"redoubt/internal/keyspace"
)

// anyStripe is held for what needs no key, but must not overlap a change that is made under every lock.
const anyStripe keyspace.Stripes = 1

// hold exchanges the locks held for others.
func (w *worker) hold(stripes keyspace.Stripes) {
	if stripes != w.held && !w.tryHold(stripes) {
		w.engine.space.Lock(stripes)
		w.noteHeld(stripes)
	}
}

// tryHold is hold, but is left with no lock rather than wait for one.
func (w *worker) tryHold(stripes keyspace.Stripes) bool {
	w.engine.space.Unlock(w.held)
	if w.held = 0; !w.engine.space.TryLock(stripes) {
		return false
	}
	w.noteHeld(stripes)
	return true
}

// holdAlso adds locks, and reports whether it kept the others all the while.
// Waiting for one out of order could deadlock, so then it starts again.
func (w *worker) holdAlso(stripes keyspace.Stripes) (unbroken bool) {
	if unbroken = w.engine.space.TryLock(stripes &^ w.held); unbroken {
		w.noteHeld(w.held | stripes)
	} else {
		w.hold(w.held | stripes)
	}
	return unbroken
}

// awaitTurn is for a writer that is not on a loop. It takes some locks once writes may run.
func (w *worker) awaitTurn(ctx context.Context, stripes keyspace.Stripes) error {
	for e := w.engine; ; {
		w.hold(stripes)
		if ctx.Err() != nil { // checked under the locks, so that nothing is applied after a promotion
			return context.Cause(ctx)
		}
		if e.mayWriteUnasked() && w.standing.busy == nil {
			return nil
		}
		w.endRun()
		w.hold(0)
		w.endTurn()
		time.Sleep(time.Millisecond)
		w.readClock()
	}
}

// noteHeld reads what others change only under the locks that it matters to.
func (w *worker) noteHeld(stripes keyspace.Stripes) {
	if w.held = stripes; stripes != 0 {
		w.Logging = w.engine.Store.Recording()
		w.readStanding()
		w.observe()
	}
}
