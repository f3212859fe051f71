package engine

import (
	"context"
	"fmt"
	"runtime/debug"

	"redoubt/internal/command"
	"redoubt/internal/transport"
)

// contain limits a bug in a handler to its own request. The keys are still locked.
//
// None of the command's effects reach the log. But it may have left half of a
// change in memory, which a client could build on or a snapshot could keep. So
// the data is read again from the log, which is what a crash would have done,
// and the connections stay open. Without a log, half a change is the lesser loss.
func (w *worker) contain(spec *command.Spec, cause any) {
	e := w.engine
	mayHaveWritten := w.demand.flags&command.Write != 0 || w.Keys.HasWritten()
	w.Abandon()
	w.Keys.Logged(0)
	w.Reply.Rewind(w.replyStart)
	w.awaits, w.messages, w.inTransaction, w.next = nil, nil, false, transport.NextTurn
	e.Logger.Error("A command hit a bug; please report this", "command", spec.FullName, "cause", cause, "stack", string(debug.Stack()))

	outcome := "had no effect"
	switch {
	case mayHaveWritten && e.Store.Logging():
		e.startReload()
	case mayHaveWritten:
		outcome = "may have had a part of its effect"
	}
	w.tally.of(spec).Failed++
	w.replyError(command.Errorf("ERR internal error in '%s', which %s; see the server's log", spec.FullName, outcome))
}

// startReload is called under the locks of the keys that may be wrong.
func (e *Engine) startReload() {
	e.Data.Distrust()
	if !e.loading.Swap(true) {
		e.reloads <- struct{}{}
	}
}

func (e *Engine) reload(ctx context.Context) error {
	e.Data.Empty()
	if err := e.Store.Reload(ctx); err != nil {
		return fmt.Errorf("restoring the data from the log: %w", err)
	}
	e.Data.Trust()
	e.finishLoading(func() {})
	return nil
}
