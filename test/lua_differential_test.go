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

// compare notes the scripts whose replies do not agree, and returns Redis's.
func (p *interpreters) compare(scripts []string, agree func(got, want harness.Reply) bool) (wants []harness.Reply) {
	for batch := range slices.Chunk(scripts, 100) {
		var requests strings.Builder
		for _, script := range batch {
			requests.WriteString(harness.Encode("EVAL", p.prelude+script, "0"))
		}
		harness.Check(p.t, p.ours.Write(requests.String()))
		harness.Check(p.t, p.redis.Write(requests.String()))
		for _, script := range batch {
			got, errOurs := p.ours.Read()
			want, errRedis := p.redis.Read()
			if errOurs != nil || errRedis != nil {
				p.t.Fatalf("at or soon after\n%s\nours: %v\nRedis: %v", script, errOurs, errRedis)
			}
			if wants = append(wants, want); !agree(got, want) {
				p.noteDifference(script, got.String(), want.String())
			}
		}
	}
	return wants
}

func (p *interpreters) noteDifference(script, got, want string) {
	same := 0
	for same < min(len(got), len(want)) && got[same] == want[same] {
		same++
	}
	from := max(0, same-150)
	p.differences = append(p.differences, fmt.Sprintf("%s\nfrom byte %d:\n got %.400s\nwant %.400s", script, from, got[from:], want[from:]))
}

func sameBytes(got, want harness.Reply) bool { return got.String() == want.String() }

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
			scripts := corpusScripts(readFile(t, path))
			for i, reply := range p.compare(scripts, sameBytes) {
				if failsToCompile(reply) {
					t.Errorf("%s\ntests nothing: %v", scripts[i], reply)
				}
			}
		})
	}
}

// drawScripts catches their errors, since Redis lets a line break in one end the reply.
func drawScripts(rule string, count int) []string {
	generator, scripts := luagen.New(*seed), make([]string, count)
	for i := range scripts {
		scripts[i] = "local ok, result = pcall(function(...) " + generator.Next(rule) + " end) return ok and result or 'caught ' .. show(result)"
	}
	return scripts
}

func TestLuaRandomScripts(t *testing.T) {
	t.Parallel()
	p := newInterpreters(t)
	for _, rule := range []string{
		"program", "expression", "coercion", "layout", "syntax",
		"patterns", "formats", "slices", "tables", "maths", "approximation", "json", "msgpack", "structs",
	} {
		p.subtest(t, rule, func(t *testing.T) {
			agree := sameBytes
			if rule == "approximation" {
				agree = nearlySameNumber
			}
			replies, failures := p.compare(drawScripts(rule, *length/40), agree), 0
			for _, reply := range replies {
				if reply.IsError() || strings.HasPrefix(reply.Text, "caught") {
					failures++
				}
			}
			if failures > 20+len(replies)/2 {
				t.Errorf("%d of %d scripts end in an error, so the grammar reaches little else", failures, len(replies))
			}
		})
	}
}

// nearlySameNumber allows for the last bits, in which C libraries differ among themselves.
func nearlySameNumber(got, want harness.Reply) bool {
	const tolerance = 2 // units in the last place
	x, errX := strconv.ParseFloat(got.Text, 64)
	y, errY := strconv.ParseFloat(want.Text, 64)
	a, b := math.Float64bits(x), math.Float64bits(y)
	return sameBytes(got, want) || errX == nil && errY == nil && max(a, b)-min(a, b) <= tolerance
}
