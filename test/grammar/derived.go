package grammar

import (
	"maps"
	"strconv"
)

func init() {
	one := func(draw func(*Generator) string) func(*Generator) []string {
		return func(g *Generator) []string { return []string{draw(g)} }
	}
	maps.Copy(familyWords, map[string]func(*Generator) []string{
		"bit":       one(func(g *Generator) string { return g.mostly(pick(g, "0", "1"), "0", "1", "1", "2") }),
		"bitoffset": one((*Generator).bitOffset),
		"field":     (*Generator).bitField,

		"sketch":  one(func(g *Generator) string { return g.key("sketch") }),
		"visitor": one(func(g *Generator) string { return "v" + g.between(0, 1_000_000) }),

		"places": one(func(g *Generator) string { return g.key("places") }),
		"point":  (*Generator).point,
		"unit":   one(func(g *Generator) string { return pick(g, "m", "km", "km", "KM", "ft", "mi") }),
		"reach": one(func(g *Generator) string {
			return g.mostly(g.between(1, 9)+"e"+g.between(0, 4), "0", "0.001", "50000", "1e9", "inf")
		}),

		"numbers": one(func(g *Generator) string { return g.key("numbers") }),
		"lookup": one(func(g *Generator) string { // the members 1 and 2 lead to keys
			return pick(g, "#", "nosort", "*", "string*", "string*", "hash*->a", "hash*->1", "hash*", "string*->", "list*")
		}),
	})
}

func (g *Generator) bitOffset() string {
	return g.mostly(g.between(0, 100), "-1", "4294967296", g.between(0, 3000), g.between(32000, 34000))
}

func (g *Generator) bitField() []string {
	kind := g.mostly(pick(g, "i", "u")+g.between(1, 63), "i64", "u63", "i1", "u1", "i8", "u8", "u64")
	return []string{kind, pick(g, g.bitOffset(), g.between(0, 100), "#"+g.between(0, 5))}
}

// point is usually near one of a few places, among them the map's middle and its edges.
func (g *Generator) point() []string {
	if g.oneIn(2000) {
		return []string{pick(g, "180", "-180", "0", "180.1"), pick(g, "85.05112878", "-85.05112878", "0", "86")}
	}
	near := pick(g, [2]float64{13, 38}, [2]float64{13, 38}, [2]float64{0, 0}, [2]float64{179.9, -70}, [2]float64{-179.9, 84})
	spread := pick(g, 0.001, 0.1, 0.1, 5, 400)
	within := func(middle, limit float64) string {
		low, high := max(middle-spread, -limit), min(middle+spread, limit)
		return strconv.FormatFloat(low+g.rng.Float64()*(high-low), 'f', 9, 64)
	}
	return []string{within(near[0], 180), within(near[1], 85.05)}
}
