package lua_test

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"redoubt/internal/lua"
	"redoubt/test/harness"
)

var record = flag.Bool("record", false, "rewrite the outcomes in testdata with those of Redis")

// A file of the corpus has a script on each line, with ⏎ for its line breaks,
// and after it the outcome in Redis, indented.
const indent = "    "

type example struct{ line, outcome string }

func (e example) source() string { return strings.ReplaceAll(e.line, "⏎", "\n") }

func readFile(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	harness.Check(t, err)
	return string(text)
}

func corpusFiles(t testing.TB) []string {
	t.Helper()
	paths, err := filepath.Glob("testdata/*.txt")
	if len(paths) == 0 {
		t.Fatal("no corpus:", err)
	}
	return paths
}

func readExamples(t testing.TB, paths ...string) (examples []example) {
	t.Helper()
	for _, path := range paths {
		for line := range strings.Lines(readFile(t, path)) {
			line = strings.TrimSuffix(line, "\n")
			if outcome, ok := strings.CutPrefix(line, indent); ok {
				examples[len(examples)-1].outcome = outcome
			} else {
				examples = append(examples, example{line: line})
			}
		}
	}
	return examples
}

// printable escapes all but quotation marks.
func printable(s string) string {
	quoted := strconv.Quote(s)
	return strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`)
}

var errTooLong = errors.New("the script ran for too long")

// newDriver returns a function that gives a script's outcome here, within
// bounds. It fails only with errTooLong.
func newDriver(t testing.TB, work int) func(source string) (string, error) {
	t.Helper()
	l := lua.NewState()
	l.SetHook(work, func() error { return errTooLong })
	return driverOn(t, l)
}

func driverOn(t testing.TB, l *lua.State) func(source string) (string, error) {
	t.Helper()
	l.Globals().Register("setfenv", lua.Setfenv)
	methods := l.NewTable(0, 1) // none, but strings can be indexed
	methods.SetString("__index", methods.Value())
	l.SetStringMetatable(methods)
	chunk, err := l.Compile(readFile(t, "testdata/driver.lua"), "@user_script")
	harness.Check(t, err)
	driver := l.Load(chunk, l.Globals()).Value()
	l.SetMemoryLimit(16 << 20)
	argv := l.NewTable(1, 0)
	l.Globals().SetString("ARGV", argv.Value())
	l.Globals().SetReadOnly(true)
	return func(source string) (string, error) {
		argv.SetInt(1, lua.String(source))
		l.Push(driver)
		switch err := l.PCall(0, 1, lua.Nil); {
		case errors.Is(err, errTooLong):
			return "", err
		case err != nil:
			return "driver failed: " + err.Error(), nil
		}
		return printable(l.Pop().Text()), nil
	}
}

// newReference returns a function that gives a script's outcome in Redis.
func newReference(t *testing.T) func(source string) string {
	t.Helper()
	client := harness.Redis(t).New(t, "--lua-enable-deprecated-api", "yes").Start().Connect()
	driver := readFile(t, "testdata/driver.lua")
	return func(source string) string { return printable(client.Do("EVAL", driver, "0", source).Text) }
}

func TestCorpus(t *testing.T) {
	for _, path := range corpusFiles(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			if *record {
				recordOutcomes(t, path)
			}
			here := newDriver(t, 1e8)
			for _, e := range readExamples(t, path) {
				if got, err := here(e.source()); got != e.outcome {
					t.Errorf("%s\n got %s (%v)\nwant %s", e.line, got, err, e.outcome)
				}
			}
		})
	}
}

// Measuring clears the parts of stacks that it takes to be dead.
func TestMeasuringAtAnyMomentChangesNothing(t *testing.T) {
	l := lua.NewState()
	here, remaining := driverOn(t, l), 0
	l.SetHook(0, func() error {
		if remaining--; remaining > 0 {
			l.MemoryInUse()
			l.MeasureAtNextCharge()
		}
		return nil
	})
	for _, e := range readExamples(t, corpusFiles(t)...) {
		remaining = 1000
		if got, _ := here(e.source()); got != e.outcome {
			t.Errorf("%s\n got %s\nwant %s", e.line, got, e.outcome)
		}
	}
}

func recordOutcomes(t *testing.T, path string) {
	t.Helper()
	inRedis := newReference(t)
	var text []byte
	for _, e := range readExamples(t, path) {
		text = append(text, e.line+"\n"+indent+inRedis(e.source())+"\n"...)
	}
	harness.Check(t, os.WriteFile(path, text, 0o600))
}

func load(t testing.TB, l *lua.State, source string) lua.Value {
	t.Helper()
	chunk, err := l.Compile(source, "=t")
	harness.Check(t, err)
	return l.Load(chunk, l.Globals()).Value()
}

// run returns the first result of a script.
func run(t testing.TB, l *lua.State, source string) (lua.Value, error) {
	t.Helper()
	l.Push(load(t, l, source))
	if err := l.PCall(0, 1, lua.Nil); err != nil {
		return lua.Nil, err
	}
	return l.Pop(), nil
}

// FuzzCompile checks that no source makes the compiler or the machine panic,
// escape the bounds, or leave the State unfit for the next script.
func FuzzCompile(f *testing.F) {
	for _, e := range readExamples(f, corpusFiles(f)...) {
		f.Add(e.source())
	}
	here := newDriver(f, 200_000)
	f.Fuzz(func(t *testing.T, source string) {
		_, _ = here(source)
		if got, err := here("return 1 + 1"); got != "returns 2" {
			t.Fatalf("the next script gave %q, %v", got, err)
		}
	})
}
