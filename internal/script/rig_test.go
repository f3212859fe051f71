package script

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	cmd "redoubt/internal/command"
	"redoubt/internal/keyspace"
)

// rig is a Runtime and its Host. The host's commands reply with their argument, as it is.
type rig struct {
	*Runtime
	t            *testing.T
	context      *cmd.Context
	table        *cmd.Table
	restrictions Restrictions
	callTime     time.Duration
	onTick       func() error
}

func newRig(t *testing.T) *rig {
	r := &rig{Runtime: New(), t: t, context: cmd.NewContext(keyspace.New(1, 1)), restrictions: Restrictions{MaxBytes: 16 << 20}}
	r.context.Caller, r.onTick = r, func() error { return nil }
	r.table = cmd.NewTable(r.Family(), cmd.Family{Commands: []cmd.Spec{
		{Name: "read", Arity: 2, Flags: cmd.ReadOnly},
		{Name: "write", Arity: 2, Flags: cmd.Write | cmd.DenyOOM},
		{Name: "status", Arity: 2, Flags: cmd.Stale},
	}})
	return r
}

func (r *rig) Await(func() (string, error))         { r.t.Error("a script command waits") }
func (r *rig) RunScript(_ error, body func())       { body() }
func (r *rig) Tick() error                          { return r.onTick() }
func (r *rig) Resolve(args [][]byte) *cmd.Spec      { return r.table.Resolve(args) }
func (*rig) Locate(*cmd.Spec, [][]byte, bool) error { return nil }

func (r *rig) Permit(*cmd.Spec, [][]byte, bool) error { return nil }
func (r *rig) Reject(*cmd.Spec, error)                {}
func (r *rig) Fail()                                  {}
func (r *rig) Restrictions() Restrictions             { return r.restrictions }
func (r *rig) Log(slog.Level, string)                 {}
func (r *rig) Call(_ *cmd.Spec, args [][]byte, _ bool) ([]byte, time.Duration) {
	return args[1], r.callTime
}

func request(words ...string) (args [][]byte) {
	for _, word := range words {
		args = append(args, []byte(word))
	}
	return args
}

func (r *rig) send(args [][]byte) {
	r.context.Reply.Rewind(0)
	_ = r.context.Run(r.table.Resolve(args), args) // the reply has it
}

// do returns the reply with a space for each line break.
func (r *rig) do(words ...string) string {
	r.send(request(words...))
	return strings.TrimSpace(strings.ReplaceAll(string(r.context.Reply.Bytes), "\r\n", " "))
}

// expect checks the start of the reply.
func (r *rig) expect(want string, words ...string) {
	r.t.Helper()
	if got := r.do(words...); !strings.HasPrefix(got, want) {
		r.t.Errorf("%.200q\n got %.200s\nwant %s", words, got, want)
	}
}

func libraryOf(name, setup, body string) string {
	return "#!lua name=" + name + "\n" + setup + " redis.register_function('" + name + "', function(KEYS, ARGV) " + body + " end)"
}
