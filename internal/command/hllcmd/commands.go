// Package hllcmd is the commands on HyperLogLogs, which are strings.
//
// PFCOUNT never writes. A write works on a copy, so a corrupt value is left as it was.
//
// When a sketch turns dense depends on a setting, and other commands can see
// its bytes. So a write that outgrows the sparse encoding is logged as the SET
// of its result, and replay applies no limit of its own. Logging every result
// was rejected: it would cost kilobytes for each element.
package hllcmd

import (
	cmd "redoubt/internal/command"
)

const writes = cmd.Write | cmd.DenyOOM

// Commands is the family.
var Commands = cmd.InCategory(cmd.OnHyperLogLogs, []cmd.Spec{
	{Name: "pfadd", Arity: -2, Flags: writes | cmd.Fast, Keys: cmd.FirstKey(cmd.RW | cmd.Insert), Run: add,
		Syntax: "key [element [element ...]]", Summary: "Add elements to a HyperLogLog."},
	{Name: "pfcount", Arity: -2, Flags: cmd.ReadOnly | cmd.MayReplicate, Run: count,
		Keys:   cmd.Keys(cmd.KeyRange(1, -1, 1, cmd.RW|cmd.Access)), // as Redis declares them
		Syntax: "key [key ...]", Summary: "Estimate how many distinct elements were added to any of the keys."},
	{Name: "pfmerge", Arity: -2, Flags: writes, Run: merge,
		Keys:   cmd.Keys(cmd.Key(1, cmd.RW|cmd.Access|cmd.Insert), cmd.KeyRange(2, -1, 1, cmd.RO|cmd.Access)),
		Syntax: "destination [source [source ...]]", Summary: "Add the elements of some HyperLogLogs to another."},
	{Name: "pfdebug", Arity: 3, Flags: writes | cmd.Admin, Keys: cmd.Keys(cmd.Key(2, cmd.RW|cmd.Access)), Run: debug,
		Syntax: "<GETREG | DECODE | ENCODING | TODENSE> key", Summary: "Show a HyperLogLog's registers or encoding, or make it dense."},
	{Name: "pfselftest", Arity: 1, Flags: cmd.Admin, Run: selfTest,
		Summary: "Check that both encodings agree, and estimate within their bounds."},
})
