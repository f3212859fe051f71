// Package stringcmd is the commands on strings.
package stringcmd

import (
	cmd "redoubt/internal/command"
)

const (
	reads  = cmd.ReadOnly | cmd.Fast
	writes = cmd.Write | cmd.DenyOOM

	comparisonSyntax = "IFEQ value | IFNE value | IFDEQ digest | IFDNE digest"
)

var (
	readsKey    = cmd.FirstKey(cmd.RO | cmd.Access)
	updatesKey  = cmd.FirstKey(cmd.RW | cmd.Access | cmd.Update)
	replacesKey = cmd.FirstKey(cmd.OW | cmd.Update)
)

// Commands is the family.
var Commands = cmd.InCategory(cmd.OnStrings, []cmd.Spec{
	{Name: "get", Arity: 2, Flags: reads, Keys: readsKey, Run: get,
		Syntax: "key", Summary: "Return a string."},
	{Name: "getdel", Arity: 2, Flags: cmd.Write | cmd.Fast, Keys: cmd.FirstKey(cmd.RW | cmd.Access | cmd.Delete), Run: getDel,
		Syntax: "key", Summary: "Return a string and delete it."},
	{Name: "getex", Arity: -2, Flags: cmd.Write | cmd.Fast, Keys: updatesKey, Run: getEx,
		Syntax:  "key [EX seconds | PX milliseconds | EXAT unix-seconds | PXAT unix-milliseconds | PERSIST]",
		Summary: "Return a string and change when it expires."},
	{Name: "mget", Arity: -2, Flags: reads, Keys: cmd.Keys(cmd.KeyRange(1, -1, 1, cmd.RO|cmd.Access)), Run: multiGet,
		Tips:   "request_policy:multi_shard",
		Syntax: "key [key ...]", Summary: "Return several strings."},
	{Name: "strlen", Arity: 2, Flags: reads, Keys: cmd.FirstKey(cmd.RO), Run: length,
		Syntax: "key", Summary: "Return the length of a string in bytes."},
	{Name: "digest", Arity: 2, Flags: reads, Keys: readsKey, Run: digest,
		Syntax: "key", Summary: "Return the XXH3 hash of a string, for IFDEQ and IFDNE."},
	{Name: "delex", Arity: -2, Flags: cmd.Write | cmd.Fast, Run: deleteIf,
		Keys:   cmd.Keys(cmd.KeySpec{Index: 1, Step: 1, Use: cmd.RW | cmd.Delete | cmd.VariableUse, UseIn: deleteIfKeyUse}),
		Syntax: "key [" + comparisonSyntax + "]", Summary: "Delete a key if its string passes a comparison, as to release a lock."},

	{Name: "set", Arity: -3, Flags: writes, Run: set,
		Keys:    cmd.Keys(cmd.KeySpec{Index: 1, Step: 1, Use: cmd.RW | cmd.Access | cmd.Update | cmd.VariableUse, UseIn: setKeyUse}),
		Syntax:  "key value [NX | XX | " + comparisonSyntax + "] [GET] [EX seconds | PX milliseconds | EXAT unix-seconds | PXAT unix-milliseconds | KEEPTTL]",
		Summary: "Store a string, whatever the key held."},
	{Name: "setnx", Arity: 3, Flags: writes | cmd.Fast, Keys: cmd.FirstKey(cmd.OW | cmd.Insert), Run: multiSetIfAbsent,
		Syntax: "key value", Summary: "Store a string if the key is missing."},
	{Name: "setex", Arity: 4, Flags: writes, Keys: replacesKey, Run: setExpiring(cmd.EX),
		Syntax: "key seconds value", Summary: "Store a string for some seconds."},
	{Name: "psetex", Arity: 4, Flags: writes, Keys: replacesKey, Run: setExpiring(cmd.PX),
		Syntax: "key milliseconds value", Summary: "Store a string for some milliseconds."},
	{Name: "getset", Arity: 3, Flags: writes | cmd.Fast, Keys: updatesKey, Run: getSet,
		Syntax: "key value", Summary: "Store a string and return the one before."},
	{Name: "mset", Arity: -3, Flags: writes, Keys: cmd.Keys(cmd.KeyRange(1, -1, 2, cmd.OW|cmd.Update)), Run: multiSet,
		Tips:   "request_policy:multi_shard response_policy:all_succeeded",
		Syntax: "key value [key value ...]", Summary: "Store several strings at once."},
	{Name: "msetnx", Arity: -3, Flags: writes, Keys: cmd.Keys(cmd.KeyRange(1, -1, 2, cmd.OW|cmd.Insert)), Run: multiSetIfAbsent,
		Syntax: "key value [key value ...]", Summary: "Store several strings if all the keys are missing."},

	{Name: "incr", Arity: 2, Flags: writes | cmd.Fast, Keys: updatesKey, Run: increment,
		Syntax: "key", Summary: "Add one to an integer."},
	{Name: "decr", Arity: 2, Flags: writes | cmd.Fast, Keys: updatesKey, Run: decrement,
		Syntax: "key", Summary: "Subtract one from an integer."},
	{Name: "incrby", Arity: 3, Flags: writes | cmd.Fast, Keys: updatesKey, Run: incrementBy,
		Syntax: "key increment", Summary: "Add to an integer."},
	{Name: "decrby", Arity: 3, Flags: writes | cmd.Fast, Keys: updatesKey, Run: decrementBy,
		Syntax: "key decrement", Summary: "Subtract from an integer."},
	{Name: "incrbyfloat", Arity: 3, Flags: writes | cmd.Fast, Keys: updatesKey, Run: incrementByFloat,
		Syntax: "key increment", Summary: "Add to a decimal number."},

	{Name: "append", Arity: 3, Flags: writes | cmd.Fast, Keys: cmd.FirstKey(cmd.RW | cmd.Insert), Run: appendTo,
		Syntax: "key value", Summary: "Add bytes to the end of a string."},
	{Name: "setrange", Arity: 4, Flags: writes, Keys: cmd.FirstKey(cmd.RW | cmd.Update), Run: setRange,
		Syntax: "key offset value", Summary: "Overwrite a part of a string, padding it with zeros."},
	{Name: "getrange", Arity: 4, Flags: cmd.ReadOnly, Keys: readsKey, Run: getRange,
		Syntax: "key start end", Summary: "Return a part of a string."},
	{Name: "substr", Arity: 4, Flags: cmd.ReadOnly, Keys: readsKey, Run: getRange,
		Syntax: "key start end", Summary: "The old name of GETRANGE."},
	{Name: "lcs", Arity: -3, Flags: cmd.ReadOnly, Keys: cmd.Keys(cmd.KeyRange(1, 1, 1, cmd.RO|cmd.Access)), Run: lcs,
		Syntax:  "key1 key2 [LEN] [IDX] [MINMATCHLEN length] [WITHMATCHLEN]",
		Summary: "Find the longest subsequence that two strings share."},
})
