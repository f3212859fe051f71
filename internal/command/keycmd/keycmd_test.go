package keycmd

import (
	"fmt"
	"testing"

	"redoubt/internal/command/commandtest"
	"redoubt/internal/command/stringcmd"
)

func in(ms int64) string { return fmt.Sprint(commandtest.StartMs + ms) }

// newHarness holds k, and brief, which has five seconds to live.
func newHarness(t *testing.T) *commandtest.Harness {
	h := commandtest.New(t, Commands, DatabaseCommands, stringcmd.Commands)
	h.Do("SET k lasting")
	h.Do("SET brief passing EX 5")
	return h
}

func TestAnExpiryIsLoggedAsATimeOrADeletion(t *testing.T) {
	for line, effect := range map[string]string{
		"EXPIRE k 2":            "PEXPIREAT k " + in(2000),
		"PEXPIRE k 2 NX":        "PEXPIREAT k " + in(2),
		"EXPIRE brief 9 GT":     "PEXPIREAT brief " + in(9000),
		"EXPIREAT k 1900000000": "PEXPIREAT k 1900000000000",
		"EXPIRE k 0":            "DEL k",
		"PEXPIREAT k 0":         "DEL k",
		"EXPIRE brief -1 LT":    "DEL brief",
	} {
		newHarness(t).ExpectLogged(line, effect)
	}
}

func TestOtherChangesAreLoggedAsSent(t *testing.T) {
	for _, line := range []string{
		"DEL k none", "UNLINK k", "PERSIST brief", "RENAME k brief", "RENAMENX k new", "MOVE k 1",
		"COPY k k DB 1", "COPY k brief REPLACE", "FLUSHDB", "FLUSHALL ASYNC", "SWAPDB 0 1",
	} {
		newHarness(t).ExpectLogged(line, line)
	}
}

func TestRefusedChangesLeaveNoTrace(t *testing.T) {
	h := newHarness(t)
	for _, line := range []string{
		"DEL none", "PERSIST k", "EXPIRE none 1", "EXPIRE k 1 XX", "EXPIRE k 1 GT", "EXPIRE brief 1 NX",
		"EXPIRE k 9223372036854775807", "PEXPIRE k 9223372036854775807", "RENAME k k", "RENAME none k",
		"RENAMENX k k", "RENAMENX k brief", "MOVE k 0", "MOVE k 16", "MOVE none 1", "COPY k k REPLACE",
		"COPY k brief", "COPY none k REPLACE", "FLUSHDB NOW", "SWAPDB 0 16", "SELECT 16",
	} {
		h.ExpectLogged(line)
		h.Expect("MGET k brief", "*2 $7 lasting $7 passing")
	}
}

func TestTheExpiryTravelsWithTheValue(t *testing.T) {
	h := newHarness(t)
	h.Do("COPY brief copy")
	h.Expect("PTTL copy", ":5000")
	h.Do("RENAME k copy")
	h.Expect("PTTL copy", ":-1")
	h.Do("MOVE brief 1")
	h.Do("SWAPDB 0 1")
	h.Expect("PTTL brief", ":5000")
	h.Expect("DBSIZE", ":1")
}

func TestATargetThatExpiredIsDeletedInItsOwnDatabase(t *testing.T) {
	h := newHarness(t)
	h.Keys.NowMs += 6000
	h.Do("SELECT 1")
	h.Do("SET brief new")
	h.ExpectLogged("MOVE brief 0", "DEL brief", "SELECT 1", "MOVE brief 0", "SELECT 0")
}

func TestListingsPassOverExpiredKeys(t *testing.T) {
	h := newHarness(t)
	h.Keys.NowMs += 6000
	h.Expect("KEYS *", "*1 $1 k")
	h.Expect("SCAN 0", "*2 $1 0 *1 $1 k")
	h.Expect("RANDOMKEY", "$1 k")
}

func TestTheFastPathAllocatesNothing(t *testing.T) {
	h := newHarness(t)
	h.ExpectNoAllocations("SET new v", "EXISTS new", "DEL new", "DEL new")
	h.ExpectNoAllocations("EXPIRE k 10", "TTL k", "PERSIST k")
}

func TestAskingAboutAKeyIsNoUseOfIt(t *testing.T) {
	h := commandtest.New(t, Commands, stringcmd.Commands)
	h.Do("SET k v")
	h.Keys.NowMs += 60_000
	for _, line := range []string{"EXISTS k", "TYPE k", "TTL k", "PEXPIRETIME k", "TOUCH k"} {
		h.Keys.NoTouch = line == "TOUCH k" // which overrules CLIENT NO-TOUCH
		h.Do(line)
		if _, usage := h.Keys.Inspect([]byte("k")); (usage.IdleMs == 0) != (line == "TOUCH k") {
			t.Errorf("after %s the key has been idle for %d ms", line, usage.IdleMs)
		}
	}
}
