// Package listcmd is the commands on lists.
//
// A list's bytes last only until its next change, so a command that removes
// elements first writes them to the reply, or to their new list, and then drops
// them. Returning them from a pop was rejected: it costs a copy of each.
package listcmd

import (
	cmd "redoubt/internal/command"
	"redoubt/internal/types/list"
)

const (
	grows = cmd.Write | cmd.DenyOOM
	takes = cmd.RW | cmd.Access | cmd.Delete

	pushSyntax = "key element [element ...]"
)

var (
	readsKey    = cmd.FirstKey(cmd.RO | cmd.Access)
	addsToKey   = cmd.FirstKey(cmd.RW | cmd.Insert)
	prunesKey   = cmd.FirstKey(cmd.RW | cmd.Delete)
	awaitedKeys = cmd.Keys(cmd.KeyRange(1, -2, 1, takes))
	movingKeys  = cmd.Keys(cmd.Key(1, takes), cmd.Key(2, cmd.RW|cmd.Insert))
)

// Commands is the family.
var Commands = cmd.InCategory(cmd.OnLists, []cmd.Spec{
	{Name: "lpush", Arity: -3, Flags: grows | cmd.Fast, Keys: addsToKey, Run: push(list.Front, always),
		Syntax: pushSyntax, Summary: "Add elements, one by one, at the left of a list."},
	{Name: "rpush", Arity: -3, Flags: grows | cmd.Fast, Keys: addsToKey, Run: push(list.Back, always),
		Syntax: pushSyntax, Summary: "Add elements at the right of a list."},
	{Name: "lpushx", Arity: -3, Flags: grows | cmd.Fast, Keys: addsToKey, Run: push(list.Front, ifExists),
		Syntax: pushSyntax, Summary: "Add elements, one by one, at the left of a list that exists."},
	{Name: "rpushx", Arity: -3, Flags: grows | cmd.Fast, Keys: addsToKey, Run: push(list.Back, ifExists),
		Syntax: pushSyntax, Summary: "Add elements at the right of a list that exists."},

	{Name: "lpop", Arity: -2, Flags: cmd.Write | cmd.Fast, Keys: cmd.FirstKey(takes), Run: pop(list.Front),
		Syntax: "key [count]", Summary: "Take elements from the left of a list."},
	{Name: "rpop", Arity: -2, Flags: cmd.Write | cmd.Fast, Keys: cmd.FirstKey(takes), Run: pop(list.Back),
		Syntax: "key [count]", Summary: "Take elements from the right of a list."},
	{Name: "lmpop", Arity: -4, Flags: cmd.Write, Keys: cmd.Keys(cmd.CountedKeys(1, takes)), Run: multiPop,
		Syntax: "numkeys key [key ...] <LEFT | RIGHT> [COUNT count]", Summary: "Take elements from the first of several lists that has any."},
	{Name: "lmove", Arity: 5, Flags: grows, Keys: movingKeys, Run: moveBetweenEnds,
		Syntax: "source destination <LEFT | RIGHT> <LEFT | RIGHT>", Summary: "Move an element from an end of one list to an end of another."},
	{Name: "rpoplpush", Arity: 3, Flags: grows, Keys: movingKeys, Run: moveBackToFront,
		Syntax: "source destination", Summary: "Move an element from the right of one list to the left of another."},

	{Name: "blpop", Arity: -3, Flags: cmd.Write | cmd.Blocking, Keys: awaitedKeys, Run: blockingPop(list.Front),
		Syntax: "key [key ...] timeout", Summary: "Take an element from the left of the first list that has any, or wait for one."},
	{Name: "brpop", Arity: -3, Flags: cmd.Write | cmd.Blocking, Keys: awaitedKeys, Run: blockingPop(list.Back),
		Syntax: "key [key ...] timeout", Summary: "Take an element from the right of the first list that has any, or wait for one."},
	{Name: "blmpop", Arity: -5, Flags: cmd.Write | cmd.Blocking, Keys: cmd.Keys(cmd.CountedKeys(2, takes)), Run: blockingMultiPop,
		Syntax: "timeout numkeys key [key ...] <LEFT | RIGHT> [COUNT count]", Summary: "LMPOP, which waits while all the lists are empty."},
	{Name: "blmove", Arity: 6, Flags: grows | cmd.Blocking, Keys: movingKeys, Run: blockingMoveBetweenEnds,
		Syntax: "source destination <LEFT | RIGHT> <LEFT | RIGHT> timeout", Summary: "LMOVE, which waits while the source is empty."},
	{Name: "brpoplpush", Arity: 4, Flags: grows | cmd.Blocking, Keys: movingKeys, Run: blockingMoveBackToFront,
		Syntax: "source destination timeout", Summary: "RPOPLPUSH, which waits while the source is empty."},

	{Name: "llen", Arity: 2, Flags: cmd.ReadOnly | cmd.Fast, Keys: cmd.FirstKey(cmd.RO), Run: length,
		Syntax: "key", Summary: "Count the elements of a list."},
	{Name: "lindex", Arity: 3, Flags: cmd.ReadOnly, Keys: readsKey, Run: elementAt,
		Syntax: "key index", Summary: "Return the element at an index."},
	{Name: "lrange", Arity: 4, Flags: cmd.ReadOnly, Keys: readsKey, Run: elementsBetween,
		Syntax: "key start stop", Summary: "Return the elements from one index to another."},
	{Name: "lpos", Arity: -3, Flags: cmd.ReadOnly, Keys: readsKey, Run: positions,
		Syntax: "key element [RANK rank] [COUNT count] [MAXLEN length]", Summary: "Find the indexes at which a list holds an element."},

	{Name: "lset", Arity: 4, Flags: grows, Keys: cmd.FirstKey(cmd.RW | cmd.Update), Run: set,
		Syntax: "key index element", Summary: "Replace the element at an index."},
	{Name: "linsert", Arity: 5, Flags: grows, Keys: addsToKey, Run: insert,
		Syntax: "key <BEFORE | AFTER> pivot element", Summary: "Add an element beside the first that equals a pivot."},
	{Name: "lrem", Arity: 4, Flags: cmd.Write, Keys: prunesKey, Run: remove,
		Syntax: "key count element", Summary: "Delete some or all copies of an element."},
	{Name: "ltrim", Arity: 4, Flags: cmd.Write, Keys: prunesKey, Run: trim,
		Syntax: "key start stop", Summary: "Keep only the elements from one index to another."},
})
