// Package hashcmd is the commands on hashes.
package hashcmd

import (
	cmd "redoubt/internal/command"
)

const (
	reads  = cmd.ReadOnly | cmd.Fast
	writes = cmd.Write | cmd.DenyOOM | cmd.Fast
	trims  = cmd.Write | cmd.Fast // allowed when memory is full

	anyOrder  = "nondeterministic_output_order"
	anyOutput = "nondeterministic_output"

	fieldList = "FIELDS numfields field [field ...]"
	anyTime   = "EX seconds | PX milliseconds | EXAT unix-time-seconds | PXAT unix-time-milliseconds"
)

var (
	inspectsKey        = cmd.FirstKey(cmd.RO)
	readsKey           = cmd.FirstKey(cmd.RO | cmd.Access)
	updatesKey         = cmd.FirstKey(cmd.RW | cmd.Update)
	readsAndUpdatesKey = cmd.FirstKey(cmd.RW | cmd.Access | cmd.Update)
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
		Syntax: "key cursor [MATCH pattern] [COUNT count] [NOVALUES]", Summary: "Walk through a hash, some fields at a time."},
	{Name: "hrandfield", Arity: -2, Flags: cmd.ReadOnly, Keys: readsKey, Tips: anyOutput, Run: randomField,
		Syntax: "key [count [WITHVALUES]]", Summary: "Return random fields, with repeats if the count is negative."},

	{Name: "hset", Arity: -4, Flags: writes, Keys: updatesKey, Run: set,
		Syntax: "key field value [field value ...]", Summary: "Store fields and count the new ones."},
	{Name: "hmset", Arity: -4, Flags: writes, Keys: updatesKey, Run: multiSet,
		Syntax: "key field value [field value ...]", Summary: "Store fields."},
	{Name: "hsetnx", Arity: 4, Flags: writes, Keys: cmd.FirstKey(cmd.RW | cmd.Insert), Run: setIfAbsent,
		Syntax: "key field value", Summary: "Store a field if it is missing."},
	{Name: "hdel", Arity: -3, Flags: trims, Keys: cmd.FirstKey(cmd.RW | cmd.Delete), Run: remove,
		Syntax: "key field [field ...]", Summary: "Delete fields, and the key with the last one."},
	{Name: "hgetdel", Arity: -5, Flags: trims, Keys: cmd.FirstKey(cmd.RW | cmd.Access | cmd.Delete), Run: getAndDelete,
		Syntax: "key " + fieldList, Summary: "Return the values of fields, and delete them."},
	{Name: "hincrby", Arity: 4, Flags: writes, Keys: readsAndUpdatesKey, Run: incrementBy,
		Syntax: "key field increment", Summary: "Add an integer to a field."},
	{Name: "hincrbyfloat", Arity: 4, Flags: writes, Keys: readsAndUpdatesKey, Run: incrementByFloat,
		Syntax: "key field increment", Summary: "Add a decimal number to a field."},

	{Name: "hexpire", Arity: -6, Flags: trims, Keys: updatesKey, Run: expire(cmd.EX),
		Syntax: "key seconds [NX | XX | GT | LT] " + fieldList, Summary: "Make fields expire in some seconds."},
	{Name: "hpexpire", Arity: -6, Flags: trims, Keys: updatesKey, Run: expire(cmd.PX),
		Syntax: "key milliseconds [NX | XX | GT | LT] " + fieldList, Summary: "Make fields expire in some milliseconds."},
	{Name: "hexpireat", Arity: -6, Flags: trims, Keys: updatesKey, Run: expire(cmd.EXAT),
		Syntax: "key unix-time-seconds [NX | XX | GT | LT] " + fieldList, Summary: "Make fields expire at a Unix time in seconds."},
	{Name: "hpexpireat", Arity: -6, Flags: trims, Keys: updatesKey, Run: expire(cmd.PXAT),
		Syntax: "key unix-time-milliseconds [NX | XX | GT | LT] " + fieldList, Summary: "Make fields expire at a Unix time in milliseconds."},
	{Name: "hpersist", Arity: -5, Flags: trims, Keys: updatesKey, Run: persist,
		Syntax: "key " + fieldList, Summary: "Keep fields from expiring."},
	{Name: "httl", Arity: -5, Flags: reads, Keys: readsKey, Tips: anyOutput, Run: timeOfExpiry(cmd.EX),
		Syntax: "key " + fieldList, Summary: "Return the seconds that fields have left."},
	{Name: "hpttl", Arity: -5, Flags: reads, Keys: readsKey, Tips: anyOutput, Run: timeOfExpiry(cmd.PX),
		Syntax: "key " + fieldList, Summary: "Return the milliseconds that fields have left."},
	{Name: "hexpiretime", Arity: -5, Flags: reads, Keys: readsKey, Run: timeOfExpiry(cmd.EXAT),
		Syntax: "key " + fieldList, Summary: "Return when fields expire, in Unix seconds."},
	{Name: "hpexpiretime", Arity: -5, Flags: reads, Keys: readsKey, Run: timeOfExpiry(cmd.PXAT),
		Syntax: "key " + fieldList, Summary: "Return when fields expire, in Unix milliseconds."},
	{Name: "hgetex", Arity: -5, Flags: trims, Keys: readsAndUpdatesKey, Run: getAndExpire,
		Syntax: "key [" + anyTime + " | PERSIST] " + fieldList, Summary: "Return the values of fields, and change when they expire."},
	{Name: "hsetex", Arity: -6, Flags: writes, Keys: updatesKey, Run: setAndExpire,
		Syntax:  "key [FNX | FXX] [" + anyTime + " | KEEPTTL] FIELDS numfields field value [field value ...]",
		Summary: "Store fields with a time of expiry, perhaps only if none or all of them exist."},
})
