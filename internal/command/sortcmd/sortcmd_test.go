package sortcmd

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"redoubt/internal/command/commandtest"
	"redoubt/internal/command/keycmd"
	"redoubt/internal/command/listcmd"
	"redoubt/internal/command/setcmd"
	"redoubt/internal/command/stringcmd"
)

func newHarness(t *testing.T) *commandtest.Harness {
	return commandtest.New(t, Commands, keycmd.Commands, listcmd.Commands, setcmd.Commands, stringcmd.Commands)
}

func TestAStoreIsLoggedAsItsResult(t *testing.T) {
	h := newHarness(t)
	h.Do("SADD s 2 1")
	h.ExpectLogged("SORT s")
	h.ExpectLogged("SORT missing STORE d")
	h.ExpectLogged("SORT s DESC STORE d", "RPUSH d 2 1")
	h.ExpectLogged("SORT d STORE d", "DEL d", "RPUSH d 1 2")
	h.ExpectLogged("SORT missing STORE d", "DEL d")

	h.Do("SET w1 5 PX 1")
	h.Keys.NowMs += 2
	h.ExpectLogged("SORT s BY w* STORE d", "DEL w1", "RPUSH d 1 2")
}

func TestALargeStoreReplaysWhateverTheOrderOfTies(t *testing.T) {
	h, replay := newHarness(t), newHarness(t)
	for i := range 2500 {
		h.Do(fmt.Sprint("SADD s m", i))
	}
	h.Expect("SORT s BY missing* ALPHA STORE s", ":2500")
	for _, effect := range h.Logged() {
		replay.Do(effect)
	}
	replay.Expect("LRANGE s 0 -1", h.Do("LRANGE s 0 -1"))
}

func TestALimitIsAWindowOnAStableSort(t *testing.T) {
	h, rng := newHarness(t), rand.New(rand.NewPCG(1, 0))
	elements, weights := rng.Perm(300), rng.Perm(300)
	for _, e := range elements {
		h.Do(fmt.Sprint("RPUSH l ", e))
		h.Do(fmt.Sprintf("SET w%d %d", e, weights[e]%7))
	}
	slices.SortStableFunc(elements, func(a, b int) int { return weights[b]%7 - weights[a]%7 })
	for range 200 {
		offset, count := rng.IntN(1+rng.IntN(320)), rng.IntN(30)
		window := elements[min(offset, 300):min(offset+count, 300)]
		want := fmt.Sprint("*", len(window))
		for _, e := range window {
			want += fmt.Sprintf(" $%d %d", len(strconv.Itoa(e)), e)
		}
		h.Expect(fmt.Sprintf("SORT l BY w* ALPHA DESC LIMIT %d %d", offset, count), want)
	}
}

func TestLocks(t *testing.T) {
	for options, want := range map[string]string{
		"BY nosort GET # LIMIT 0 1": "k",
		"STORE a STORE b":           "k b",
		"STORE store ALPHA":         "k store",
		"STORE get STORE *":         "k *",
		"GET store ALPHA":           "k",
		"BY w*":                     "k and all",
		"GET # GET h*->f STORE d":   "k d and all",
	} {
		args := bytes.Fields([]byte("SORT k " + options))
		locked := []string{string(bytes.Join(slices.Collect(Commands[0].KeysIn(args)), []byte(" ")))}
		if Commands[0].ReachesAnyKey(args) {
			locked = append(locked, "all")
		}
		if got := strings.Join(locked, " and "); got != want {
			t.Errorf("%s locks %q, want %q", options, got, want)
		}
	}
}
