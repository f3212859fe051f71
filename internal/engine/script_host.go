package engine

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"time"

	"redoubt/internal/acl"
	"redoubt/internal/command"
	"redoubt/internal/memory"
	"redoubt/internal/resp"
	"redoubt/internal/script"
)

// scriptRun is the state of a running script, which holds every lock.
type scriptRun struct {
	request        command.Request // the one that it is making
	place          command.Place   // of the keys that it has declared or used
	replyStart     resp.Mark
	startedAt      time.Duration // by the stopwatch
	publishedBytes int
	unloggedBytes  int // of its writes, if there is no log to stage them for
	busy           error
	isLong         bool
}

var _ script.Host = (*session)(nil)

// RunScript implements script.Host. A script is a transaction whose commands are not known beforehand.
func (s *session) RunScript(busy error, body func()) {
	w := s.worker
	outer, outerCalls, inTransaction := w.run, w.runCalls, w.inTransaction
	if all := w.engine.monitors.all.Load(); all != nil {
		w.show(outer, *all)
	}
	w.dropRun()
	w.inTransaction, w.script = true, scriptRun{place: outer.Place, replyStart: w.Reply.Mark(), startedAt: w.elapsed, busy: busy}
	defer func() {
		if w.script.isLong && !w.abandoned {
			w.endBusy()
		}
		w.run, w.runCalls, w.runIsOpen, w.elapsed = outer, outerCalls, false, w.script.startedAt
		w.inTransaction, w.script.request = inTransaction, command.Request{}
	}()
	if w.Nest(body); !inTransaction {
		w.Enclose()
	}
}

// Resolve implements script.Host.
func (s *session) Resolve(args [][]byte) *command.Spec { return s.worker.engine.table.Resolve(args) }

// Permit implements script.Host.
func (s *session) Permit(spec *command.Spec, args [][]byte, record bool) error {
	account := s.account.Load()
	if account.IsUnrestricted() {
		return nil
	}
	user := account.User()
	verdict := user.Check(spec, args)
	if verdict.Reason == acl.Allowed || verdict.Reason == acl.NotEveryKey { // Call refuses the second, as the command's own error
		return nil
	}
	object, message := describeDenial(user, verdict, spec, args)
	if record {
		s.worker.logDenial(verdict.Reason, object, user.Name())
	}
	return errors.New(message)
}

// Call implements script.Host.
func (s *session) Call(spec *command.Spec, args [][]byte, resp3 bool) (reply []byte, took time.Duration) {
	w := s.worker
	request := &w.script.request
	*request, w.Reply.RESP3 = command.Request{Args: args, Spec: spec}, resp3
	if err := w.checkCall(request); err != nil {
		w.tally.of(spec).Rejected++
		w.replyError(err)
	} else {
		w.demand.flags |= spec.Flags & command.Write
		w.readClock() // the script's own time is not the command's
		started, awaits := w.elapsed, len(w.awaits)
		if w.call(request); w.Reply.Mark() == w.script.replyStart { // its reply was to come later, and a script cannot wait
			w.awaits = w.awaits[:awaits]
			w.replyError(command.Error("ERR This Redis command is not allowed from script"))
		}
		w.endRun()
		took = w.elapsed - started
		w.showMonitors(request)
		if w.announceSoFar(); !w.Logging {
			w.Keys.Logged(0)
			w.script.countUnlogged(request)
		}
	}
	reply = w.Reply.Bytes[w.script.replyStart:]
	w.Reply.Rewind(w.script.replyStart)
	return reply, took
}

// noteBytes is about what it takes to keep one item, apart from its text.
const noteBytes = 64

func (r *scriptRun) countUnlogged(request *command.Request) {
	if request.Spec.Flags&command.Write != 0 {
		r.unloggedBytes += noteBytes
		for _, arg := range request.Args {
			r.unloggedBytes += len(arg)
		}
	}
}

// checkCall bounds what a script writes, and what it has waiting for its end.
func (w *worker) checkCall(request *command.Request) error {
	spec := request.Spec
	if spec.ReachesAnyKey != nil && w.session.account.Load().User().Check(spec, request.Args).Reason == acl.NotEveryKey {
		return patternDenied(spec, request.Args)
	}
	if spec.Flags&(command.Write|command.MayReplicate) == 0 && len(w.messages) == 0 { // a read can announce a miss
		return nil
	}
	stagedBytes := w.EffectBytes() + w.script.unloggedBytes + w.script.publishedBytes + noteBytes*(len(w.messages)+len(w.broadcasts)+len(w.ready))
	if limit := w.maxScriptBytes(); int64(stagedBytes) > limit {
		return command.Errorf("OOM The script has written more than the %d bytes that script-max-memory allows", limit)
	}
	return nil
}

func (w *worker) maxScriptBytes() int64 {
	const maxAutoBytes = 1 << 30
	switch share := w.settings.MaxScriptMemory; {
	case share.Auto:
		return min(memory.AllowedBytes()/8, maxAutoBytes)
	case share.Percent > 0:
		return memory.AllowedBytes() / 100 * share.Percent
	case share.Bytes > 0:
		return share.Bytes
	}
	return math.MaxInt64
}

// Reject implements script.Host.
func (s *session) Reject(spec *command.Spec, err error) {
	if s.worker.tally.addError(err); spec != nil {
		s.worker.tally.of(spec).Rejected++
	}
}

// Fail implements script.Host.
func (s *session) Fail() { s.worker.tally.of(s.worker.Spec).Failed++ }

// Restrictions implements script.Host.
func (s *session) Restrictions() script.Restrictions {
	w := s.worker
	refusal := w.writeRefusal()
	if w.paused && refusal == nil { // it was admitted as a reader, and has been replaced since
		refusal = command.Error("ERR Writes are paused, and the function was changed into one that writes after it was sent")
	}
	return script.Restrictions{Write: refusal, Full: w.full, Stale: w.standing.Stale, InCluster: w.standing.routes != nil, MaxBytes: w.maxScriptBytes()}
}

// Log implements script.Host.
func (s *session) Log(level slog.Level, message string) {
	s.worker.engine.Logger.Log(context.Background(), level, "A script says", "text", message)
}
