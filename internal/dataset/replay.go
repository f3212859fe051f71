package dataset

import (
	"errors"
	"fmt"
	"math"
	"time"

	"redoubt/internal/command"
	"redoubt/internal/keyspace"
	"redoubt/internal/resp"
)

// transactionMarks do nothing here, since the log keeps a transaction whole or
// not at all. They are for those who read it a command at a time.
var transactionMarks = command.Family{Commands: []command.Spec{
	{Name: "multi", Arity: 1, Run: func(*command.Context) error { return nil }},
	{Name: "exec", Arity: 1, Run: func(*command.Context) error { return nil }},
}}

// replayer runs the log's commands. Its selected database lasts from one call to the next.
type replayer struct {
	*command.Context
	space *keyspace.Keyspace
	table *command.Table
	batch command.Batch
}

func newReplayer(space *keyspace.Keyspace, table *command.Table) replayer {
	r := replayer{Context: command.NewContext(space), space: space, table: table}
	r.Keys.Expiry = keyspace.KeepExpired
	r.MaxStringBytes = math.MaxInt64 // what was accepted once must load under any later limit
	return r
}

var errNotACommand = errors.New("the log holds something that is not a whole command")

// Replay runs whole commands from the log. One that fails stops the load: it
// succeeded when it was logged, so going on would build different data.
func (d *Dataset) Replay(commands []byte) error {
	r := &d.replayer
	r.Limits, r.Keys.NowMs = &d.settings.Current().Limits, time.Now().UnixMilli()
	defer r.Shed()
	defer r.batch.Clear()
	parser := resp.Parser{MaxArgBytes: math.MaxInt64}
	for len(commands) > 0 {
		if _, err := r.batch.Read(&parser, commands, r.table, r.space); len(r.batch.Requests) == 0 {
			return errors.Join(errNotACommand, err)
		}
		r.batch.Prefetch(r.space, r.Keys.DB)
		for i := range r.batch.Requests {
			request := &r.batch.Requests[i]
			if err := r.run(request); err != nil {
				return err
			}
			commands = commands[request.Size:]
		}
	}
	return nil
}

func (r *replayer) run(request *command.Request) error {
	if len(request.Args) == 0 {
		return errNotACommand
	}
	if !request.IsRunnable() {
		return fmt.Errorf("the log holds a command that this version does not know (%.40q with %d arguments): start the version that wrote it",
			request.Args[0], len(request.Args)-1)
	}
	r.space.Lock(request.Stripes)
	defer r.space.Unlock(request.Stripes)
	r.Reply.Rewind(0)
	err := r.Run(request.Spec, request.Args)
	r.Keys.Logged(0)
	if errors.Is(err, command.ErrNoSuchDatabase) {
		err = errTooFewDatabases(r.space.Databases())
	}
	if err != nil {
		return fmt.Errorf("replaying %s from the log: %w", request.Spec.FullName, err)
	}
	return nil
}
