package dumpcmd

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"redoubt/internal/command/commandtest"
	"redoubt/internal/command/hashcmd"
	"redoubt/internal/command/keycmd"
	"redoubt/internal/command/stringcmd"
	"redoubt/internal/keyspace"
)

func newHarness(t *testing.T) *commandtest.Harness {
	return commandtest.New(t, Commands, keycmd.Commands, stringcmd.Commands, hashcmd.Commands)
}

// dumped runs a command that makes the key "source", and returns its payload, raw and as a word.
func dumped(h *commandtest.Harness, line string) (raw, word string) {
	h.Do(line)
	raw = payloadOf(h, "source")
	return raw, asWord(raw)
}

func payloadOf(h *commandtest.Harness, key string) string {
	h.Do("DUMP " + key)
	_, payload, _ := strings.Cut(strings.TrimSuffix(string(h.Reply.Bytes), "\r\n"), "\r\n")
	return payload
}

func asWord(raw string) string {
	word := []byte{'"'}
	for _, b := range []byte(raw) {
		word = fmt.Appendf(word, `\x%02x`, b)
	}
	return string(word) + `"`
}

func TestTheLogGetsAnAbsoluteTime(t *testing.T) {
	h := newHarness(t)
	raw, payload := dumped(h, "SET source v")
	h.ExpectLogged("RESTORE a 0 "+payload, "RESTORE a 0 "+raw)
	h.ExpectLogged("RESTORE a 5 "+payload+" REPLACE FREQ 3", "RESTORE a 1800000000005 "+raw+" REPLACE FREQ 3 ABSTTL")
	h.ExpectLogged("RESTORE b 1800000000001 "+payload+" ABSTTL", "RESTORE b 1800000000001 "+raw+" ABSTTL")
	h.ExpectLogged("RESTORE c 1800000000000 " + payload + " ABSTTL")
	h.ExpectLogged("RESTORE b 1 "+payload+" ABSTTL REPLACE", "DEL b")
	h.Keys.NowMs += 6
	h.ExpectLogged("RESTORE a 0 "+payload, "DEL a", "RESTORE a 0 "+raw)
}

func TestReplayKeepsAKeyWhateverItsAge(t *testing.T) {
	h := newHarness(t)
	_, payload := dumped(h, "SET source v")
	h.Keys.Expiry = keyspace.KeepExpired
	h.Expect("RESTORE k 7 "+payload+" ABSTTL", "+OK")
	h.Expect("PEXPIRETIME k", ":7")
}

func TestAnOverflowingTimeLeavesTheKey(t *testing.T) {
	h := newHarness(t)
	_, payload := dumped(h, "SET source v")
	h.Expect(fmt.Sprint("RESTORE source ", math.MaxInt64, " ", payload, " REPLACE"), "-ERR invalid expire time in 'restore' command")
	h.Expect("GET source", "$1 v")
}

func TestFieldsThatExpiredOnTheWayAreLoggedAfterTheirKey(t *testing.T) {
	h := newHarness(t)
	h.Do("HSET source stays v")
	raw, payload := dumped(h, "HSETEX source PX 5 FIELDS 1 goes v")
	h.Keys.NowMs += 6
	h.ExpectLogged("RESTORE k 0 "+payload+" IDLETIME 9", "RESTORE k 0 "+raw+" IDLETIME 9")
	h.ExpectLogged("HLEN k", "HDEL k goes")
}

func TestIdlenessIsExactToTheSecondAndSaturates(t *testing.T) {
	const days94 = 94 * 24 * 3600
	h := newHarness(t)
	_, payload := dumped(h, "SET source v")
	idleAfter := func(seconds int64) int64 {
		h.Expect(fmt.Sprint("RESTORE k 0 ", payload, " REPLACE IDLETIME ", seconds), "+OK")
		_, usage := h.Keys.Inspect([]byte("k"))
		return usage.IdleMs / 1000
	}
	for seconds := range int64(300) {
		if h.Keys.NowMs += 7; idleAfter(seconds) != seconds {
			t.Fatalf("%d seconds show as %d", seconds, idleAfter(seconds))
		}
	}
	if got := idleAfter(math.MaxInt64); got < days94 {
		t.Errorf("the longest idleness shows as %d seconds", got)
	}
}

func TestEvents(t *testing.T) {
	h := newHarness(t)
	_, payload := dumped(h, "SET source v")
	h.ExpectEvents("DUMP missing", "keymiss missing")
	h.ExpectEvents("RESTORE source 100 "+payload+" REPLACE", "new source", "restore source")
	h.ExpectEvents("RESTORE source 1 "+payload+" REPLACE ABSTTL", "del source")
	h.ExpectEvents("RESTORE source 1 " + payload + " REPLACE ABSTTL")
}
