package engine

import (
	cmd "redoubt/internal/command"
)

const steers = anyTime | cmd.NoScript | cmd.Fast | cmd.AllowBusy

var transactionCommands = cmd.InCategory(cmd.OnTransactions, []cmd.Spec{
	{Name: "multi", Arity: 1, Flags: steers | cmd.Immediate, Run: multi,
		Summary: "Start to queue commands."},
	{Name: "exec", Arity: 1, Flags: anyTime | cmd.NoScript | cmd.SkipSlowLog | cmd.Immediate,
		Run:     func(*cmd.Context) error { return cmd.Error("ERR EXEC without MULTI") },
		Summary: "Run the queued commands as one, which a crash keeps whole or not at all."},
	{Name: "discard", Arity: 1, Flags: steers | cmd.Immediate, Run: discard,
		Summary: "Drop the queued commands."},
	{Name: "watch", Arity: -2, Flags: steers | cmd.Immediate, Keys: cmd.Keys(cmd.KeyRange(1, -1, 1, cmd.RO)), Run: watchKeys,
		Syntax: "key [key ...]", Summary: "Make the next EXEC fail if one of these keys changes first."},
	{Name: "unwatch", Arity: 1, Flags: steers, Run: unwatchKeys,
		Summary: "Forget the watched keys."},
})

// transaction is the commands between MULTI and EXEC.
type transaction struct {
	queued []cmd.Request
	demand demand
	failed bool // a command was refused
}

func multi(c *cmd.Context) error {
	s := sessionOf(c)
	if s.transaction != nil {
		return cmd.Error("ERR MULTI calls can not be nested")
	}
	s.transaction = new(transaction)
	c.Reply.OK()
	return nil
}

func discard(c *cmd.Context) error {
	s := sessionOf(c)
	if s.transaction == nil {
		return cmd.Error("ERR DISCARD without MULTI")
	}
	s.endTransaction()
	c.Reply.OK()
	return nil
}

func (s *session) endTransaction() {
	s.transaction = nil
	s.queuedBytes.Store(0)
	s.unwatch()
}

// planTransaction adjusts the demand of a request that comes after MULTI.
func (w *worker) planTransaction(spec *cmd.Spec) (queueing bool) {
	s := w.session
	switch {
	case spec == w.engine.exec:
		if w.demand = s.transaction.demand; s.watch != nil {
			w.demand.stripes |= s.watch.stripes
		}
	case spec == nil || spec.Flags&cmd.Immediate == 0:
		w.demand.stripes = 0
		return true
	}
	return false
}

func (w *worker) enqueue(request *cmd.Request) {
	const requestBytes, argBytes = 64, 24
	if t := w.session.transaction; !t.failed {
		t.demand.add(request)
		t.queued = append(t.queued, *request)
		t.queued[len(t.queued)-1].Args = cloneArgs(request.Args)
		w.session.queuedBytes.Add(int64(request.Size + requestBytes + argBytes*len(request.Args)))
	}
	w.Reply.Status("QUEUED")
}

// exec holds the locks of all the queued commands and watched keys.
func (w *worker) exec(request *cmd.Request) {
	s, t := w.session, w.session.transaction
	w.endRun()
	started, intact := w.elapsed, w.watchIsIntact()
	s.endTransaction()
	switch {
	case t.failed:
		w.tally.of(request.Spec).Failed++
		w.replyError(cmd.Error("EXECABORT Transaction discarded because of previous errors."))
	case !intact:
		w.Reply.NullArray()
	default:
		w.runQueued(t.queued)
	}
	w.showMonitors(request)
	w.logEffects()
	w.readClock()
	s.lastCommand = request.Spec
	w.charge(request, 1, w.elapsed-started)
}

func (w *worker) runQueued(queued []cmd.Request) {
	w.inTransaction = true
	w.Reply.Array(len(queued))
	for i := range queued {
		request := &queued[i]
		if err := w.permit(request); err != nil {
			w.replyError(err)
			continue
		}
		w.call(request)
		w.showMonitors(request)
		w.announceSoFar()
		if !request.Spec.UsesData() {
			w.readLimits()
			w.observe()
		}
	}
	w.endRun()
	w.Enclose()
	w.inTransaction = false
}
