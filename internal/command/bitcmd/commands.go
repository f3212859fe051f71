// Package bitcmd is the commands on the bits of a string.
//
// A write patches only the bytes that it changes, so its cost does not grow
// with the string; reading the value out and storing it back would. No result
// depends on a setting, and every command is logged as it was sent.
package bitcmd

import (
	cmd "redoubt/internal/command"
)

const writes = cmd.Write | cmd.DenyOOM

var readsKey = cmd.FirstKey(cmd.RO | cmd.Access)

// Commands is the family.
var Commands = cmd.InCategory(cmd.OnBitmaps, []cmd.Spec{
	{Name: "getbit", Arity: 3, Flags: cmd.ReadOnly | cmd.Fast, Keys: readsKey, Run: getBit,
		Syntax: "key offset", Summary: "Return one bit."},
	{Name: "setbit", Arity: 4, Flags: writes, Keys: cmd.FirstKey(cmd.RW | cmd.Access | cmd.Update), Run: setBit,
		Syntax: "key offset bit", Summary: "Set or clear one bit, and return what it was."},
	{Name: "bitcount", Arity: -2, Flags: cmd.ReadOnly, Keys: readsKey, Run: count,
		Syntax: "key [start end [BYTE | BIT]]", Summary: "Count the bits that are set."},
	{Name: "bitpos", Arity: -3, Flags: cmd.ReadOnly, Keys: readsKey, Run: position,
		Syntax: "key bit [start [end [BYTE | BIT]]]", Summary: "Find the first bit that is set, or clear."},
	{Name: "bitop", Arity: -4, Flags: writes, Run: combine,
		Keys:   cmd.Keys(cmd.Key(2, cmd.OW|cmd.Update), cmd.KeyRange(3, -1, 1, cmd.RO|cmd.Access)),
		Syntax: "<AND | OR | XOR | NOT> destination key [key ...]", Summary: "Combine strings bit by bit, and store the result."},
	{Name: "bitfield", Arity: -2, Flags: writes, Run: fields,
		Keys:    cmd.Keys(cmd.KeySpec{Index: 1, Step: 1, Use: cmd.RW | cmd.Access | cmd.Update | cmd.VariableUse, UseIn: fieldsKeyUse}),
		Syntax:  "key [GET type offset | SET type offset value | INCRBY type offset increment | OVERFLOW <WRAP | SAT | FAIL>]",
		Summary: "Read, set and add to integers of any width in a string, any number at once."},
	{Name: "bitfield_ro", Arity: -2, Flags: cmd.ReadOnly | cmd.Fast, Keys: readsKey, Run: fields,
		Syntax: "key [GET type offset [GET type offset ...]]", Summary: "Read integers of any width in a string."},
})
