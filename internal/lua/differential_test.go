package lua_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	seed   = flag.Uint64("seed", 1, "the seed of the random tests")
	rounds = flag.Int("rounds", 500, "how many scripts each random test makes")
)

var address = regexp.MustCompile(`: 0x[0-9a-f]+`)

// compareWithRedis runs random scripts in Redis, if they end soon enough here.
func compareWithRedis(t *testing.T, script func(*rand.Rand) string) {
	t.Helper()
	here, inRedis := newDriver(t, 1e6), newReference(t)
	random := rand.New(rand.NewPCG(*seed, 0))
	compared := 0
	for range *rounds {
		source := script(random)
		got, err := here(source)
		if err != nil {
			continue
		}
		compared++
		if want := inRedis(source); address.ReplaceAllString(got, "") != address.ReplaceAllString(want, "") {
			t.Fatalf("with -seed %d:\n%s\n got %s\nwant %s", *seed, source, got, want)
		}
	}
	if compared < *rounds*9/10 {
		t.Errorf("only %d of %d scripts ended in time", compared, *rounds)
	}
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func TestTablesHaveTheOrderAndLengthOfRedis(t *testing.T) {
	compareWithRedis(t, func(random *rand.Rand) string {
		size := pick(random, 3, 8, 20, 70)
		key := func() string {
			n := random.IntN(size)
			return pick(random, fmt.Sprint(n), fmt.Sprint(n), fmt.Sprint(n+1), fmt.Sprint(float64(n)/-4-1),
				fmt.Sprintf("'k%d'", n), fmt.Sprintf("'%s\\200'", strings.Repeat("long", n)), fmt.Sprint(n%2 == 0))
		}
		value := func() string { return pick(random, "1", "2", "3", "nil") }
		var s strings.Builder
		s.WriteString("local s, t = '', {")
		for range random.IntN(size) {
			s.WriteString(pick(random, "", "["+key()+"]=") + value() + ",")
		}
		s.WriteString(pick(random, "", "", "unpack({1, nil, 3}, 1, 3)") + "}\n")
		for range random.IntN(2 * size) {
			set := "t[" + key() + "] = " + value()
			s.WriteString(pick(random, set, set, set, "t[#t + 1] = 1", "t[#t] = nil", "s = s .. #t") + " ")
		}
		// Collecting a key without a value changes where Lua puts it next time.
		return "collectgarbage('stop') " + s.String() + "return s, dump(t), collectgarbage('restart')"
	})
}

var token = regexp.MustCompile(`\s*([\w.]+|"[^"]*"|[=~<>]=|\S)`)

// Redis has its own pcall, which differs when it is given nothing.
var emptyPCall = regexp.MustCompile(`pcall([\s(]*\))`)

// Damaging the corpus yields odd programs, and errors of every kind on every line.
func TestDamagedScriptsEndAsInRedis(t *testing.T) {
	var scripts [][]string
	for _, e := range readExamples(t, "testdata/language.txt", "testdata/errors.txt") {
		// Where rep hits a limit depends on the driver.
		if !strings.Contains(e.line, "rep(") {
			scripts = append(scripts, token.FindAllString(e.source(), -1))
		}
	}
	compareWithRedis(t, func(random *rand.Rand) string {
		tokens := slices.Clone(pick(random, scripts...))
		for range 1 + random.IntN(2) {
			at := random.IntN(len(tokens))
			tokens[at] = pick(random, "", " nil", " x", "\n"+tokens[at], " "+pick(random, tokens...))
		}
		return emptyPCall.ReplaceAllString(strings.Join(tokens, ""), "type$1")
	})
}

func TestPowersPrintAsInRedis(t *testing.T) {
	compareWithRedis(t, func(random *rand.Rand) string {
		number := func() string {
			f := random.NormFloat64()
			return pick(random, fmt.Sprint(f), fmt.Sprint(f*100), fmt.Sprint(1+f/1e4), fmt.Sprint(int(f*20)),
				fmt.Sprint(int(f*400)), pick(random, "0", "2", "0.5", "10", "1/0", "-1/0", "1e300", "1e-300"))
		}
		return fmt.Sprintf("local a, b = %s, %s; return a ^ b, a %% b", number(), number())
	})
}
