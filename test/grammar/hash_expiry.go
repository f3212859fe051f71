package grammar

import "strconv"

func init() {
	familyWords["fields"] = func(g *Generator) []string { return g.fieldList(false) }
	familyWords["pairs"] = func(g *Generator) []string { return g.fieldList(true) }
}

// fieldList draws FIELDS, a count and the fields: usually a few, and now and then a crowd.
func (g *Generator) fieldList(withValues bool) []string {
	count, kind := 1+g.rng.IntN(3), "member"
	if g.oneIn(12) {
		count, kind = pick(g, 20, 150, 700), "crowd"
	}
	args := []string{g.word("FIELDS"), strconv.Itoa(count)}
	for range count {
		if args = append(args, g.word(kind)); withValues {
			args = append(args, g.word(pick(g, "integer", "integer", "member")))
		}
	}
	return args
}
