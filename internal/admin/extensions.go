package admin

import cmd "redoubt/internal/command"

// The server can hold neither modules nor functions. But tools ask which modules
// there are, and test fixtures clear functions along with keys.

var moduleCommand = cmd.Spec{Name: "module", Arity: -2, Summary: "Inspect modules, which Redoubt cannot load.", Subcommands: []cmd.Spec{
	{Name: "list", Arity: 2, Flags: operator, Tips: inAnyOrder, Run: listModules,
		Summary: "Return an empty list."},
}}

var functionCommand = cmd.Spec{Name: "function", Arity: -2, Summary: "Manage functions, which Redoubt cannot load yet.", Subcommands: []cmd.Spec{
	{Name: "flush", Arity: -2, Flags: cmd.Write | cmd.NoScript, Categories: cmd.OnScripts, Run: flushFunctions,
		Tips:   "request_policy:all_shards response_policy:all_succeeded",
		Syntax: "[ASYNC | SYNC]", Summary: "Succeed, as there are no functions to delete."},
}}

func listModules(c *cmd.Context) error {
	c.Reply.Array(0)
	return nil
}

func flushFunctions(c *cmd.Context) error {
	switch {
	case len(c.Args) > 3:
		return c.ErrSubcommandSyntax()
	case len(c.Args) == 3 && !cmd.Is(c.Args[2], "sync") && !cmd.Is(c.Args[2], "async"):
		return cmd.Error("ERR FUNCTION FLUSH only supports SYNC|ASYNC option")
	}
	c.Reply.OK()
	return nil
}
