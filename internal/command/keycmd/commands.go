// Package keycmd is the commands on keys of any type, on their expiry, and on
// whole databases.
package keycmd

import (
	cmd "redoubt/internal/command"
)

const (
	reads  = cmd.ReadOnly | cmd.Fast
	writes = cmd.Write | cmd.Fast

	summedOverShards = "request_policy:multi_shard response_policy:agg_sum"
	onAllShards      = "request_policy:all_shards response_policy:all_succeeded"
	expireOptions    = " [NX | XX | GT | LT]"
)

var (
	readsKey    = cmd.FirstKey(cmd.RO | cmd.Access)
	updatesKey  = cmd.FirstKey(cmd.RW | cmd.Update)
	checksKeys  = cmd.Keys(cmd.KeyRange(1, -1, 1, cmd.RO))
	deletesKeys = cmd.Keys(cmd.KeyRange(1, -1, 1, cmd.RM|cmd.Delete))
	movedKey    = cmd.Key(1, cmd.RW|cmd.Access|cmd.Delete)
)

// Commands is the commands on keys.
var Commands = cmd.InCategory(cmd.OnKeyspace, []cmd.Spec{
	{Name: "del", Arity: -2, Flags: cmd.Write, Keys: deletesKeys, Tips: summedOverShards, Run: del,
		Syntax: "key [key ...]", Summary: "Delete keys, in constant time for each."},
	{Name: "unlink", Arity: -2, Flags: writes, Keys: deletesKeys, Tips: summedOverShards, Run: del,
		Syntax: "key [key ...]", Summary: "The same as DEL."},
	{Name: "exists", Arity: -2, Flags: reads, Keys: checksKeys, Tips: summedOverShards, Run: peek.countExisting,
		Syntax: "key [key ...]", Summary: "Count which of some keys exist."},
	{Name: "touch", Arity: -2, Flags: reads, Keys: checksKeys, Tips: summedOverShards, Run: use.countExisting,
		Syntax: "key [key ...]", Summary: "Use some keys, and count those that exist."},
	{Name: "type", Arity: 2, Flags: reads, Keys: cmd.FirstKey(cmd.RO), Run: typeOf,
		Syntax: "key", Summary: "Name the type of a key's value."},
	{Name: "rename", Arity: 3, Flags: cmd.Write, Keys: cmd.Keys(movedKey, cmd.Key(2, cmd.OW|cmd.Update)), Run: rename,
		Syntax: "key newkey", Summary: "Rename a key, replacing any other of that name."},
	{Name: "renamenx", Arity: 3, Flags: writes, Keys: cmd.Keys(movedKey, cmd.Key(2, cmd.OW|cmd.Insert)), Run: renameIfAbsent,
		Syntax: "key newkey", Summary: "Rename a key if the new name is free."},
	{Name: "move", Arity: 3, Flags: writes, Keys: cmd.FirstKey(cmd.RW | cmd.Access | cmd.Update), Run: move,
		Syntax: "key db", Summary: "Move a key to another database, if it is missing there."},
	{Name: "copy", Arity: -3, Flags: cmd.Write | cmd.DenyOOM, Run: copyKey,
		Keys:   cmd.Keys(cmd.Key(1, cmd.RO|cmd.Access), cmd.Key(2, cmd.OW|cmd.Update)),
		Syntax: "source destination [DB db] [REPLACE]", Summary: "Copy a value and its time of expiry to another key."},

	{Name: "expire", Arity: -3, Flags: writes, Keys: updatesKey, Run: expire(cmd.EX),
		Syntax: "key seconds" + expireOptions, Summary: "Delete a key after some seconds."},
	{Name: "pexpire", Arity: -3, Flags: writes, Keys: updatesKey, Run: expire(cmd.PX),
		Syntax: "key milliseconds" + expireOptions, Summary: "Delete a key after some milliseconds."},
	{Name: "expireat", Arity: -3, Flags: writes, Keys: updatesKey, Run: expire(cmd.EXAT),
		Syntax: "key unix-seconds" + expireOptions, Summary: "Delete a key at a time in seconds."},
	{Name: "pexpireat", Arity: -3, Flags: writes, Keys: updatesKey, Run: expire(cmd.PXAT),
		Syntax: "key unix-milliseconds" + expireOptions, Summary: "Delete a key at a time in milliseconds."},
	{Name: "persist", Arity: 2, Flags: writes, Keys: updatesKey, Run: persist,
		Syntax: "key", Summary: "Let a key live for ever."},
	{Name: "ttl", Arity: 2, Flags: reads, Keys: readsKey, Tips: "nondeterministic_output", Run: expiryIn(cmd.EX),
		Syntax: "key", Summary: "Return the seconds that a key has left."},
	{Name: "pttl", Arity: 2, Flags: reads, Keys: readsKey, Tips: "nondeterministic_output", Run: expiryIn(cmd.PX),
		Syntax: "key", Summary: "Return the milliseconds that a key has left."},
	{Name: "expiretime", Arity: 2, Flags: reads, Keys: readsKey, Run: expiryIn(cmd.EXAT),
		Syntax: "key", Summary: "Return when a key expires, in Unix seconds."},
	{Name: "pexpiretime", Arity: 2, Flags: reads, Keys: readsKey, Run: expiryIn(cmd.PXAT),
		Syntax: "key", Summary: "Return when a key expires, in Unix milliseconds."},

	{Name: "keys", Arity: 2, Flags: cmd.ReadOnly | cmd.AllKeys, Categories: cmd.Dangerous, Run: keys,
		Tips:   "request_policy:all_shards nondeterministic_output_order",
		Syntax: "pattern", Summary: "List all keys that match, while everyone else waits."},
	{Name: "scan", Arity: -2, Flags: cmd.ReadOnly | cmd.AllKeys, Run: scan,
		Tips:   "nondeterministic_output request_policy:special response_policy:special",
		Syntax: "cursor [MATCH pattern] [COUNT count] [TYPE type]", Summary: "List keys, a few at a time."},
	{Name: "randomkey", Arity: 1, Flags: cmd.ReadOnly | cmd.AllKeys, Run: randomKey,
		Tips:    "request_policy:all_shards response_policy:special nondeterministic_output",
		Summary: "Return any key."},
})

// DatabaseCommands is the commands on whole databases.
var DatabaseCommands = []cmd.Spec{
	{Name: "select", Arity: 2, Flags: cmd.Loading | cmd.Stale | cmd.Fast, Categories: cmd.OnConnection, Run: selectDB,
		Syntax: "index", Summary: "Choose this connection's database."},
	{Name: "dbsize", Arity: 1, Flags: reads | cmd.AllKeys, Categories: cmd.OnKeyspace, Run: size,
		Tips:    "request_policy:all_shards response_policy:agg_sum",
		Summary: "Count the keys of the database."},
	{Name: "flushdb", Arity: -1, Flags: cmd.Write | cmd.AllKeys, Categories: cmd.OnKeyspace | cmd.Dangerous, Tips: onAllShards, Run: flushDB,
		Syntax: "[ASYNC | SYNC]", Summary: "Delete every key of the database; memory is freed in the background."},
	{Name: "flushall", Arity: -1, Flags: cmd.Write | cmd.AllKeys, Categories: cmd.OnKeyspace | cmd.Dangerous, Tips: onAllShards, Run: flushAll,
		Syntax: "[ASYNC | SYNC]", Summary: "Delete every key of every database; memory is freed in the background."},
	{Name: "swapdb", Arity: 3, Flags: writes | cmd.AllKeys, Categories: cmd.OnKeyspace | cmd.Dangerous, Run: swapDB,
		Syntax: "index1 index2", Summary: "Exchange the contents of two databases."},
}
