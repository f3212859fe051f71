package engine

import (
	"redoubt/internal/command"
	"redoubt/internal/keyspace"
)

// runner is one goroutine's means to change the data and have that logged.
type runner struct {
	*command.Context
	engine *Engine
	held   keyspace.Stripes
	tally  tally
}

func newRunner(e *Engine) *runner {
	return &runner{Context: command.NewContext(e.space), engine: e, tally: newTally(len(e.table.All()))}
}

// hold exchanges the locks held for others, and reports whether it had to wait.
func (r *runner) hold(stripes keyspace.Stripes) (waited bool) {
	if stripes == r.held {
		return false
	}
	r.engine.space.Unlock(r.held)
	waited, r.held = r.engine.space.Lock(stripes), stripes
	r.Logging = r.engine.Store.Logging() // which turns true only under every lock
	return waited
}

// logEffects follows each command, while its keys are still locked.
func (r *runner) logEffects() {
	var position int64
	if db, commands := r.TakeEffects(); len(commands) > 0 {
		position = int64(r.engine.Store.Append(db, commands))
	}
	r.Keys.Logged(position)
}

func (r *runner) endTurn() {
	r.engine.Store.Flush()
	r.publish()
}

func (r *runner) publish() {
	if r.Counts.Changes != 0 {
		r.engine.Data.AddChanges(r.Counts.Changes)
	}
	r.tally.publish(&r.Counts)
}
