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

// marks change no data. The log keeps a transaction whole or not at all, so even
// MULTI and EXEC are only for replicas, which read it a command at a time.
var marks = command.Family{Commands: []command.Spec{
	{Name: "multi", Arity: 1}, {Name: "exec", Arity: 1},
	{Name: "ping", Arity: -1}, {Name: "replconf", Arity: -1}, {Name: "publish", Arity: 3}, {Name: "spublish", Arity: 3},
}}

// Table is the commands that the log and a primary's stream may hold, by their real names.
func (d *Dataset) Table() *command.Table { return d.replayer.table }

// IsEffect reports whether a command of the Table is to be run. The others can be passed over.
func IsEffect(spec *command.Spec) bool { return spec.Flags&command.Write != 0 || spec.Name == "select" }

// CheckEffect returns why a request from the log or from a primary cannot be applied, or nil.
func CheckEffect(request *command.Request) error {
	switch {
	case !request.IsRunnable():
		return fmt.Errorf("a command that this version does not know (%.40q with %d arguments)", request.Args[0], len(request.Args)-1)
	case request.Spec.Flags&command.RunsScript != 0:
		return errors.New("a script in place of its effects, as Redis wrote before version 5 or with lua-replicate-commands no")
	}
	return nil
}

// StreamDB is the database that the last SELECT in the log chose. A replica cannot add a
// SELECT to its primary's stream, so its snapshots carry this instead. The caller holds a lock.
func (d *Dataset) StreamDB() int { return d.replayer.Keys.DB }

// SetStreamDB is for the one goroutine that applies the log. It holds a lock.
func (d *Dataset) SetStreamDB(db int) { d.replayer.Keys.DB = db }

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
			d.NoteClaim(ClaimIn(request))
			commands = commands[request.Size:]
		}
	}
	return nil
}

func (r *replayer) run(request *command.Request) error {
	if len(request.Args) == 0 {
		return errNotACommand
	}
	if err := CheckEffect(request); err != nil {
		return fmt.Errorf("the log holds %w: start the version that wrote it", err)
	}
	if !IsEffect(request.Spec) {
		return nil
	}
	r.space.Lock(request.Stripes)
	defer r.space.Unlock(request.Stripes)
	r.Reply.Rewind(0)
	err := r.Run(request.Spec, request.Args)
	r.Keys.Logged(0)
	if errors.Is(err, command.ErrNoSuchDatabase) || err != nil && request.Spec.Name == "select" {
		err = errTooFewDatabases(r.space)
	}
	if err != nil {
		return fmt.Errorf("replaying %s from the log: %w", request.Spec.FullName, err)
	}
	return nil
}
