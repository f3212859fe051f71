package command_test

import (
	"strings"
	"testing"

	"redoubt/internal/command/commandtest"
	"redoubt/internal/command/keycmd"
	"redoubt/internal/command/listcmd"
	"redoubt/internal/command/setcmd"
	"redoubt/internal/command/stringcmd"
)

// A collection is stored after its handler has run, and a key expires in the
// middle of one. Their events must still come in the order that Redis gives.
func TestEventsComeInOrder(t *testing.T) {
	for line, events := range map[string]string{
		"SMOVE set to a":           "srem set, del set, new to, sadd to",
		"LMOVE list to LEFT RIGHT": "new to, rpush to, lpop list, del list",
		"RPOPLPUSH list list":      "lpush list, rpop list",
		"SINTERSTORE list set no":  "keymiss no, del list",
		"SUNIONSTORE to no set":    "keymiss no, new to, sunionstore to",
		"MSET a 1 b 2 a 3":         "new a, set a, new b, set b, set a",
		"RENAME set list":          "new list, rename_from set, rename_to list",
		"MOVE set 1":               "new set@1, move_from set, move_to set@1",
		"GET old":                  "expired old, keymiss old",
		"SET old v EX 5":           "expired old, new old, set old, expire old",
		"LPUSH old a":              "expired old, new old, lpush old",
		"SWAPDB 0 2":               "swapped, swapped@2",
		"FLUSHDB":                  "flushed",
	} {
		h := commandtest.New(t, keycmd.Commands, keycmd.DatabaseCommands, listcmd.Commands, setcmd.Commands, stringcmd.Commands)
		for _, setup := range []string{"SADD set a", "RPUSH list a", "SET old v PX 1"} {
			h.Do(setup)
		}
		h.Keys.NowMs += 2
		h.ExpectEvents(line, strings.Split(events, ", ")...)
	}
}
