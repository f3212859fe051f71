// Package script runs Lua for clients: EVAL, FUNCTION and the redis library.
package script

import (
	"errors"

	cmd "redoubt/internal/command"
)

// Runtime is a server's scripts and functions. Its methods, like its commands,
// run under every lock of the keyspace.
type Runtime struct{}

// New returns a Runtime without scripts.
func New() *Runtime { return new(Runtime) }

// Family returns the commands. It may be called more than once.
func (r *Runtime) Family() cmd.Family {
	return cmd.Family{Group: "scripting", Commands: []cmd.Spec{
		{Name: "function", Arity: -2, Summary: "Manage functions.", Subcommands: []cmd.Spec{
			{Name: "flush", Arity: -2, Flags: cmd.Write | cmd.NoScript | cmd.AllKeys, Categories: cmd.OnScripts, Run: flushFunctions,
				Tips:   "request_policy:all_shards response_policy:all_succeeded",
				Syntax: "[ASYNC | SYNC]", Summary: "Delete every library."},
		}},
	}}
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

// Libraries returns the code of each library, which never changes.
func (r *Runtime) Libraries() [][]byte { return nil }

// AddLibrary loads a library from a snapshot, and does not keep the bytes.
func (r *Runtime) AddLibrary([]byte) error { return errors.New("function libraries are not supported") }

// DropLibraries deletes every library.
func (r *Runtime) DropLibraries() {}
