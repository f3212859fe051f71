// Package bloomcmd is the commands on Bloom filters, with RedisBloom's replies.
//
// Every command is logged as it was sent. So the defaults here are part of the
// log's format, and are not settings as they are in RedisBloom: replay under
// other defaults would build other filters, which might refuse a logged item.
package bloomcmd

import (
	cmd "redoubt/internal/command"
)

const (
	reads  = cmd.ReadOnly | cmd.Fast
	writes = cmd.Write | cmd.DenyOOM
)

var (
	readsKey   = cmd.FirstKey(cmd.RO | cmd.Access)
	updatesKey = cmd.FirstKey(cmd.RW | cmd.Access | cmd.Update)
)

// Commands is the family.
var Commands = cmd.InCategory(cmd.OnBloomFilters, []cmd.Spec{
	{Name: "bf.reserve", Arity: -4, Flags: writes | cmd.Fast, Keys: cmd.FirstKey(cmd.RW | cmd.Insert), Run: reserve,
		Syntax: "key error-rate capacity [EXPANSION expansion] [NONSCALING]", Summary: "Create an empty Bloom filter."},
	{Name: "bf.add", Arity: 3, Flags: writes, Keys: updatesKey, Run: add,
		Syntax: "key item", Summary: "Add an item to a Bloom filter, and say whether it is new."},
	{Name: "bf.madd", Arity: -3, Flags: writes, Keys: updatesKey, Run: multiAdd,
		Syntax: "key item [item ...]", Summary: "Add several items to a Bloom filter."},
	{Name: "bf.insert", Arity: -4, Flags: writes, Keys: updatesKey, Run: insert,
		Syntax:  "key [CAPACITY capacity] [ERROR error-rate] [EXPANSION expansion] [NOCREATE] [NONSCALING] ITEMS item [item ...]",
		Summary: "Add items to a Bloom filter, saying how to create it if it is missing."},

	{Name: "bf.exists", Arity: 3, Flags: reads, Keys: readsKey, Run: exists,
		Syntax: "key item", Summary: "Say whether an item may have been added to a Bloom filter."},
	{Name: "bf.mexists", Arity: -3, Flags: reads, Keys: readsKey, Run: multiExists,
		Syntax: "key item [item ...]", Summary: "Say of several items whether they may have been added."},
	{Name: "bf.card", Arity: 2, Flags: reads, Keys: readsKey, Run: cardinality,
		Syntax: "key", Summary: "Count the items that a Bloom filter took as new."},
	{Name: "bf.info", Arity: -2, Flags: reads, Keys: readsKey, Run: info,
		Syntax: "key [CAPACITY | SIZE | FILTERS | ITEMS | EXPANSION]", Summary: "Describe a Bloom filter."},

	{Name: "bf.scandump", Arity: 3, Flags: cmd.ReadOnly, Keys: readsKey, Run: scanDump,
		Syntax: "key iterator", Summary: "Return a Bloom filter a chunk at a time."},
	{Name: "bf.loadchunk", Arity: 4, Flags: writes, Keys: cmd.FirstKey(cmd.RW | cmd.Update), Run: loadChunk,
		Syntax: "key iterator data", Summary: "Restore a chunk that BF.SCANDUMP returned."},
})
