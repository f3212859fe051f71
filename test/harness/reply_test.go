package harness

import (
	"bufio"
	"strings"
	"testing"
)

func parse(wire string) (Reply, error) { return readReply(bufio.NewReader(strings.NewReader(wire))) }

func TestNotationTellsRepliesApart(t *testing.T) {
	for wire, want := range map[string]string{
		"+OK\r\n":                `+OK`,
		"+\"OK\"\r\n":            `+"\"OK\""`,
		"-ERR no\r\n":            `-ERR no`,
		"-ERR no \r\n":           `-"ERR no "`,
		":1\r\n":                 `:1`,
		":01\r\n":                `:01`,
		",1\r\n":                 `,1`,
		"$1\r\n1\r\n":            `"1"`,
		"$3\r\n\r\n\xff\r\n":     `"\r\n\xff"`,
		"=5\r\ntxt:1\r\n":        `="txt:1"`,
		"$-1\r\n":                `nil`,
		"*-1\r\n":                `nil-array`,
		"_\r\n":                  `null`,
		"*0\r\n":                 `[]`,
		"~0\r\n":                 `~[]`,
		"%1\r\n+a\r\n:1\r\n":     `{+a :1}`,
		"*2\r\n+a\r\n+b\r\n":     `[+a +b]`,
		"*1\r\n+a +b\r\n":        `[+"a +b"]`,
		"*1\r\n*1\r\n+a]\r\n":    `[[+"a]"]]`,
		"*2\r\n*0\r\n$0\r\n\r\n": `[[] ""]`,
	} {
		if got, err := parse(wire); err != nil || got.String() != want {
			t.Errorf("%q reads as %v, %v; want %s", wire, got, err, want)
		}
	}
}

func TestSloppyRepliesAreRefused(t *testing.T) {
	for _, wire := range []string{"+OK\n", "\n", "$01\r\na\r\n", "$1\r\nab\r\n", "*+1\r\n:1\r\n", "*2\r\n:1\r\n", "~-1\r\n", "_x\r\n", "+O"} {
		if got, err := parse(wire); err == nil || IsHangUp(err) {
			t.Errorf("%q reads as %v, %v", wire, got, err)
		}
	}
}
