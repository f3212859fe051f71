package engine

import (
	"context"
	"time"

	"redoubt/internal/command"
	"redoubt/internal/keyspace"
)

// Role is a server's part in replication.
type Role uint8

// The roles.
const (
	Primary Role = iota
	Replica
	WritableReplica
)

// Standing is the state of the whole server that decides which commands may run.
// Changed under every lock, it holds for each command that runs afterwards.
type Standing struct {
	Role           Role
	Stale          bool // a replica without its primary, that must not serve old data
	TooFewReplicas bool
	Unavailable    bool // a member of a group that may not show its data
	Frozen         bool // commands on data wait, and nothing is logged
	HasReplicas    bool
	Verbatim       bool // the log is a copy of a primary's stream, to which nothing may be added

	importers int // connections; see importing.go

	busy   error   // the refusal while a long script has let go of its locks
	routes *Routes // nil outside a cluster

	isListening bool // see SetListening
}

const (
	errReadOnly    command.Error = "READONLY You can't write against a read only replica."
	errStale       command.Error = "MASTERDOWN Link with MASTER is down and replica-serve-stale-data is set to 'no'."
	errUnavailable command.Error = "MASTERDOWN This node is neither a primary that can serve nor a replica that has caught up; see redoubt status."
	errNoReplicas  command.Error = "NOREPLICAS Not enough good replicas to write."
)

// ChangeStanding applies change to a copy of the Standing, perhaps more than once, and publishes that.
func (e *Engine) ChangeStanding(change func(*Standing)) {
	for {
		current := e.standing.Load()
		next := *current
		if change(&next); next == *current || e.standing.CompareAndSwap(current, &next) {
			return
		}
	}
}

// Busy returns the refusal that clients get while a long script runs, or nil.
func (e *Engine) Busy() error { return e.standing.Load().busy }

// ShowsData is false while reads are refused for want of a primary.
func (e *Engine) ShowsData() bool {
	standing := e.standing.Load()
	return !standing.Stale && !standing.Unavailable
}

// WhenNotBusy calls do under every lock, and not in the middle of a long script.
func (e *Engine) WhenNotBusy(ctx context.Context, do func()) error {
	const pollInterval = 10 * time.Millisecond
	for done := false; ctx.Err() == nil; time.Sleep(pollInterval) {
		e.Data.WithAllKeys(func() {
			if done = e.Busy() == nil && ctx.Err() == nil; done {
				do()
			}
		})
		if done {
			return nil
		}
	}
	return context.Cause(ctx)
}

func (s *Standing) whyUnavailable() error {
	if s.routes != nil {
		return ErrShardIsDown
	}
	return errUnavailable
}

// mayExpire reports whether a lookup may delete an expired key. A replica's are
// its primary's to delete, and a deletion must not overtake a script in the log.
func (s *Standing) mayExpire() bool { return s.Role == Primary && s.busy == nil && !s.Frozen }

// readStanding comes before each batch, and again whenever a lock is taken.
func (w *worker) readStanding() {
	if current := w.engine.standing.Load(); current != w.standing {
		w.standing, w.runIsOpen = current, false
		w.chooseExpiry()
	}
}

// chooseExpiry must also undo hiding: replay would apply a write to the hidden key's old value.
func (w *worker) chooseExpiry() {
	if w.Keys.Expiry = keyspace.DeleteExpired; w.diskFault != nil || w.paused || !w.standing.mayExpire() {
		w.Keys.Expiry = keyspace.HideExpired
	}
}

// writeRefusal returns why a client may not write, or nil.
func (w *worker) writeRefusal() error {
	switch {
	case w.diskFault != nil:
		return misconfigured(w.diskFault)
	case w.standing.TooFewReplicas:
		return errNoReplicas
	case w.standing.Role == Replica:
		return errReadOnly
	}
	return nil
}
