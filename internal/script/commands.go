package script

import cmd "redoubt/internal/command"

const (
	// managing needs every lock even to kill, so it sees a script only once that is busy.
	managing = cmd.NoScript | cmd.AllKeys
	running  = managing | cmd.RunsScript | cmd.Stale | cmd.SkipMonitor | cmd.NoMandatoryKeys

	toEveryNode  = "request_policy:all_nodes response_policy:all_succeeded"
	toEveryShard = "request_policy:all_shards response_policy:all_succeeded"
	toAnyShard   = "request_policy:all_shards response_policy:one_succeeded"
)

// Family returns the commands. It may be called more than once.
func (r *Runtime) Family() cmd.Family {
	byText := entry{busy: errScriptBusy, prepare: r.prepareText, flagsOf: r.flagsOfText}
	bySHA := entry{busy: errScriptBusy, prepare: r.prepareSHA, flagsOf: r.flagsOfSHA}
	byName := entry{busy: errFunctionBusy, prepare: r.prepareFunction, flagsOf: r.flagsOfFunction}
	return cmd.Family{Group: "scripting", Commands: []cmd.Spec{
		r.runner("eval", "script", byText, "Run a Lua script as one command."),
		r.runner("eval_ro", "script", byText.withoutWrites(), "Run a Lua script that may not write."),
		r.runner("evalsha", "sha1", bySHA, "Run a cached script."),
		r.runner("evalsha_ro", "sha1", bySHA.withoutWrites(), "Run a cached script that may not write."),
		r.runner("fcall", "function", byName, "Run a function of a library."),
		r.runner("fcall_ro", "function", byName.withoutWrites(), "Run a function that is declared not to write."),
		{Name: "script", Arity: -2, Summary: "Manage cached scripts.", Subcommands: cmd.InCategory(cmd.OnScripts, r.scriptCommands())},
		{Name: "function", Arity: -2, Summary: "Manage functions.", Subcommands: cmd.InCategory(cmd.OnScripts, r.functionCommands())},
	}}
}

// entry is a way to name a program and to run it.
type entry struct {
	busy     error
	readOnly bool

	// prepare checks the request, and gives the run its program, interpreter and keys.
	prepare func(*run) error

	// flagsOf returns no flags for a program that does not exist. It needs no lock.
	flagsOf func(name []byte) flags
}

func (e entry) withoutWrites() entry {
	e.readOnly = true
	return e
}

func (r *Runtime) runner(name, subject string, e entry, summary string) cmd.Spec {
	usual, use := running|cmd.MayReplicate, cmd.RW|cmd.Access|cmd.Update
	if e.readOnly {
		usual, use = running|cmd.ReadOnly, cmd.RO|cmd.Access
	}
	return cmd.Spec{
		Name: name, Arity: -3, Flags: usual, Categories: cmd.OnScripts, Keys: cmd.Keys(cmd.CountedKeys(2, use)),
		Syntax: subject + " numkeys [key [key ...]] [arg [arg ...]]", Summary: summary,
		FlagsFor: func(args [][]byte) cmd.Flags { return e.flagsOf(args[1]).applyTo(usual) },
		Run:      func(c *cmd.Context) error { return r.serve(c, &e) },
	}
}

func (r *Runtime) scriptCommands() []cmd.Spec {
	return []cmd.Spec{
		{Name: "debug", Arity: 3, Flags: cmd.NoScript, Run: refuseDebugger,
			Syntax: "NO", Summary: "Do nothing, as there is no debugger."},
		{Name: "exists", Arity: -3, Flags: managing, Run: r.scriptsExist, Tips: "request_policy:all_shards response_policy:agg_logical_and",
			Syntax: "sha1 [sha1 ...]", Summary: "Tell which scripts are cached."},
		{Name: "flush", Arity: -2, Flags: managing, Run: r.flushScripts, Tips: toEveryNode,
			Syntax: "[ASYNC | SYNC]", Summary: "Empty the cache of scripts."},
		{Name: "kill", Arity: 2, Flags: managing | cmd.AllowBusy, Run: r.killer(errScriptBusy), Tips: toAnyShard,
			Summary: "Stop the running script, unless it has written."},
		{Name: "load", Arity: 3, Flags: managing | cmd.Stale, Run: r.loadScript, Tips: toEveryNode,
			Syntax: "script", Summary: "Cache a script, and return its SHA-1."},
	}
}

func (r *Runtime) functionCommands() []cmd.Spec {
	return []cmd.Spec{
		{Name: "delete", Arity: 3, Flags: managing | cmd.Write, Run: r.deleteLibrary, Tips: toEveryShard,
			Syntax: "library", Summary: "Delete a library."},
		{Name: "dump", Arity: 2, Flags: managing, Run: r.dumpLibraries,
			Summary: "Return every library, in a form for FUNCTION RESTORE."},
		{Name: "flush", Arity: -2, Flags: managing | cmd.Write, Run: r.flushLibraries, Tips: toEveryShard,
			Syntax: "[ASYNC | SYNC]", Summary: "Delete every library."},
		{Name: "kill", Arity: 2, Flags: managing | cmd.AllowBusy, Run: r.killer(errFunctionBusy), Tips: toAnyShard,
			Summary: "Stop the running function, unless it has written."},
		{Name: "list", Arity: -2, Flags: managing, Run: r.listLibraries, Tips: "nondeterministic_output_order",
			Syntax: "[LIBRARYNAME pattern] [WITHCODE]", Summary: "Describe the libraries and their functions."},
		{Name: "load", Arity: -3, Flags: managing | cmd.Write | cmd.DenyOOM, Run: r.loadLibrary, Tips: toEveryShard,
			Syntax: "[REPLACE] code", Summary: "Add a library, and return its name."},
		{Name: "restore", Arity: -3, Flags: managing | cmd.Write | cmd.DenyOOM, Run: r.restoreLibraries, Tips: toEveryShard,
			Syntax: "payload [FLUSH | APPEND | REPLACE]", Summary: "Add the libraries that FUNCTION DUMP returned."},
		{Name: "stats", Arity: 2, Flags: managing | cmd.AllowBusy, Run: r.functionStats,
			Tips:    "nondeterministic_output request_policy:all_shards response_policy:special",
			Summary: "Describe the running function, and count the libraries."},
	}
}

// isFlushMode accepts both modes, since Go's collector does the freeing either way.
func isFlushMode(options [][]byte) bool {
	return len(options) == 0 || len(options) == 1 && (cmd.Is(options[0], "sync") || cmd.Is(options[0], "async"))
}
