package grammar

func init() {
	familyWords["text"] = func(g *Generator) []string { return []string{pick(g, "v", "v", "123", "")} }
	// The digests of those texts, and some that are none.
	familyWords["digest"] = func(g *Generator) []string {
		return []string{g.mostly(pick(g, "f7042be43fb80714", "404a763b3f4c8c9a", "2d06800538d394c2"),
			"F7042BE43FB80714", "zzzzzzzzzzzzzzzz", "f7042be43fb8071")}
	}
}
