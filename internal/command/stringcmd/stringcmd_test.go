package stringcmd

import (
	"fmt"
	"strings"
	"testing"

	"redoubt/internal/command/commandtest"
	"redoubt/internal/command/keycmd"
)

func in(ms int64) string { return fmt.Sprint(commandtest.StartMs + ms) }

// newHarness holds k, which is "10", and brief, which is the same for five seconds.
func newHarness(t *testing.T) *commandtest.Harness {
	h := commandtest.New(t, Commands, keycmd.Commands)
	h.Do("SET k 10")
	h.Do("SET brief 10 EX 5")
	return h
}

func TestEffectsDependOnNeitherTheClockNorArithmetic(t *testing.T) {
	for line, effect := range map[string]string{
		"SET k v EX 2":               "SET k v PXAT " + in(2000),
		"SET k v XX GET":             "SET k v",
		"SET brief v KEEPTTL":        "SET brief v PXAT " + in(5000),
		"SETEX k 2 v":                "SET k v PXAT " + in(2000),
		"PSETEX k 2 v":               "SET k v PXAT " + in(2),
		"GETSET brief v":             "SET brief v",
		"SET k v IFEQ 10":            "SET k v",
		"SET brief v IFNE 1 KEEPTTL": "SET brief v PXAT " + in(5000),
		"DELEX k IFEQ 10":            "DEL k",
		"GETDEL k":                   "DEL k",
		"GETEX k PX 7":               "PEXPIREAT k " + in(7),
		"GETEX k EXAT 1":             "DEL k",
		"GETEX brief PERSIST":        "PERSIST brief",
		"INCRBYFLOAT k 0.1":          "SET k 10.1",
		"INCRBYFLOAT brief -1.5e0":   "SET brief 8.5 PXAT " + in(5000),
	} {
		newHarness(t).ExpectLogged(line, effect)
	}
}

func TestDeterministicCommandsAreLoggedAsSent(t *testing.T) {
	for _, line := range []string{
		"SET k v", "SETNX new v", "MSET a 1 b 2", "MSETNX a 1 b 2", "INCR k", "DECRBY new 2", "APPEND k x", "SETRANGE k 9 x",
	} {
		newHarness(t).ExpectLogged(line, line)
	}
}

func TestCommandsThatChangeNothingLogNothing(t *testing.T) {
	h := newHarness(t)
	for _, line := range []string{
		"GET k", "MGET k new", "LCS k brief", "GETEX k", "GETEX k PERSIST", "GETEX new EX 1", "GETDEL new",
		"SET k v NX", "SET new v XX", "SET k v EX 0", "SET k v EX 9223372036854775807", "SETNX k v",
		"MSETNX new v k v", "MSET k v new", "INCRBY k 9223372036854775807", "INCRBYFLOAT k inf",
		`SETRANGE new 5 ""`, "SETRANGE k 536870912 x", "SETRANGE k 9223372036854775807 x",
	} {
		h.ExpectLogged(line)
		h.Expect("MGET k new", "*2 $2 10 $-1")
	}
}

func TestEditsKeepTheExpiryAndSpareACopy(t *testing.T) {
	for _, paddingBytes := range []int{0, 100, 10_000} { // a number, an entry and a box
		h, padding := newHarness(t), strings.Repeat("p", paddingBytes)
		h.Do(`APPEND brief "` + padding + `"`)
		h.Do("COPY brief copy")
		h.Do("SETRANGE brief 0 2")
		h.Do("APPEND brief a")
		h.Do("APPEND copy b")
		h.Expect("GET brief", fmt.Sprintf("$%d 20%sa", paddingBytes+3, padding))
		h.Expect("GET copy", fmt.Sprintf("$%d 10%sb", paddingBytes+3, padding))
		h.Expect("PTTL brief", ":5000")
	}
}

func TestPaddingNeverShowsAnEarlierValue(t *testing.T) {
	h := newHarness(t)
	h.Do("SET k " + strings.Repeat("x", 9000))
	h.Do("SET k " + strings.Repeat("y", 8000))
	h.Do("SETRANGE k 8003 z")
	h.Expect("GETRANGE k 7999 -1", "$5 y\x00\x00\x00z")
}

func TestTheFastPathAllocatesNothing(t *testing.T) {
	h := newHarness(t)
	h.ExpectNoAllocations("GET k", "GET none", "MGET k brief", "INCR k")
	h.ExpectNoAllocations("SET text short", "SET text "+strings.Repeat("long", 100), "GET text", "SET text 5")
	h.ExpectNoAllocations("SET brief v EX 10", "SETEX brief 10 v", "SET brief v XX PX 10")
}
