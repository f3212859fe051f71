// Package sortcmd is SORT, which orders a list, a set or a sorted set, and joins it to other keys.
//
// A pattern names keys that nobody knows until the elements are read, so a
// request with one runs under every lock. Text is ordered by its bytes and never
// by a locale, which would make a reply depend on the host.
//
// STORE is logged as its result. Logging the request was rejected: ties keep
// the order of the source, and a set's order does not outlive the process.
package sortcmd

import (
	cmd "redoubt/internal/command"
)

const syntax = "key [BY pattern] [LIMIT offset count] [GET pattern [GET pattern ...]] [ASC | DESC] [ALPHA]"

var (
	source      = cmd.Key(1, cmd.RO|cmd.Access)
	patternKeys = cmd.KeySpec{Use: cmd.RO | cmd.Access, Find: func([][]byte) (first, last int, valid bool) { return 1, 0, true }}
	destination = cmd.KeySpec{Use: cmd.OW | cmd.Update, Find: findDestination}
)

// Commands is the family.
var Commands = cmd.InCategory(cmd.OnSets|cmd.OnSortedSets|cmd.OnLists|cmd.Dangerous, []cmd.Spec{
	{Name: "sort", Arity: -2, Flags: cmd.Write | cmd.DenyOOM, Keys: cmd.Keys(source, patternKeys, destination),
		ReachesAnyKey: hasKeyPattern, Run: sort,
		Syntax: syntax + " [STORE destination]", Summary: "Return or store the elements of a list, a set or a sorted set in order."},
	{Name: "sort_ro", Arity: -2, Flags: cmd.ReadOnly, Keys: cmd.Keys(source, patternKeys),
		ReachesAnyKey: hasKeyPattern, Run: sort,
		Syntax: syntax, Summary: "SORT without STORE."},
})
