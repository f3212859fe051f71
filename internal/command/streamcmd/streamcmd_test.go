package streamcmd

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"redoubt/internal/command/commandtest"
	"redoubt/internal/keyspace"
	"redoubt/internal/types"
)

// queue has the entries 1-0 to 5-0 in the stream s, and the group g before them.
func queue(t *testing.T) *commandtest.Harness {
	h := commandtest.New(t, Commands)
	h.Limits = &types.Limits{StreamNodeEntries: 2}
	for id := range 5 {
		h.Do(fmt.Sprint("XADD s ", id+1, " f v"))
	}
	h.Expect("XGROUP CREATE s g 0", "+OK")
	return h
}

func TestIDsAndTrimmingAreLoggedExactly(t *testing.T) {
	h := queue(t)
	h.ExpectLogged("XTRIM s MINID ~ 4", "XTRIM s MAXLEN 3")
	h.ExpectLogged("XTRIM s MAXLEN ~ 2")
	h.ExpectLogged("XADD s MAXLEN ~ 1 LIMIT 2 * f v", "XADD s MAXLEN 2 1800000000000-0 f v")
	h.Keys.NowMs -= 1000
	h.ExpectLogged("XADD s NOMKSTREAM MAXLEN 9 * f v", "XADD s 1800000000000-1 f v")
}

func TestDeliveriesAreLoggedInRedissCommands(t *testing.T) {
	h := queue(t)
	h.ExpectLogged("XREADGROUP GROUP g ann COUNT 2 STREAMS s >",
		"XGROUP SETID s g 2-0 ENTRIESREAD 2", "XCLAIM s g ann 0 1-0 2-0 TIME 1800000000000 RETRYCOUNT 1 JUSTID FORCE")
	h.Do("XDEL s 1")
	h.ExpectLogged("XAUTOCLAIM s g bob 0 0", "XACK s g 1-0", "XCLAIM s g bob 0 2-0 TIME 1800000000000 RETRYCOUNT 2 JUSTID FORCE")
	h.ExpectLogged("XGROUP CREATECONSUMER s g cat", "XCLAIM s g cat 0 TIME 1800000000000")
}

func TestAWaitingConsumerIsSeldomLoggedAndWakesNobody(t *testing.T) {
	const wait = "XREADGROUP GROUP g ann BLOCK 0 STREAMS s >"
	h := queue(t)
	h.Do(wait)
	h.Observe(true, 0)
	h.Keys.NowMs += 999
	h.ExpectLogged(wait)
	h.Keys.NowMs++
	h.ExpectLogged(wait, "XCLAIM s g ann 0 TIME 1800000001000")
	if h.Waiting() == nil || h.HasEvents() {
		t.Errorf("waits for %v, with the events %v", h.Waiting(), h.TakeEvents())
	}
}

func TestAReaderWaitsForWhatFollowsTheLastIDOfThatMoment(t *testing.T) {
	h := queue(t)
	h.Expect("XREAD BLOCK 0 STREAMS s $ s $ $ 7", "*-1")
	if got := fmt.Sprintf("%s", h.Waiting().Retry); got != "[XREAD BLOCK 0 STREAMS s $ s 5-0 0-0 7]" {
		t.Errorf("retries %s", got)
	}
}

func randomCommand(rng *rand.Rand) string {
	pick := func(choices ...string) string { return choices[rng.IntN(len(choices))] }
	id := func() string { return fmt.Sprint(" 7-", rng.IntN(60)) }
	consumer := " g " + pick("ann", "bob", "cat")
	const greatest = "9223372036854775807"
	return pick(
		"XADD s 7-* f v", "XADD s 7-* f v", "XADD s MAXLEN ~ 40 7-* f v", "XDEL s"+id(),
		"XREADGROUP GROUP"+consumer+pick("", " COUNT 2", " NOACK", " BLOCK 0")+" STREAMS s s "+pick("> 0", "> >", "0 0"),
		"XCLAIM s"+consumer+pick(" 0", " 700")+id()+id()+pick("", " IDLE 500", " TIME 5", " RETRYCOUNT "+greatest)+pick("", " FORCE", " JUSTID", " LASTID"+id()),
		"XAUTOCLAIM s"+consumer+pick(" 0", " 700")+id()+pick("", " COUNT 1", " JUSTID"),
		"XACK s g"+id(), "XGROUP "+pick("CREATECONSUMER", "DELCONSUMER")+" s"+consumer,
		"XGROUP SETID s g"+id()+pick("", " ENTRIESREAD 3", " ENTRIESREAD "+greatest),
	)
}

func TestReplayAtAnotherTimeGivesTheSameStream(t *testing.T) {
	for seed := range uint64(8) {
		rng, live, replica := rand.New(rand.NewPCG(seed, 0)), queue(t), queue(t)
		replica.Keys.Expiry, replica.Limits = keyspace.KeepExpired, &types.DefaultLimits
		describe := func(h *commandtest.Harness) string {
			_, afterPacking, _ := strings.Cut(h.Do("XINFO STREAM s FULL COUNT 0"), "last-generated-id")
			return afterPacking
		}
		for range 300 {
			live.Keys.NowMs += []int64{0, 0, 1, 400, -300}[rng.IntN(5)]
			replica.Keys.NowMs = rng.Int64N(2 * commandtest.StartMs)
			line := randomCommand(rng)
			live.Do(line)
			effects := live.Logged()
			failed := slices.ContainsFunc(effects, func(effect string) bool { return replica.Do(effect)[0] == '-' })
			if got, want := describe(replica), describe(live); failed || got != want || got == "" {
				t.Fatalf("seed %d: %s\nlogged %q\n got %s\nwant %s", seed, line, effects, got, want)
			}
		}
	}
}

func TestAQueueAllocatesNothingForEachJob(t *testing.T) {
	h := commandtest.New(t, Commands)
	h.Do("XGROUP CREATE s g 0 MKSTREAM")
	for range 300 {
		h.Do("XADD s * job 12345 state new")
	}
	const first = " 1800000000000-0"
	// A node is allocated for each hundred entries, which rounds to nothing.
	h.ExpectNoAllocations("XADD s MAXLEN 1000 * job 12345 state new", "XLEN s", "XRANGE s - + COUNT 2", "XREVRANGE s + - COUNT 2",
		"XREAD COUNT 2 STREAMS s 0", "XREADGROUP GROUP g ann COUNT 1 STREAMS s >", "XREADGROUP GROUP g ann COUNT 1 STREAMS s 0",
		"XCLAIM s g bob 0"+first+" FORCE", "XAUTOCLAIM s g bob 0 0 COUNT 1", "XPENDING s g - + 2", "XACK s g"+first)
}
