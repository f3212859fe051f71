// Package hashcmd is the commands on hashes.
package hashcmd

import (
	cmd "redoubt/internal/command"
)

const (
	reads  = cmd.ReadOnly | cmd.Fast
	writes = cmd.Write | cmd.DenyOOM | cmd.Fast

	anyOrder  = "nondeterministic_output_order"
	anyOutput = "nondeterministic_output"
)

var (
	inspectsKey   = cmd.FirstKey(cmd.RO)
	readsKey      = cmd.FirstKey(cmd.RO | cmd.Access)
	updatesKey    = cmd.FirstKey(cmd.RW | cmd.Update)
	incrementsKey = cmd.FirstKey(cmd.RW | cmd.Access | cmd.Update)
)

// Commands is the family.
var Commands = cmd.InCategory(cmd.OnHashes, []cmd.Spec{
	{Name: "hget", Arity: 3, Flags: reads, Keys: readsKey, Run: reading(get),
		Syntax: "key field", Summary: "Return the value of a field."},
	{Name: "hmget", Arity: -3, Flags: reads, Keys: readsKey, Run: reading(multiGet),
		Syntax: "key field [field ...]", Summary: "Return the values of several fields."},
	{Name: "hexists", Arity: 3, Flags: reads, Keys: inspectsKey, Run: reading(exists),
		Syntax: "key field", Summary: "Say whether a hash has a field."},
	{Name: "hstrlen", Arity: 3, Flags: reads, Keys: inspectsKey, Run: reading(valueLength),
		Syntax: "key field", Summary: "Return the length of a field's value in bytes."},
	{Name: "hlen", Arity: 2, Flags: reads, Keys: inspectsKey, Run: reading(length),
		Syntax: "key", Summary: "Count the fields of a hash."},

	{Name: "hgetall", Arity: 2, Flags: cmd.ReadOnly, Keys: readsKey, Tips: anyOrder, Run: reading(getAll),
		Syntax: "key", Summary: "Return every field with its value."},
	{Name: "hkeys", Arity: 2, Flags: cmd.ReadOnly, Keys: readsKey, Tips: anyOrder, Run: reading(fields),
		Syntax: "key", Summary: "Return every field's name."},
	{Name: "hvals", Arity: 2, Flags: cmd.ReadOnly, Keys: readsKey, Tips: anyOrder, Run: reading(values),
		Syntax: "key", Summary: "Return every field's value."},
	{Name: "hscan", Arity: -3, Flags: cmd.ReadOnly, Keys: readsKey, Tips: anyOutput, Run: scan,
		Syntax: "key cursor [MATCH pattern] [COUNT count]", Summary: "Walk through a hash, some fields at a time."},
	{Name: "hrandfield", Arity: -2, Flags: cmd.ReadOnly, Keys: readsKey, Tips: anyOutput, Run: randomField,
		Syntax: "key [count [WITHVALUES]]", Summary: "Return random fields, with repeats if the count is negative."},

	{Name: "hset", Arity: -4, Flags: writes, Keys: updatesKey, Run: set,
		Syntax: "key field value [field value ...]", Summary: "Store fields and count the new ones."},
	{Name: "hmset", Arity: -4, Flags: writes, Keys: updatesKey, Run: multiSet,
		Syntax: "key field value [field value ...]", Summary: "Store fields."},
	{Name: "hsetnx", Arity: 4, Flags: writes, Keys: cmd.FirstKey(cmd.RW | cmd.Insert), Run: setIfAbsent,
		Syntax: "key field value", Summary: "Store a field if it is missing."},
	{Name: "hdel", Arity: -3, Flags: cmd.Write | cmd.Fast, Keys: cmd.FirstKey(cmd.RW | cmd.Delete), Run: remove,
		Syntax: "key field [field ...]", Summary: "Delete fields, and the key with the last one."},
	{Name: "hincrby", Arity: 4, Flags: writes, Keys: incrementsKey, Run: incrementBy,
		Syntax: "key field increment", Summary: "Add an integer to a field."},
	{Name: "hincrbyfloat", Arity: 4, Flags: writes, Keys: incrementsKey, Run: incrementByFloat,
		Syntax: "key field increment", Summary: "Add a decimal number to a field."},
})
