package engine

import (
	"redoubt/internal/hashslot"
	"redoubt/internal/keyspace"
	"redoubt/internal/types"
)

// markReady has a queue, whose key is locked, served once however often the key changes first.
func (w *worker) markReady(queue *waitQueue) {
	queue.changed, w.ready = true, append(w.ready, queue.key)
}

// mayServeWaiters is asked under a lock. The write that woke them was admitted,
// but a pause, a shutdown, a reload or a long script may have begun since.
func (e *Engine) mayServeWaiters() bool {
	return !e.loading.Load() && e.stopping.Load() == 0 && e.pause.level.Load() == pauseNothing && e.Busy() == nil
}

// recallWaiters is the housekeeper's, for those that could not be served in their turn.
func (w *worker) recallWaiters() {
	if e := w.engine; e.mayServeWaiters() && e.waitersPassedOver.Swap(false) {
		w.hold(e.space.AllStripes())
		for _, queues := range e.waiters {
			for _, queue := range queues {
				w.markReady(queue)
			}
		}
	}
}

// serveWaiters runs the commands that wait for the ready keys, and for those that they make ready.
func (w *worker) serveWaiters() {
	w.endRun()
	for len(w.ready) > 0 {
		if w.serveQueue(w.ready[0]) {
			w.ready = w.ready[1:]
		}
	}
	w.ready = nil
}

// serveQueue reports false if it had to let go of the key, and so must start again.
func (w *worker) serveQueue(key dbKey) (finished bool) {
	e, stripe := w.engine, w.engine.stripeOf([]byte(key.name))
	w.holdAlso(stripe)
	queue := e.waiters[stripe.Index()][key]
	if queue == nil || !queue.changed {
		return true
	}
	queue.changed = false
	for element := queue.Front(); element != nil; {
		if routes := e.standing.Load().routes; !e.mayServeWaiters() || routes != nil && routes.Held.Has(hashslot.Of([]byte(key.name))) {
			e.waitersPassedOver.Store(true)
			return true
		}
		waiting, kind := element.Value.(*waiter), w.peek(key)
		switch element = element.Next(); {
		case kind == types.None && queue.evenIfGone == 0:
			return true
		case kind != waiting.kind && !waiting.evenIfGone || waiting.session.killed.Load():
		case !w.holdAlso(waiting.request.Stripes):
			queue.changed = true
			return false
		default:
			w.retry(waiting)
		}
	}
	return true
}

// peek returns the kind of a locked key, and neither expires it nor counts as a use.
func (w *worker) peek(key dbKey) types.Kind {
	keys := &w.Keys
	db, expiry, noTouch := keys.DB, keys.Expiry, keys.NoTouch
	keys.DB, keys.Expiry, keys.NoTouch = key.db, keyspace.HideExpired, true
	kind := keys.Get([]byte(key.name)).Kind
	keys.DB, keys.Expiry, keys.NoTouch = db, expiry, noTouch
	return kind
}

// retry runs a waiter's command in its name, but on this worker.
func (w *worker) retry(waiting *waiter) {
	own, reply, db, next := w.session, w.Reply, w.Keys.DB, w.next
	request, outcome := &waiting.request, waiting.outcome
	w.session, w.Reply, w.Keys.DB, w.replyStart, w.demand = waiting.session, outcome.reply, waiting.db, 0, demand{}
	w.demand.add(request)
	defer func() {
		if cause := recover(); cause != nil {
			w.contain(request.Spec, cause)
		}
		if waiting.served = len(w.Reply.Bytes) > 0; waiting.served {
			w.endRun()
			outcome.reply.Bytes, outcome.needs = w.Reply.Bytes, w.collectNeeds()
			w.engine.endWait(waiting)
		} else if waiting.session.mailbox.heldBytes.Load() != 0 {
			waiting.session.conn.Wake()
		}
		w.session, w.Reply, w.Keys.DB, w.next = own, reply, db, next
	}()
	if err := w.permit(request); err != nil {
		w.tally.of(request.Spec).Rejected++
		w.replyError(err)
		return
	}
	if w.call(request); w.Waiting() != nil {
		w.dropRun()
		w.Reply.Rewind(0)
	}
	w.logEffects()
}
