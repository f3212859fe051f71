package grammar

func init() {
	familyWords["filter"] = func(g *Generator) []string { return []string{"filter" + g.between(1, 12)} }
	familyWords["errorrate"] = func(g *Generator) []string {
		return []string{g.mostly("0.01", "0.9", "1e-9", "5e-324", "0", "1")}
	}
}
