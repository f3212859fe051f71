package pattern

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// find returns the ends of the match and of its captures, as package regexp does.
func find(text, subject string, work func(int)) ([]int, error) {
	p, m := Compile(text), Matcher{Work: work}
	if found, err := m.Find(p, subject, 0); !found {
		return nil, err
	}
	ends := []int{m.Whole.Start, m.Whole.End}
	for i, kind := range p.Captures() {
		span := m.Captures[i]
		if kind != Text {
			span.End = span.Start
		}
		ends = append(ends, span.Start, span.End)
	}
	return ends, nil
}

func ignoreWork(int) {}

func TestWhatRegexpLacks(t *testing.T) {
	for _, c := range []struct{ text, subject, want string }{
		{"%b()", "x(a(b))c)", "[1 7] <nil>"},
		{"%b()", "(()", "[1 3] <nil>"},
		{"%b''", "a'b'c'", "[1 4] <nil>"},
		{"%f[%w]%w+%f[%z]", "one two", "[4 7] <nil>"},
		{"(%a+) %1", "ab cd cd", "[3 8 3 5] <nil>"},
		{"()%1", "a", "[] <nil>"},
		{"a\x00b", "ac", "[0 1] <nil>"},
		{"a[", "b", "[] <nil>"},
		{"a[", "a", "[] malformed pattern (missing ']')"},
		{"%", "", "[] malformed pattern (ends with '%')"},
		{"%fa", "", "[] missing '[' after '%f' in pattern"},
		{"%b(", "", "[] unbalanced pattern"},
		{")", "", "[] invalid pattern capture"},
		{"(%1)", "", "[] invalid capture index"},
		{strings.Repeat("()", MaxCaptures+1), "", "[] too many captures"},
		{strings.Repeat("a?", 200_000), strings.Repeat("a", 200_000), "[0 200000] <nil>"},
	} {
		if got := fmt.Sprint(find(c.text, c.subject, ignoreWork)); got != c.want {
			t.Errorf("%.40q in %.40q gives %s, not %s", c.text, c.subject, got, c.want)
		}
	}
}

// drawPattern returns a pattern, and the regular expression that means the same.
func drawPattern(rng *rand.Rand) (text, expression string) {
	singles := [][2]string{
		{"a", "a"}, {"b", "b"}, {"ab", "ab"}, {".", "."}, {"%.", `\.`}, {"%a", "[[:alpha:]]"}, {"%D", `\D`}, {"%s", `\s`},
		{"%p", "[[:punct:]]"}, {"[^a]", "[^a]"}, {"[a-c%d]", `[a-c\d]`}, {"[]-]", `[\]\-]`},
	}
	repeats := [][2]string{{"", ""}, {"", ""}, {"*", "*"}, {"+", "+"}, {"?", "?"}, {"-", "*?"}}
	for range 1 + rng.IntN(4) {
		single, repeat := singles[rng.IntN(len(singles))], repeats[rng.IntN(len(repeats))]
		text, expression = text+single[0]+repeat[0], expression+single[1]+repeat[1]
		around := []string{"%s", "%s", "(%s)", "%s()"}[rng.IntN(4)]
		text, expression = fmt.Sprintf(around, text), fmt.Sprintf(around, expression)
	}
	anchors := []string{"%s", "%s", "^%s", "%s$"}[rng.IntN(4)]
	return fmt.Sprintf(anchors, text), fmt.Sprintf(anchors, expression)
}

func TestAgreesWithRegexp(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		text, expression := drawPattern(rng)
		model := regexp.MustCompile(expression)
		for range 10 {
			subject := make([]byte, rng.IntN(10))
			for i := range subject {
				subject[i] = "aaabbc1 .]-"[rng.IntN(11)]
			}
			got, err := find(text, string(subject), ignoreWork)
			if want := model.FindSubmatchIndex(subject); err != nil || !slices.Equal(got, want) {
				t.Fatalf("%q in %q gives %v %v, not %v", text, subject, got, err, want)
			}
		}
	}
}

func FuzzFind(f *testing.F) {
	f.Add("^(%a+)=(.-)%s*$", "key=value ")
	f.Add("%f[^%z]%b()()[]%]a-z]?(.)%2", "(a(b))]cc")
	f.Add("a*a*a*a*a*a*b[", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa")
	tooLong := errors.New("too long")
	f.Fuzz(func(t *testing.T, text, subject string) {
		defer func() {
			if r := recover(); r != nil && r != any(tooLong) {
				panic(r)
			}
		}()
		if steps := len(Compile(text).steps); steps > mostSteps(text) {
			t.Errorf("%q has %d steps, which is more than was charged for", text, steps)
		}
		budget := 100_000
		ends, _ := find(text, subject, func(units int) {
			if budget -= units; budget < 0 {
				panic(tooLong)
			}
		})
		for span := range slices.Chunk(ends, 2) {
			if !slices.IsSorted([]int{0, ends[0], span[0], span[1], ends[1], len(subject)}) {
				t.Errorf("%q in %q gives %v", text, subject, ends)
			}
		}
	})
}
