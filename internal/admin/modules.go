package admin

import cmd "redoubt/internal/command"

// The server cannot load modules, but tools ask which there are.
var moduleCommand = cmd.Spec{Name: "module", Arity: -2, Summary: "Inspect modules, which Redoubt cannot load.", Subcommands: []cmd.Spec{
	{Name: "list", Arity: 2, Flags: operator, Tips: inAnyOrder, Run: listModules,
		Summary: "Return an empty list."},
}}

func listModules(c *cmd.Context) error {
	c.Reply.Array(0)
	return nil
}
