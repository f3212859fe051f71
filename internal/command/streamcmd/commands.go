// Package streamcmd is the commands on streams and their consumer groups.
//
// What a group does depends on the clock, so the log gets its outcome, in
// commands that Redis also understands: XCLAIM for deliveries, XGROUP SETID for
// progress and XACK for entries that are gone. A command of our own that
// carried the time would be shorter, but a replica that is Redis could not
// follow it. visit.go says how the times of consumers survive all the same.
package streamcmd

import (
	cmd "redoubt/internal/command"
)

const (
	grows  = cmd.Write | cmd.DenyOOM
	varies = "nondeterministic_output"

	trimSyntax    = "<MAXLEN | MINID> [= | ~] threshold [LIMIT count]"
	streamsSyntax = "STREAMS key [key ...] id [id ...]"
)

var (
	readsKey   = cmd.FirstKey(cmd.RO | cmd.Access)
	updatesKey = cmd.FirstKey(cmd.RW | cmd.Update)
	prunesKey  = cmd.FirstKey(cmd.RW | cmd.Delete)
)

func secondKey(use cmd.KeyUse) []cmd.KeySpec { return cmd.Keys(cmd.Key(2, use)) }

func keysAfterStreams(from int) []cmd.KeySpec {
	return cmd.Keys(cmd.KeySpec{Index: from, Last: -1, Step: 1, Keyword: "STREAMS", Limit: 2, Find: findStreams, Use: cmd.RO | cmd.Access})
}

// Commands is the family.
var Commands = append(cmd.InCategory(cmd.OnStreams, []cmd.Spec{
	{Name: "xadd", Arity: -5, Flags: grows | cmd.Fast, Keys: updatesKey, Tips: varies, Run: add,
		Syntax: "key [NOMKSTREAM] [" + trimSyntax + "] id field value [field value ...]", Summary: "Add an entry to a stream, and perhaps trim it."},
	{Name: "xtrim", Arity: -4, Flags: cmd.Write, Keys: prunesKey, Tips: varies, Run: trim,
		Syntax: "key " + trimSyntax, Summary: "Delete the oldest entries of a stream."},
	{Name: "xdel", Arity: -3, Flags: cmd.Write | cmd.Fast, Keys: prunesKey, Run: remove,
		Syntax: "key id [id ...]", Summary: "Delete entries by ID."},
	{Name: "xsetid", Arity: -3, Flags: grows | cmd.Fast, Keys: updatesKey, Run: setLastID,
		Syntax: "key id [ENTRIESADDED count] [MAXDELETEDID id]", Summary: "Set a stream's last ID and its counters."},

	{Name: "xlen", Arity: 2, Flags: cmd.ReadOnly | cmd.Fast, Keys: cmd.FirstKey(cmd.RO), Run: length,
		Syntax: "key", Summary: "Count the entries of a stream."},
	{Name: "xrange", Arity: -4, Flags: cmd.ReadOnly, Keys: readsKey, Run: entriesBetween(ascending),
		Syntax: "key start end [COUNT count]", Summary: "Return the entries from one ID up to another."},
	{Name: "xrevrange", Arity: -4, Flags: cmd.ReadOnly, Keys: readsKey, Run: entriesBetween(descending),
		Syntax: "key end start [COUNT count]", Summary: "Return the entries from one ID down to another."},
	{Name: "xread", Arity: -4, Flags: cmd.ReadOnly | cmd.Blocking, Keys: keysAfterStreams(1), Run: read,
		Syntax: "[COUNT count] [BLOCK milliseconds] " + streamsSyntax, Summary: "Return the entries after an ID in each of several streams, or wait for some."},

	{Name: "xreadgroup", Arity: -7, Flags: cmd.Write | cmd.Blocking, Keys: keysAfterStreams(4), Run: readAsGroup,
		Syntax:  "GROUP group consumer [COUNT count] [BLOCK milliseconds] [NOACK] " + streamsSyntax,
		Summary: "Give a consumer new entries, or its pending ones again."},
	{Name: "xack", Arity: -4, Flags: cmd.Write | cmd.Fast, Keys: updatesKey, Run: acknowledge,
		Syntax: "key group id [id ...]", Summary: "Say that pending entries have been dealt with."},
	{Name: "xpending", Arity: -3, Flags: cmd.ReadOnly, Keys: readsKey, Tips: varies, Run: pending,
		Syntax: "key group [[IDLE milliseconds] start end count [consumer]]", Summary: "Summarize or list a group's pending entries."},
	{Name: "xclaim", Arity: -6, Flags: cmd.Write | cmd.Fast, Keys: updatesKey, Tips: varies, Run: claim,
		Syntax:  "key group consumer min-idle-time id [id ...] [IDLE milliseconds] [TIME unix-milliseconds] [RETRYCOUNT count] [FORCE] [JUSTID] [LASTID id]",
		Summary: "Give pending entries to another consumer."},
	{Name: "xautoclaim", Arity: -6, Flags: cmd.Write | cmd.Fast, Keys: prunesKey, Tips: varies, Run: claimIdle,
		Syntax: "key group consumer min-idle-time start [COUNT count] [JUSTID]", Summary: "Find idle pending entries and give them to a consumer."},
}), cmd.Spec{
	Name: "xgroup", Arity: -2, Summary: "Manage consumer groups.", Subcommands: cmd.InCategory(cmd.OnStreams, []cmd.Spec{
		{Name: "create", Arity: -5, Flags: grows, Keys: secondKey(cmd.RW | cmd.Insert), Run: createGroup,
			Syntax: "key group id [MKSTREAM] [ENTRIESREAD count]", Summary: "Add a group that reads from after an ID."},
		{Name: "setid", Arity: -5, Flags: cmd.Write, Keys: secondKey(cmd.RW | cmd.Update), Run: moveGroup,
			Syntax: "key group id [ENTRIESREAD count]", Summary: "Have a group read from after another ID."},
		{Name: "destroy", Arity: 4, Flags: cmd.Write, Keys: secondKey(cmd.RW | cmd.Delete), Run: destroyGroup,
			Syntax: "key group", Summary: "Delete a group."},
		{Name: "createconsumer", Arity: 5, Flags: grows, Keys: secondKey(cmd.RW | cmd.Insert), Run: createConsumer,
			Syntax: "key group consumer", Summary: "Add a consumer to a group."},
		{Name: "delconsumer", Arity: 5, Flags: cmd.Write, Keys: secondKey(cmd.RW | cmd.Delete), Run: deleteConsumer,
			Syntax: "key group consumer", Summary: "Delete a consumer, and forget its pending entries."},
	}),
}, cmd.Spec{
	Name: "xinfo", Arity: -2, Summary: "Describe streams.", Subcommands: cmd.InCategory(cmd.OnStreams, []cmd.Spec{
		{Name: "stream", Arity: -3, Flags: cmd.ReadOnly, Keys: secondKey(cmd.RO | cmd.Access), Run: describeStream,
			Syntax: "key [FULL [COUNT count]]", Summary: "Describe a stream."},
		{Name: "groups", Arity: 3, Flags: cmd.ReadOnly, Keys: secondKey(cmd.RO | cmd.Access), Run: describeGroups,
			Syntax: "key", Summary: "Describe a stream's groups."},
		{Name: "consumers", Arity: 4, Flags: cmd.ReadOnly, Keys: secondKey(cmd.RO | cmd.Access), Tips: varies, Run: describeConsumers,
			Syntax: "key group", Summary: "Describe a group's consumers."},
	}),
})
