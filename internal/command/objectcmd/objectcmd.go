// Package objectcmd is the commands that describe how a key is held. None counts
// as a use of the key.
//
// They say what is true here, in Redis's words. Giving Redis's own answers would
// mean keeping its thresholds and its history of each value for no other purpose.
package objectcmd

import (
	cmd "redoubt/internal/command"
	"redoubt/internal/keyspace"
	"redoubt/internal/types"
	"redoubt/internal/types/set"
)

const (
	switchingNote = " Please note that when switching between policies at runtime LRU and LFU data will take some time to adjust."

	errNoIdleTime  cmd.Error = "ERR An LFU maxmemory policy is selected, idle time not tracked." + switchingNote
	errNoFrequency cmd.Error = "ERR An LFU maxmemory policy is not selected, access frequency not tracked." + switchingNote
)

var inspectedKey = cmd.Keys(cmd.Key(2, cmd.RO))

// Object returns OBJECT, for a server that says whether its policy is one of LFU.
func Object(countsUses func() bool) cmd.Spec {
	idleTime := func(c *cmd.Context, _ *keyspace.Value, usage keyspace.Usage) error {
		if countsUses() {
			return errNoIdleTime
		}
		c.Reply.Int64(usage.IdleMs / 1000)
		return nil
	}
	frequency := func(c *cmd.Context, _ *keyspace.Value, usage keyspace.Usage) error {
		if !countsUses() {
			return errNoFrequency
		}
		c.Reply.Int(usage.Frequency)
		return nil
	}
	return cmd.Spec{Name: "object", Arity: -2, Summary: "Describe how a key is held.", Subcommands: []cmd.Spec{
		subcommand("encoding", encoding, "Name the form of a value."),
		subcommand("freq", frequency, "Return about the logarithm of how often a key is used, under an LFU policy."),
		subcommand("idletime", idleTime, "Return the seconds since a key was used, under any other policy."),
		subcommand("refcount", referenceCount, "Return 1, since every key has its own value."),
	}}
}

func subcommand(name string, describe func(*cmd.Context, *keyspace.Value, keyspace.Usage) error, summary string) cmd.Spec {
	run := func(c *cmd.Context) error {
		value, usage := c.Keys.Inspect(c.Args[2])
		if !value.Exists() {
			c.Counts.Misses++
			c.Reply.Null()
			return nil
		}
		c.Counts.Hits++
		return describe(c, &value, usage)
	}
	return cmd.Spec{Name: name, Arity: 3, Flags: cmd.ReadOnly, Categories: cmd.OnKeyspace, Keys: inspectedKey,
		Tips: "nondeterministic_output", Run: run, Syntax: "key", Summary: summary}
}

func referenceCount(c *cmd.Context, _ *keyspace.Value, _ keyspace.Usage) error {
	c.Reply.Int(1)
	return nil
}

func encoding(c *cmd.Context, value *keyspace.Value, usage keyspace.Usage) error {
	c.Reply.BulkString(encodingOf(value, usage.Inline))
	return nil
}

func encodingOf(value *keyspace.Value, inline bool) string {
	if large, ok := value.Large.(interface{ Encoding() string }); ok {
		return large.Encoding()
	}
	switch kind := value.Kind; {
	case value.IsInteger:
		return "int"
	case kind == types.String && inline:
		return "embstr"
	case kind == types.String || kind == types.Bloom:
		return "raw"
	case kind == types.Stream:
		return "stream"
	case kind == types.List && value.Large != nil:
		return "quicklist"
	case kind == types.Set:
		var packed set.Set
		packed.Reset(value.Bytes)
		return packed.Encoding()
	}
	return "listpack"
}

// MemoryUsage is the subcommand of MEMORY that is about one key.
var MemoryUsage = cmd.Spec{Name: "usage", Arity: -3, Flags: cmd.ReadOnly, Keys: inspectedKey, Run: memoryUsage,
	Syntax: "key [SAMPLES count]", Summary: "Return the bytes that a key and its value hold. No sampling is needed."}

func memoryUsage(c *cmd.Context) error {
	for options := c.Args[3:]; len(options) > 0; options = options[2:] {
		if len(options) < 2 || !cmd.Is(options[0], "samples") {
			return cmd.ErrSyntax
		}
		if samples, err := cmd.Int(options[1]); err != nil {
			return err
		} else if samples < 0 {
			return cmd.ErrSyntax
		}
	}
	if value, usage := c.Keys.Inspect(c.Args[2]); value.Exists() {
		c.Reply.Int64(usage.Bytes)
	} else {
		c.Reply.Null()
	}
	return nil
}
