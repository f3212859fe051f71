// Package luagen draws random Lua scripts from the grammars in its text files.
//
// A script is a function of the seed alone, so a failure replays. It ends, and
// its result shows no address, so two correct interpreters agree on it. A
// generator that tracks scopes and types was rejected: scripts declare a few
// names whose spelling gives their usual type, and a wrong guess is an error
// whose text is compared too.
//
// In a grammar, "name: a | b" defines a rule, and indented lines add choices.
// "3* a" makes a choice three times as likely, "<name>" expands a rule, and
// "<1..9>" is a number. Deep in an expansion, a choice that would go deeper gives
// way to the rule's first, which must therefore lead to an end.
package luagen

import (
	"embed"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
)

//go:embed *.txt
var files embed.FS

const (
	maxDepth      = 14
	maxExpansions = 800
)

var (
	weighted    = regexp.MustCompile(`^(\d+)\* (.*)`)
	placeholder = regexp.MustCompile(`<([a-z]+|-?\d+\.\.\d+)>`)
)

// Generator is a seeded stream of scripts.
type Generator struct {
	rng        *rand.Rand
	rules      map[string][]string
	expansions int // left for the script being drawn
}

// New returns the generator for a seed.
func New(seed uint64) *Generator {
	g := &Generator{rng: rand.New(rand.NewPCG(seed, 0)), rules: map[string][]string{"nothing": {""}, "newline": {"\n"}}}
	entries, _ := files.ReadDir(".")
	for _, entry := range entries {
		text, _ := files.ReadFile(entry.Name())
		g.addRules(string(text))
	}
	return g
}

func (g *Generator) addRules(text string) {
	var name string
	for line := range strings.Lines(text) {
		if line[0] == '#' || line[0] == '\n' {
			continue
		}
		if line[0] != ' ' {
			if name, line, _ = strings.Cut(line, ":"); g.rules[name] != nil {
				panic("two rules are named " + name)
			}
		}
		for choice := range strings.SplitSeq(strings.TrimSpace(line), " | ") {
			g.addChoice(name, choice)
		}
	}
}

func (g *Generator) addChoice(name, choice string) {
	weight := min(1, len(choice))
	if parts := weighted.FindStringSubmatch(choice); parts != nil {
		weight, _ = strconv.Atoi(parts[1])
		choice = parts[2]
	}
	for range weight {
		g.rules[name] = append(g.rules[name], choice)
	}
}

// Next expands a rule.
func (g *Generator) Next(rule string) string {
	g.expansions = g.rng.IntN(maxExpansions) // small scripts explain a failure best
	return g.expand(rule, 0)
}

func (g *Generator) expand(rule string, depth int) string {
	if lowText, highText, isRange := strings.Cut(rule, ".."); isRange {
		low, _ := strconv.Atoi(lowText)
		high, _ := strconv.Atoi(highText)
		return strconv.Itoa(low + g.rng.IntN(high-low+1))
	}
	choices := g.rules[rule]
	if choices == nil {
		panic("no rule is named " + rule)
	}
	choice := choices[g.rng.IntN(len(choices))]
	if g.expansions--; (depth > maxDepth || g.expansions < 0) && placeholder.MatchString(choice) {
		choice = choices[0]
	}
	return placeholder.ReplaceAllStringFunc(choice, func(inner string) string {
		return g.expand(inner[1:len(inner)-1], depth+1)
	})
}
