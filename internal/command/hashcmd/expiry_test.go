package hashcmd

import (
	"fmt"
	"strings"
	"testing"

	"redoubt/internal/command/commandtest"
	"redoubt/internal/command/keycmd"
	"redoubt/internal/keyspace"
	"redoubt/internal/types"
)

// inBothForms runs a test on small hashes, and on hashes that are all large.
func inBothForms(t *testing.T, test func(*testing.T, *commandtest.Harness)) {
	for name, limits := range map[string]*types.Limits{"small": &types.DefaultLimits, "large": {}} {
		t.Run(name, func(t *testing.T) {
			h := commandtest.New(t, Commands, keycmd.Commands)
			h.Limits = limits
			test(t, h)
		})
	}
}

// expectTraces runs a command on the key h, and checks what it logs and the names of its events.
func expectTraces(t *testing.T, h *commandtest.Harness, line, effects, eventNames string) {
	t.Helper()
	var events []string
	for name := range strings.FieldsSeq(eventNames) {
		events = append(events, name+" h")
	}
	h.ExpectEvents(line, events...)
	if got := strings.Join(h.Logged(), ", "); got != effects {
		t.Errorf("%s logged %q, want %q", line, got, effects)
	}
}

// The events are those that Redis 8.8 publishes for the same commands.
func TestEffectsNeedNoClockAndEventsAreRedis(t *testing.T) {
	inBothForms(t, func(t *testing.T, h *commandtest.Harness) {
		for _, step := range [][3]string{
			{"HSETEX h EX 0 FIELDS 1 a 1", "HDEL h a", "new hset hdel del"},
			{"HSETEX h FXX FIELDS 1 a 1", "", ""},
			{"HSETEX h FNX EX 1 FIELDS 2 a 1 b 2", "HSETEX h PXAT 1800000001000 FIELDS 2 a 1 b 2", "new hset hexpire"},
			{"HSETEX h KEEPTTL FIELDS 2 c 3 d 4", "HSETEX h KEEPTTL FIELDS 2 c 3 d 4", "hset"},
			{"HINCRBYFLOAT h a 0.5", "HSETEX h KEEPTTL FIELDS 1 a 1.5", "hincrbyfloat"},
			{"HINCRBY h b 1", "HINCRBY h b 1", "hincrby"},
			{"HPEXPIRE h 7 NX FIELDS 3 a c z", "HPEXPIREAT h 1800000000007 FIELDS 1 c", "hexpire"},
			{"HPEXPIRE h 7 NX FIELDS 1 c", "", ""},
			{"HPERSIST h FIELDS 1 c", "HPERSIST h FIELDS 1 c", "hpersist"},
			{"HPERSIST h FIELDS 1 c", "", ""},
			{"HGETEX h PX 9 FIELDS 2 c z", "HPEXPIREAT h 1800000000009 FIELDS 1 c", "hexpire"},
			{"HGETEX h FIELDS 1 c", "", ""},
			{"HGETEX h PERSIST FIELDS 1 c", "HPERSIST h FIELDS 1 c", "hpersist"},
			{"HGETEX h PERSIST FIELDS 1 c", "", ""},
			{"HGETEX h EX 0 FIELDS 2 c c", "HDEL h c", "hdel"},
			{"HGETDEL h FIELDS 1 d", "HGETDEL h FIELDS 1 d", "hdel"},
			{"HEXPIRE h 0 FIELDS 2 a b", "HDEL h a b", "hdel del"},
		} {
			expectTraces(t, h, step[0], step[1], step[2])
		}
	})
}

func TestALookupRemovesExpiredFieldsFirst(t *testing.T) {
	inBothForms(t, func(t *testing.T, h *commandtest.Harness) {
		h.Do("HSETEX h PX 10 FIELDS 1 a text")
		h.Do("HSETEX h PX 20 FIELDS 1 b 2")
		h.Do("COPY h copy")
		h.Keys.NowMs += 10
		h.Expect("HLEN h", ":2")
		h.Keys.NowMs++
		expectTraces(t, h, "HINCRBY h a 5", "HDEL h a, HINCRBY h a 5", "hexpired hincrby")
		h.Expect("HPTTL h FIELDS 2 a b", "*2 :-1 :9")
		h.Keys.NowMs += 10
		expectTraces(t, h, "HLEN h", "HDEL h b", "hexpired")
		h.Expect("HGETALL h", "*2 $1 a $1 5")
		h.Expect("HSET h c 1", ":1")
		h.Expect("HLEN h", ":2")
		h.ExpectEvents("HSET copy c 3", "hexpired copy", "del copy", "new copy", "hset copy")
		h.Expect("HKEYS copy", "*1 $1 c")
		if h.Counts.ExpiredFields != 4 {
			t.Errorf("counted %d expired fields", h.Counts.ExpiredFields)
		}
	})
}

func TestExpiredFieldsAreHiddenOrKeptWhileNothingMayBeLogged(t *testing.T) {
	inBothForms(t, func(_ *testing.T, h *commandtest.Harness) {
		h.Do("HSET h lasting 1")
		h.Do("HSETEX h PX 1 FIELDS 1 a 1")
		h.Do("HSETEX gone PX 1 FIELDS 1 a 1")
		h.Keys.NowMs, h.Keys.Expiry = h.Keys.NowMs+2, keyspace.HideExpired
		h.Expect("HKEYS h", "*1 $7 lasting")
		h.Expect("EXISTS gone", ":0")
		h.ExpectLogged("HLEN h")
		h.Keys.Expiry = keyspace.KeepExpired
		h.Expect("HPEXPIREAT h 5 FIELDS 2 a lasting", "*2 :1 :1")
		h.Expect("HLEN h", ":2")
		h.Keys.Expiry = keyspace.DeleteExpired
		h.Expect("EXISTS h gone", ":0")
	})
}

func TestTheSweepFindsEachFieldAtItsTime(t *testing.T) {
	inBothForms(t, func(t *testing.T, h *commandtest.Harness) {
		const keys, rounds = 500, 4
		for i := range keys * rounds {
			h.Do(fmt.Sprintf("HSETEX h%d PX %d FIELDS 1 f%d v", i%keys, 10*(1+i/keys), i))
		}
		h.Do("PEXPIRE h0 1000")
		h.Do("RENAME h1 renamed")
		h.Keys.NowMs++
		for round := range int64(rounds) {
			h.Keys.NowMs += 10
			for h.Keys.Sweep(1, 64) {
				continue
			}
			if want := keys * (round + 1); h.Counts.ExpiredFields != want {
				t.Fatalf("%d fields have expired, want %d", h.Counts.ExpiredFields, want)
			}
		}
		if left := h.Keys.Len(); left != 0 {
			t.Errorf("%d keys are left", left)
		}
	})
}

func TestRenewingAFieldDoesNotAllocate(t *testing.T) {
	inBothForms(t, func(_ *testing.T, h *commandtest.Harness) {
		h.ExpectNoAllocations("HSETEX h EX 10 FIELDS 2 a 1 b 2", "HEXPIRE h 20 FIELDS 1 a", "HGETEX h EX 30 FIELDS 1 b", "HTTL h FIELDS 1 a", "HGET h a")
	})
}
