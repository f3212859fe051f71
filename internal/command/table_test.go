package command

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
)

var testTable = NewTable(Family{Group: "test", Commands: []Spec{
	{Name: "get", Arity: 2, Flags: ReadOnly | Fast, Keys: FirstKey(RO)},
	{Name: "mset", Arity: -3, Flags: Write, Keys: Keys(KeyRange(1, -1, 2, OW))},
	{Name: "store", Arity: -4, Flags: Write, Keys: Keys(Key(1, OW), CountedKeys(2, RO))},
	{Name: "dbsize", Arity: 1, Flags: ReadOnly | AllKeys},
	{Name: "select", Arity: 2},
	{Name: "object", Arity: -2, Subcommands: []Spec{
		{Name: "encoding", Arity: 3, Flags: ReadOnly, Keys: Keys(Key(2, RO))},
		{Name: "freq", Arity: 3, Flags: ReadOnly, Keys: Keys(Key(2, RO))},
	}},
}})

func argsOf(line string) [][]byte { return bytes.Fields([]byte(line)) }

func TestTableResolvesOrRefuses(t *testing.T) {
	long := strings.Repeat("x", 200)
	for line, want := range map[string]string{
		"GeT k":           "get",
		"OBJECT Freq k":   "object|freq",
		"object help":     "object|help",
		"get":             "ERR wrong number of arguments for 'get' command",
		"object":          "ERR wrong number of arguments for 'object' command",
		"object freq":     "ERR wrong number of arguments for 'object|freq' command",
		"object nope":     "ERR unknown subcommand 'nope'. Try OBJECT HELP.",
		"object|freq k k": "ERR unknown command 'object|freq', with args beginning with: 'k' 'k' ",
		long + " " + long: fmt.Sprintf("ERR unknown command '%[1]s', with args beginning with: '%[1]s' ", long[:maxQuotedBytes]),
	} {
		var got string
		spec := testTable.Resolve(argsOf(line))
		if err := testTable.Refusal(spec, argsOf(line)); err != nil {
			got = err.Error()
		} else {
			got = spec.FullName
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestTableCompletesSpecs(t *testing.T) {
	for id, spec := range testTable.All() {
		if spec.ID != id || spec.Group != "test" || testTable.Find([]byte(spec.FullName)) != spec {
			t.Errorf("command %d: %+v", id, spec)
		}
	}
	store := testTable.Find([]byte("store"))
	if got := fmt.Sprint(store.Flags.Names(), store.Categories.Names()); got != "[write movablekeys] [write slow]" {
		t.Errorf("store has %s", got)
	}
}

func TestTableRefusesANameDeclaredTwice(t *testing.T) {
	defer func() {
		if cause := recover(); cause != "command declared twice: get" {
			t.Errorf("got %v", cause)
		}
	}()
	family := Family{Commands: []Spec{{Name: "get"}}}
	NewTable(family, family)
}

func TestKeysIn(t *testing.T) {
	for line, want := range map[string]string{
		"mset a 1 b 2":                  "a b",
		"mset a 1 b":                    "a b",
		"object freq a":                 "a",
		"store a 2 b c option":          "a b c",
		"store a 3 b c":                 "a",
		"store a 0 b":                   "a",
		"store a 9223372036854775807 b": "a",
	} {
		keys := slices.Collect(testTable.Resolve(argsOf(line)).KeysIn(argsOf(line)))
		if got := string(bytes.Join(keys, []byte(" "))); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}
