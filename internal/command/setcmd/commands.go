// Package setcmd is the commands on sets.
package setcmd

import (
	cmd "redoubt/internal/command"
	"redoubt/internal/types/set"
)

const (
	reads   = cmd.ReadOnly | cmd.Fast
	removes = cmd.Write | cmd.Fast
	grows   = cmd.Write | cmd.DenyOOM

	anyOrder  = "nondeterministic_output_order"
	anyOutput = "nondeterministic_output"
)

var (
	inspectsKey  = cmd.FirstKey(cmd.RO)
	readsKey     = cmd.FirstKey(cmd.RO | cmd.Access)
	readsKeys    = cmd.Keys(cmd.KeyRange(1, -1, 1, cmd.RO|cmd.Access))
	takesFromKey = cmd.Key(1, cmd.RW|cmd.Access|cmd.Delete)
	sourceKeys   = cmd.KeyRange(2, -1, 1, cmd.RO|cmd.Access)
	storesResult = cmd.Keys(cmd.Key(1, cmd.OW|cmd.Update), sourceKeys)
)

// Commands is the family.
var Commands = cmd.InCategory(cmd.OnSets, []cmd.Spec{
	{Name: "sadd", Arity: -3, Flags: grows | cmd.Fast, Keys: cmd.FirstKey(cmd.RW | cmd.Insert), Run: add,
		Syntax: "key member [member ...]", Summary: "Add members and count the new ones."},
	{Name: "srem", Arity: -3, Flags: removes, Keys: cmd.FirstKey(cmd.RW | cmd.Delete), Run: remove,
		Syntax: "key member [member ...]", Summary: "Remove members, and the key with the last one."},
	{Name: "smove", Arity: 4, Flags: removes, Keys: cmd.Keys(takesFromKey, cmd.Key(2, cmd.RW|cmd.Insert)), Run: move,
		Syntax: "source destination member", Summary: "Move a member from one set to another."},
	{Name: "spop", Arity: -2, Flags: removes, Keys: cmd.Keys(takesFromKey), Tips: anyOutput, Run: pop,
		Syntax: "key [count]", Summary: "Remove random members and return them."},

	{Name: "scard", Arity: 2, Flags: reads, Keys: inspectsKey, Run: reading(cardinality),
		Syntax: "key", Summary: "Count the members of a set."},
	{Name: "sismember", Arity: 3, Flags: reads, Keys: inspectsKey, Run: reading(isMember),
		Syntax: "key member", Summary: "Say whether a set has a member."},
	{Name: "smismember", Arity: -3, Flags: reads, Keys: readsKey, Run: reading(areMembers),
		Syntax: "key member [member ...]", Summary: "Say which of several members a set has."},
	{Name: "smembers", Arity: 2, Flags: cmd.ReadOnly, Keys: readsKey, Tips: anyOrder, Run: reading(writeMembers),
		Syntax: "key", Summary: "Return every member."},
	{Name: "sscan", Arity: -3, Flags: cmd.ReadOnly, Keys: readsKey, Tips: anyOutput, Run: scan,
		Syntax: "key cursor [MATCH pattern] [COUNT count]", Summary: "Walk through a set, some members at a time."},
	{Name: "srandmember", Arity: -2, Flags: cmd.ReadOnly, Keys: readsKey, Tips: anyOutput, Run: randomMember,
		Syntax: "key [count]", Summary: "Return random members, with repeats if the count is negative."},

	{Name: "sinter", Arity: -2, Flags: cmd.ReadOnly, Keys: readsKeys, Tips: anyOrder, Run: intersect,
		Syntax: "key [key ...]", Summary: "Return the members that all the sets have."},
	{Name: "sintercard", Arity: -3, Flags: cmd.ReadOnly, Keys: cmd.Keys(cmd.CountedKeys(1, cmd.RO|cmd.Access)), Run: countCommon,
		Syntax: "numkeys key [key ...] [LIMIT limit]", Summary: "Count the members that all the sets have."},
	{Name: "sinterstore", Arity: -3, Flags: grows, Keys: cmd.Keys(cmd.Key(1, cmd.RW|cmd.Update), sourceKeys), Run: storing(set.Intersection),
		Syntax: "destination key [key ...]", Summary: "Store the members that all the sets have."},
	{Name: "sunion", Arity: -2, Flags: cmd.ReadOnly, Keys: readsKeys, Tips: anyOrder, Run: returning(set.Union),
		Syntax: "key [key ...]", Summary: "Return the members that any of the sets has."},
	{Name: "sunionstore", Arity: -3, Flags: grows, Keys: storesResult, Run: storing(set.Union),
		Syntax: "destination key [key ...]", Summary: "Store the members that any of the sets has."},
	{Name: "sdiff", Arity: -2, Flags: cmd.ReadOnly, Keys: readsKeys, Tips: anyOrder, Run: returning(set.Difference),
		Syntax: "key [key ...]", Summary: "Return the members that only the first set has."},
	{Name: "sdiffstore", Arity: -3, Flags: grows, Keys: storesResult, Run: storing(set.Difference),
		Syntax: "destination key [key ...]", Summary: "Store the members that only the first set has."},
})
