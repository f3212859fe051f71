package engine

import (
	"errors"
	"time"

	"redoubt/internal/command"
	"redoubt/internal/config"
	"redoubt/internal/keyspace"
	"redoubt/internal/resp"
	"redoubt/internal/transport"
)

// A connection gives way to the others once it has had this much in one turn.
const (
	maxVisitTime       = time.Millisecond
	maxVisitReplyBytes = 256 << 10
)

// readerMemory is how long after a reader's visit a loop expects another.
const readerMemory = 10 * time.Millisecond

// worker serves the sessions of one event loop.
type worker struct {
	*runner
	batch      command.Batch
	lastReadAt time.Time
	visit
}

// visit is the state of one call of Serve.
type visit struct {
	session    *session
	settings   *config.Config
	refusal    error // of writes
	full       bool  // of data, beyond maxmemory
	consumed   int
	next       transport.Next
	replyLimit resp.Mark

	// The clock is read between runs of one command, not between commands.
	started  time.Time
	elapsed  time.Duration
	run      *command.Spec
	runCalls int64
}

// EndTurn starts one commit for all that the turn has written. While every
// client is a writer, none could be answered sooner, so the loop does a quick one itself.
func (w *worker) EndTurn() (wantsCommit bool) {
	if w.engine.Store.CommitIsQuick() && w.started.Sub(w.lastReadAt) > readerMemory {
		w.publish()
		return true
	}
	w.endTurn()
	return false
}

// Commit implements transport.Worker.
func (w *worker) Commit() { w.engine.Store.Commit() }

// Committed is the log position up to which replies may leave.
func (w *worker) Committed() int64 { return int64(w.engine.Store.Committed()) }

func (w *worker) serve(s *session, input, output []byte) transport.Result {
	w.Caller, w.Reply, w.Keys.DB = s, resp.Writer{Bytes: output, RESP3: s.resp3}, s.db
	w.visit = visit{session: s, next: transport.NextTurn, replyLimit: w.Reply.Mark() + maxVisitReplyBytes, started: time.Now()}
	w.Keys.NowMs = w.started.UnixMilli()

	changes := w.Counts.Changes
	if s.awaited != nil {
		w.finishAwaited()
	}
	for w.mayGoOn() {
		w.serveBatch(input[w.consumed:])
	}
	if s.awaited != nil {
		w.startAwaited()
	}
	if w.consumed > 0 && w.Counts.Changes == changes {
		w.lastReadAt = w.started
	}
	w.showSession()

	result := transport.Result{Consumed: w.consumed, Output: w.Reply.Bytes, Needs: w.Keys.TakeNeeds(), Next: w.next}
	w.Reply.Bytes = nil
	w.batch.Clear()
	w.Shed()
	return result
}

func (w *worker) mayGoOn() bool {
	return w.next == transport.NextTurn && w.Reply.Mark() < w.replyLimit && w.elapsed < maxVisitTime
}

func (w *worker) serveBatch(input []byte) {
	w.readSettings()
	w.full = w.makeRoom(w.settings)
	parser := &w.session.parser
	more, err := w.batch.Read(parser, input, w.engine.table, w.engine.space)
	w.batch.Prefetch(w.engine.space, w.Keys.DB)
	finished := w.runBatch()
	w.endRun()
	switch {
	case !finished || w.next != transport.NextTurn:
		parser.Reset() // it has read ahead of where the next batch starts
	case err != nil:
		w.engine.Logger.Debug("Closing a client that broke the protocol", "client", w.session.addr, "cause", err)
		w.replyError(err)
		w.next = transport.Never
	case !more:
		w.next = transport.OnInput
	}
}

func (w *worker) readSettings() {
	w.settings, w.refusal = w.engine.Settings.Current(), w.engine.Store.WriteRefusal()
	w.Limits, w.MaxStringBytes = &w.settings.Limits, int64(w.settings.MaxBulkBytes)
	w.session.parser.MaxArgBytes, w.session.parser.Unauthenticated = w.MaxStringBytes, w.session.mustAuthenticate()
	if w.Keys.Expiry = keyspace.DeleteExpired; w.refusal != nil {
		w.Keys.Expiry = keyspace.HideExpired
	}
}

// runBatch keeps a lock for as long as consecutive requests want the same one.
func (w *worker) runBatch() (finished bool) {
	var request *command.Request
	defer func() {
		if cause := recover(); cause != nil {
			w.contain(request, cause)
			w.consumed += request.Size
		}
		w.hold(0)
	}()
	for i := range w.batch.Requests {
		if request = &w.batch.Requests[i]; i > 0 && !w.mayGoOn() || !w.execute(request) {
			return false
		}
		w.consumed += request.Size
	}
	return true
}

// execute answers a request, unless it has to be parked.
func (w *worker) execute(request *command.Request) (answered bool) {
	spec := request.Spec
	if len(request.Args) == 0 {
		return true
	}
	if spec != w.run {
		w.startRun(spec)
	}
	if w.hold(request.Stripes) {
		w.endRun() // for the time that has passed
		w.startRun(spec)
	}
	if err := w.admit(request); err != nil {
		if errors.Is(err, errMustWait) {
			w.park()
			return false
		}
		w.reject(request, err)
		return true
	}
	if !spec.UsesData() && spec.Flags&command.Fast == 0 {
		w.publish() // it may report on this loop, or on this very session
		w.showSession()
	}
	w.runCalls++
	if err := w.Run(spec, request.Args); err != nil {
		w.tally.of(spec).Failed++
		w.tally.addError(err)
	}
	w.logEffects()
	return true
}

func (w *worker) startRun(spec *command.Spec) {
	w.endRun()
	w.run, w.session.lastCommand = spec, spec
}

// endRun reads the clock, and charges the time since the last reading to the run.
func (w *worker) endRun() {
	if w.run == nil {
		return
	}
	elapsed := time.Since(w.started)
	stats := w.tally.of(w.run)
	stats.Calls += w.runCalls
	stats.Time += elapsed - w.elapsed
	w.run, w.runCalls, w.elapsed = nil, 0, elapsed
	w.Keys.NowMs = (w.started.UnixNano() + int64(elapsed)) / int64(time.Millisecond)
}

func (w *worker) replyError(err error) {
	w.Reply.Error(err.Error())
	w.tally.addError(err)
}
