package words

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func split(t *testing.T, line string) []string {
	t.Helper()
	words, err := Split([]byte(line))
	if err != nil {
		t.Fatalf("Split(%q): %v", line, err)
	}
	var texts []string
	for _, word := range words {
		if word == nil {
			t.Errorf("Split(%q) has a nil word", line)
		}
		texts = append(texts, string(word))
	}
	return texts
}

func TestSplit(t *testing.T) {
	for line, want := range map[string][]string{
		"":                   nil,
		" \t\r\n\v\f":        nil,
		" set\tk  v\r\n":     {"set", "k", "v"},
		"\va\vb":             {"a\vb"},
		"a\x00b c":           {"a\x00b", "c"},
		`a\n`:                {`a\n`},
		`"" ''`:              {"", ""},
		`"a b" 'c d'`:        {"a b", "c d"},
		`key="a b" c`:        {"key=a b", "c"},
		`"\n\r\t\b\a\"\\\q"`: {"\n\r\t\b\a\"\\q"},
		`"\x41\xfF\x4g\x4"`:  {"A\xffx4gx4"},
		`'it\'s \n "\x41"'`:  {`it's \n "\x41"`},
	} {
		if got := split(t, line); !slices.Equal(got, want) {
			t.Errorf("Split(%q) = %q, want %q", line, got, want)
		}
	}
}

func TestSplitRefusesUnbalancedQuotes(t *testing.T) {
	for _, line := range []string{`"`, `a 'b`, `it's`, `"a"b`, `'a''b'`, `"a\"`, `"a\`, `'a\\'`} {
		if _, err := Split([]byte(line)); !errors.Is(err, ErrUnbalancedQuotes) {
			t.Errorf("Split(%q): error %v", line, err)
		}
	}
}

func TestGrowingAWordLeavesTheNextAlone(t *testing.T) {
	words, _ := Split([]byte("a b"))
	words[0] = append(words[0], 'x')
	if string(words[1]) != "b" {
		t.Errorf("the second word became %q", words[1])
	}
}

func TestQuote(t *testing.T) {
	for word, want := range map[string]string{"": `""`, "/a/b.rdb": "/a/b.rdb", "#a": `"#a"`, "a\n\xff": `"a\n\xff"`} {
		if got := Quote(word); got != want {
			t.Errorf("Quote(%q) = %s, want %s", word, got, want)
		}
	}
}

func TestSplitUndoesQuote(t *testing.T) {
	const alphabet = "ax41n \t\r\n\v\a\b\"'\\#\x00\x7f\xc3\xa9"
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var want, quoted []string
		for range random.IntN(4) {
			word := make([]byte, random.IntN(6))
			for i := range word {
				word[i] = alphabet[random.IntN(len(alphabet))]
			}
			want, quoted = append(want, string(word)), append(quoted, Quote(string(word)))
		}
		line := strings.Join(quoted, " ")
		if strings.ContainsFunc(line, func(r rune) bool { return r < ' ' || r > '~' }) {
			t.Fatalf("%q is not printable ASCII", line)
		}
		if got := split(t, line); !slices.Equal(got, want) {
			t.Fatalf("Split(%s) = %q, want %q", line, got, want)
		}
	}
}
