package engine

import (
	"container/list"
	"time"

	"redoubt/internal/command"
	"redoubt/internal/keyspace"
	"redoubt/internal/types"
)

// waiter is a blocked command. Whoever changes one of its keys runs it again,
// before unlocking that key, so that no later command can get ahead of it.
// Its fields are changed only under all the locks of its request.
type waiter struct {
	session    *session
	outcome    *deferred
	request    command.Request
	db         int
	kind       types.Kind
	evenIfGone bool

	places []place // none once it has ended
	timer  *time.Timer
	served bool
}

type place struct {
	key     dbKey
	stripe  int
	element *list.Element
}

// waitQueue is the waiters for one key, oldest first.
type waitQueue struct {
	list.List
	evenIfGone int
}

func (w *worker) block(request *command.Request, wait *command.Wait) {
	e := w.engine
	waiting := &waiter{session: w.session, request: *request, db: w.Keys.DB, kind: wait.Kind, evenIfGone: wait.EvenIfGone}
	if wait.Retry != nil {
		waiting.request.Args = wait.Retry
	}
	waiting.request.Args = cloneArgs(waiting.request.Args)
	waiting.outcome = &deferred{waiter: waiting}
	w.dropRun()
	w.deferReply(waiting.outcome)

	e.observers.Add(1)
	for _, name := range wait.Keys {
		e.enqueue(waiting, name)
	}
	if wait.Timeout > 0 {
		waiting.timer = time.AfterFunc(wait.Timeout, func() { e.cancelWait(waiting) })
	}
}

// cloneArgs copies arguments out of the input, into one allocation.
func cloneArgs(args [][]byte) [][]byte {
	size := 0
	for _, arg := range args {
		size += len(arg)
	}
	room, clones := make([]byte, 0, size), make([][]byte, len(args))
	for i, arg := range args {
		room = append(room, arg...)
		clones[i] = room[len(room)-len(arg) : len(room) : len(room)]
	}
	return clones
}

func (e *Engine) enqueue(waiting *waiter, name []byte) {
	key, stripe := dbKey{waiting.db, string(name)}, e.stripeOf(name).Index()
	queue := e.waiters[stripe][key]
	switch {
	case queue == nil:
		queue = new(waitQueue)
		e.waiters.put(stripe, key, queue)
	case queue.Back().Value == waiting:
		return // it names the key twice
	}
	waiting.places = append(waiting.places, place{key, stripe, queue.PushBack(waiting)})
	if waiting.evenIfGone {
		queue.evenIfGone++
	}
}

// endWait comes once a waiter's reply is written.
func (e *Engine) endWait(waiting *waiter) {
	for _, p := range waiting.places {
		queue := e.waiters[p.stripe][p.key]
		if queue.Remove(p.element); waiting.evenIfGone {
			queue.evenIfGone--
		}
		if queue.Len() == 0 {
			delete(e.waiters[p.stripe], p.key)
		}
	}
	if waiting.places = nil; waiting.timer != nil {
		waiting.timer.Stop()
	}
	e.observers.Add(-1)
	waiting.outcome.finish(waiting.session)
}

// release ends a wait with an error, or else as a timeout, unless it has ended. The caller holds its locks.
func (e *Engine) release(waiting *waiter, err error) (released bool) {
	switch {
	case waiting.places == nil:
		return false
	case err != nil:
		waiting.outcome.fail(waiting.request.Spec, err)
	default:
		waiting.outcome.reply.NullArray()
	}
	e.endWait(waiting)
	return true
}

func (e *Engine) cancelWait(waiting *waiter) {
	e.space.Lock(waiting.request.Stripes)
	defer e.space.Unlock(waiting.request.Stripes)
	e.release(waiting, nil)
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
	if queue == nil {
		return true
	}
	for element := queue.Front(); element != nil && !e.loading.Load(); {
		waiting, kind := element.Value.(*waiter), w.peek(key)
		switch element = element.Next(); {
		case kind == types.None && queue.evenIfGone == 0:
			return true
		case kind != waiting.kind && !waiting.evenIfGone || waiting.session.killed.Load():
		case !w.holdAlso(waiting.request.Stripes):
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
