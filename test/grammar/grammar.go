// Package grammar draws random data commands from the patterns in its text files.
//
// The commands are a function of the seed alone, never of a server's replies
// or the clock, so a failure replays. There are few keys and members, since
// faults live where commands meet each other's data. No command makes a key
// expire within a quarter of an hour, other than at once; two servers could
// not agree on the moment.
package grammar

import (
	"embed"
	"io/fs"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

//go:embed */*.txt
var files embed.FS

// Generator is a seeded stream of commands.
type Generator struct {
	KeyPrefix string // such as a hash tag

	rng   *rand.Rand
	rules []rule
	args  []string // of the command being drawn
	keys  int      // in its last counted list of keys
}

type rule struct {
	cumulativeWeight float64
	pattern          term
}

// term is a word, or a bracket around alternative sequences of terms.
type term struct {
	word         string
	alternatives [][]term
}

// New returns the generator for a seed, and for the files that match a pattern.
func New(seed uint64, pattern string) *Generator {
	var commandsText string
	paths, _ := fs.Glob(files, pattern)
	for _, path := range paths {
		text, _ := files.ReadFile(path)
		commandsText += string(text)
	}
	if commandsText == "" {
		panic("no grammar matches " + pattern)
	}
	g := &Generator{rng: rand.New(rand.NewPCG(seed, 0))}
	tokenPattern := regexp.MustCompile(`[\w.]+|\S`)
	total := 0.0
	for line := range strings.Lines(commandsText) {
		tokens := tokenPattern.FindAllString(line, -1)
		if len(tokens) == 0 || tokens[0] == "#" {
			continue
		}
		weight, err := strconv.ParseFloat(tokens[0], 64)
		if err != nil {
			panic("the grammar has no weight in " + line)
		}
		total += weight
		pattern, _ := parseBracket("(", append(tokens[1:], ")"))
		g.rules = append(g.rules, rule{total, pattern})
	}
	return g
}

func parseBracket(open string, tokens []string) (bracket term, rest []string) {
	bracket.word = open
	var sequence []term
	for {
		token := tokens[0]
		tokens = tokens[1:]
		switch token {
		case "(", "[", "{", "<":
			var inner term
			inner, tokens = parseBracket(token, tokens)
			sequence = append(sequence, inner)
		case "|":
			bracket.alternatives, sequence = append(bracket.alternatives, sequence), nil
		case ")", "]", "}", ">":
			bracket.alternatives = append(bracket.alternatives, sequence)
			return bracket, tokens
		default:
			sequence = append(sequence, term{word: token})
		}
	}
}

// Next returns a command. About one in sixteen has been damaged.
func (g *Generator) Next() []string {
	draw := g.rng.Float64() * g.rules[len(g.rules)-1].cumulativeWeight
	g.args = nil
	g.expand(g.rules[slices.IndexFunc(g.rules, func(r rule) bool { return draw < r.cumulativeWeight })].pattern)
	if g.oneIn(16) {
		g.damage()
	}
	return g.args
}

func (g *Generator) expand(t term) {
	repeats := 1
	switch t.word {
	case "(":
	case "[":
		repeats = g.rng.IntN(2)
	case "{":
		repeats = 1 + g.rng.IntN(3)
	case "<":
		repeats = pick(g, 60, 130, 150, 700)
	default:
		g.args = append(g.args, g.words(t.word)...)
		return
	}
	for range repeats {
		for _, inner := range pick(g, t.alternatives...) {
			g.expand(inner)
		}
	}
}

// damage drops, replaces or adds one argument. Junk has no small positive
// number, which could become a time to live.
func (g *Generator) damage() {
	junk := pick(g, "", "junk", "-1", "0", "1.5", " 1", "+1", "nan", "NX", "COUNT", "LIMIT", "WITHSCORES",
		"4294967296", maxInt, minInt, "9223372036854775808")
	at := 1 + g.rng.IntN(len(g.args))
	switch {
	case at == len(g.args):
		g.args = append(g.args, junk)
	case g.oneIn(3):
		g.args = slices.Delete(g.args, at, at+1)
	default:
		g.args[at] = junk
	}
}

func (g *Generator) oneIn(n int) bool { return g.rng.IntN(n) == 0 }

func pick[T any](g *Generator, choices ...T) T { return choices[g.rng.IntN(len(choices))] }
