package test

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"redoubt/test/harness"
	"redoubt/test/luagen"
)

const scriptsDir = "testdata/scripts"

// interpreters runs each script on both servers, after the prelude.
type interpreters struct {
	t           *testing.T
	ours, redis *harness.Client
	prelude     string
	differences []string
}

func newInterpreters(t *testing.T) *interpreters {
	return &interpreters{
		t:       t,
		redis:   harness.Redis(t).New(t, "--save", "").Start().Connect(),
		ours:    harness.Start(t).Connect(),
		prelude: readFile(t, filepath.Join(scriptsDir, "prelude.lua")),
	}
}

func (p *interpreters) run(script string) (got, want harness.Reply) {
	p.t.Helper()
	request := harness.Encode("EVAL", p.prelude+script, "0")
	p.ours.Send(request)
	p.redis.Send(request)
	got, err := p.ours.Read()
	if err != nil {
		p.t.Fatalf("%s\n%v", script, err)
	}
	return got, p.redis.Receive()
}

// compare returns Redis's reply.
func (p *interpreters) compare(script string) harness.Reply {
	p.t.Helper()
	got, want := p.run(script)
	if got, want := got.String(), want.String(); got != want {
		same := 0
		for same < min(len(got), len(want)) && got[same] == want[same] {
			same++
		}
		from := max(0, same-150)
		p.differ("%s\nfrom byte %d:\n got %.400s\nwant %.400s", script, from, got[from:], want[from:])
	}
	return want
}

func (p *interpreters) differ(format string, args ...any) {
	p.differences = append(p.differences, fmt.Sprintf(format, args...))
}

// subtest runs body, and reports the shortest of the differences that it finds.
func (p *interpreters) subtest(t *testing.T, name string, body func(t *testing.T)) {
	t.Run(name, func(t *testing.T) {
		p.t, p.differences = t, nil
		body(t)
		slices.SortFunc(p.differences, func(a, b string) int { return len(a) - len(b) })
		for _, difference := range p.differences[:min(len(p.differences), 5)] {
			t.Error(difference)
		}
		if len(p.differences) > 0 {
			t.Logf("%d scripts differ. Each follows %s/prelude.lua. To replay: go test ./test -run %s -seed %d -length %d",
				len(p.differences), scriptsDir, t.Name(), *seed, *length)
		}
		p.redis.Must("SCRIPT", "FLUSH") // its cache has no bound
	})
}

func failsToCompile(reply harness.Reply) bool {
	return reply.IsError() && strings.Contains(reply.Text, "Error compiling script")
}

// corpusScripts splits a file into scripts. Each starts at the left margin and
// goes on through indented lines. "= x" is short for "return show(x)".
func corpusScripts(text string) []string {
	var scripts []string
	for line := range strings.Lines(text) {
		switch {
		case line[0] == ' ':
			scripts[len(scripts)-1] += line
		case line[0] == '=':
			scripts = append(scripts, "return show("+strings.TrimSpace(line[1:])+")")
		case line[0] != '\n' && !strings.HasPrefix(line, "--"):
			scripts = append(scripts, line)
		}
	}
	return scripts
}

func TestLuaCorpus(t *testing.T) {
	t.Parallel()
	paths, _ := filepath.Glob(filepath.Join(scriptsDir, "*.txt"))
	if len(paths) == 0 {
		t.Fatalf("%s has no scripts", scriptsDir)
	}
	p := newInterpreters(t)
	for _, path := range paths {
		p.subtest(t, strings.TrimSuffix(filepath.Base(path), ".txt"), func(t *testing.T) {
			for _, script := range corpusScripts(readFile(t, path)) {
				if reply := p.compare(script); failsToCompile(reply) {
					t.Errorf("%s\ntests nothing: %v", script, reply)
				}
			}
		})
	}
}

// caught returns an error as text, since Redis would let a line break in it end the reply.
func caught(script string) string {
	return "local ok, result = pcall(function(...) " + script + " end) return ok and result or 'caught ' .. show(result)"
}

func TestLuaRandomScripts(t *testing.T) {
	t.Parallel()
	p := newInterpreters(t)
	for _, rule := range []string{
		"program", "expression", "coercion", "layout", "syntax",
		"patterns", "formats", "slices", "tables", "maths", "json", "msgpack", "structs",
	} {
		p.subtest(t, rule, func(t *testing.T) {
			scripts, count, failures := luagen.New(*seed), *length/30, 0
			for range count {
				reply := p.compare(caught(scripts.Next(rule)))
				if failsToCompile(reply) || strings.HasPrefix(reply.Text, "caught") {
					failures++
				}
			}
			if failures > 20+count*2/3 {
				t.Errorf("%d of %d scripts end in an error, so the grammar reaches little else", failures, count)
			}
		})
	}
	p.subtest(t, "approximation", func(*testing.T) { p.compareApproximations(luagen.New(*seed), *length/10) })
}

// compareApproximations allows for the last bits, in which C libraries differ among themselves.
func (p *interpreters) compareApproximations(expressions *luagen.Generator, count int) {
	const tolerance = 2 // units in the last place
	for range count {
		script := "return show(" + expressions.Next("approximation") + ")"
		got, want := p.run(script)
		if want.IsError() || got.Text != want.Text && unitsApart(got.Text, want.Text) > tolerance {
			p.differ("%s\n got %v\nwant %v", script, got, want)
		}
	}
}

func unitsApart(a, b string) uint64 {
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	if errX != nil || errY != nil {
		return math.MaxUint64
	}
	return max(math.Float64bits(x), math.Float64bits(y)) - min(math.Float64bits(x), math.Float64bits(y))
}
