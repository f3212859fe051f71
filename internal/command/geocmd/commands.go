// Package geocmd is the commands on places, which are the members of a sorted set.
//
// The six commands that search differ only in how they spell a query, and share
// everything after that. One that stores is logged as its results: run again
// on another processor, it might disagree about a place on the area's very edge.
package geocmd

import (
	cmd "redoubt/internal/command"
)

const (
	writes = cmd.Write | cmd.DenyOOM

	unitSyntax   = "<M | KM | FT | MI>"
	orderSyntax  = " [ASC | DESC] [COUNT count [ANY]]"
	detailSyntax = " [WITHCOORD] [WITHDIST] [WITHHASH]"
	storeSyntax  = " [STORE destination | STOREDIST destination]"
	radiusSyntax = " radius " + unitSyntax + orderSyntax + detailSyntax
	searchSyntax = " <FROMMEMBER member | FROMLONLAT longitude latitude>" +
		" <BYRADIUS radius " + unitSyntax + " | BYBOX width height " + unitSyntax + ">" + orderSyntax
)

var readsKey = cmd.FirstKey(cmd.RO | cmd.Access)

// Commands is the family.
var Commands = cmd.InCategory(cmd.OnPlaces, []cmd.Spec{
	{Name: "geoadd", Arity: -5, Flags: writes, Keys: cmd.FirstKey(cmd.RW | cmd.Update), Run: add,
		Syntax:  "key [NX | XX] [CH] longitude latitude member [longitude latitude member ...]",
		Summary: "Add places or move them."},
	{Name: "geopos", Arity: -2, Flags: cmd.ReadOnly, Keys: readsKey, Run: positions,
		Syntax: "key [member [member ...]]", Summary: "Return the coordinates of places."},
	{Name: "geohash", Arity: -2, Flags: cmd.ReadOnly, Keys: readsKey, Run: geohashes,
		Syntax: "key [member [member ...]]", Summary: "Return the geohashes of places."},
	{Name: "geodist", Arity: -4, Flags: cmd.ReadOnly, Keys: readsKey, Run: distance,
		Syntax: "key member1 member2 [M | KM | FT | MI]", Summary: "Return the distance between two places."},

	{Name: "geosearch", Arity: -7, Flags: cmd.ReadOnly, Keys: readsKey, Run: search(byKeywords),
		Syntax: "key" + searchSyntax + detailSyntax, Summary: "Return the places in a circle or a box."},
	{Name: "geosearchstore", Arity: -8, Flags: writes, Run: search(byKeywords),
		Keys:   cmd.Keys(cmd.Key(1, cmd.OW|cmd.Update), cmd.Key(2, cmd.RO|cmd.Access)),
		Syntax: "destination source" + searchSyntax + " [STOREDIST]", Summary: "Store the places in a circle or a box."},
	{Name: "georadius", Arity: -6, Flags: writes, Keys: radiusKeys(6), Run: search(aroundPoint),
		Syntax: "key longitude latitude" + radiusSyntax + storeSyntax, Summary: "The old form of GEOSEARCH FROMLONLAT BYRADIUS."},
	{Name: "georadius_ro", Arity: -6, Flags: cmd.ReadOnly, Keys: readsKey, Run: search(aroundPoint),
		Syntax: "key longitude latitude" + radiusSyntax, Summary: "GEORADIUS without STORE."},
	{Name: "georadiusbymember", Arity: -5, Flags: writes, Keys: radiusKeys(5), Run: search(aroundMember),
		Syntax: "key member" + radiusSyntax + storeSyntax, Summary: "The old form of GEOSEARCH FROMMEMBER BYRADIUS."},
	{Name: "georadiusbymember_ro", Arity: -5, Flags: cmd.ReadOnly, Keys: readsKey, Run: search(aroundMember),
		Syntax: "key member" + radiusSyntax, Summary: "GEORADIUSBYMEMBER without STORE."},
})

// radiusKeys is the source, and the destinations among the options that start at an index.
func radiusKeys(options int) []cmd.KeySpec {
	destination := func(keyword string) cmd.KeySpec {
		wanted := cmd.Lower([]byte(keyword))
		// If a keyword is repeated the last counts, so that is the key to lock.
		find := func(args [][]byte) (first, last int, valid bool) {
			first, last = 1, 0
			for at := options; at+1 < len(args); at++ {
				if cmd.Is(args[at], wanted) {
					first, last = at+1, at+1
				}
				if cmd.Is(args[at], "store") || cmd.Is(args[at], "storedist") {
					at++
				}
			}
			return first, last, true
		}
		return cmd.KeySpec{Index: options, Step: 1, Use: cmd.OW | cmd.Update, Keyword: keyword, Find: find}
	}
	return cmd.Keys(readsKey[0], destination("STORE"), destination("STOREDIST"))
}
