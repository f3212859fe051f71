package grammar

// Most entries have the time 5, so that adding seldom fails and the IDs drawn often exist.
func init() {
	for word, draw := range map[string]func(*Generator) string{
		"stream":     func(g *Generator) string { return g.key("events") },
		"group":      func(g *Generator) string { return g.mostly("g1", "g2", "g2", "STREAMS") },
		"consumer":   func(g *Generator) string { return g.mostly(pick(g, "ann", "bob"), "", "c\x00\r\n") },
		"entryid":    (*Generator).entryID,
		"newid":      (*Generator).newID,
		"entrybound": (*Generator).entryBound,
		"lastid":     func(g *Generator) string { return pick(g, "$", "0", "0", g.entryID()) },
		"groupid":    func(g *Generator) string { return g.mostly(">", "0", "0", g.entryID()) },
		"precision":  func(g *Generator) string { return pick(g, "=", "~") },
		"smallcount": func(g *Generator) string { return g.between(0, 25) },
		"minidle":    func(g *Generator) string { return g.mostly("0", "1000000", "-1") },
		"nodelimit":  func(*Generator) string { return "stream-node-max-entries" },
	} {
		familyWords[word] = func(g *Generator) []string { return []string{draw(g)} }
	}
	familyWords["readstreams"] = func(g *Generator) []string { return g.streamsAndIDs("lastid") }
	familyWords["groupstreams"] = func(g *Generator) []string { return g.streamsAndIDs("groupid") }
}

func (g *Generator) entryID() string {
	if g.oneIn(12) {
		return pick(g, "0-0", "0-1", "4-0", "6-0", "5-x", "05-+1", "5-18446744073709551615", "18446744073709551615-18446744073709551615")
	}
	return "5-" + g.between(0, pick(g, 5, 15, 40))
}

func (g *Generator) newID() string {
	if g.oneIn(200) {
		return g.entryID()
	}
	return g.mostly("5-*", "5-*", "5-*", "0-*", "4-*", "4", "5-"+g.between(0, 20))
}

func (g *Generator) entryBound() string {
	return pick(g, "", "", "", "(") + pick(g, "-", "+", "5", g.entryID(), g.entryID())
}

func (g *Generator) streamsAndIDs(idWord string) (words []string) {
	count := pick(g, 1, 1, 1, 2, 3)
	for _, word := range []string{"stream", idWord} {
		for range count {
			words = append(words, g.words(word)...)
		}
	}
	return words
}
