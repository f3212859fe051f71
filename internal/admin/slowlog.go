package admin

import (
	"math"

	cmd "redoubt/internal/command"
)

const fromEachNode = "request_policy:all_nodes "

func (a *Admin) slowLogCommand() cmd.Spec {
	return cmd.Spec{Name: "slowlog", Arity: -2, Summary: "Inspect the latest slow commands.", Subcommands: []cmd.Spec{
		{Name: "get", Arity: -2, Flags: cmd.Admin | anyTime, Tips: fromEachNode + "nondeterministic_output", Run: a.slowLogGet,
			Syntax: "[count]", Summary: "Return the latest ten, or so many, or with -1 all."},
		{Name: "len", Arity: 2, Flags: cmd.Admin | anyTime, Tips: fromEachNode + "response_policy:agg_sum nondeterministic_output", Run: a.slowLogLen,
			Summary: "Count them."},
		{Name: "reset", Arity: 2, Flags: cmd.Admin | anyTime, Tips: onAllNodes, Run: a.slowLogReset,
			Summary: "Forget them."},
	}}
}

func (a *Admin) slowLogGet(c *cmd.Context) (err error) {
	count := int64(10)
	if len(c.Args) > 3 {
		return c.ErrSubcommandSyntax()
	}
	if len(c.Args) == 3 {
		if count, err = cmd.IntAtLeast(c.Args[2], -1, cmd.Error("ERR count should be greater than or equal to -1")); err != nil {
			return err
		}
	}
	if count < 0 {
		count = math.MaxInt
	}
	entries := a.Engine.SlowLog.Latest(int(count))
	c.Reply.Array(len(entries))
	for _, entry := range entries {
		c.Reply.Array(6)
		c.Reply.Int64(entry.ID)
		c.Reply.Int64(entry.At.Unix())
		c.Reply.Int64(entry.Took.Microseconds())
		c.Reply.Array(len(entry.Args))
		c.Reply.BulkStrings(entry.Args...)
		c.Reply.BulkStrings(entry.Client, entry.Name)
	}
	return nil
}

func (a *Admin) slowLogLen(c *cmd.Context) error {
	c.Reply.Int(a.Engine.SlowLog.Len())
	return nil
}

func (a *Admin) slowLogReset(c *cmd.Context) error {
	a.Engine.SlowLog.Reset()
	c.Reply.OK()
	return nil
}
