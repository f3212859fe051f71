package zsetcmd_test

import (
	"fmt"
	"strings"
	"testing"

	"redoubt/internal/command/commandtest"
	"redoubt/internal/command/keycmd"
	"redoubt/internal/command/setcmd"
	"redoubt/internal/command/zsetcmd"
	"redoubt/internal/types"
)

func newHarness(t *testing.T) *commandtest.Harness {
	return commandtest.New(t, zsetcmd.Commands, setcmd.Commands, keycmd.Commands)
}

// inBothForms runs a test on packed sets and on large ones. Key z holds a:1 b:2 c:3 d:4.
func inBothForms(t *testing.T, test func(h *commandtest.Harness)) {
	for name, limits := range map[string]*types.Limits{"packed": &types.DefaultLimits, "large": {}} {
		t.Run(name, func(t *testing.T) {
			h := newHarness(t)
			h.Limits = limits
			h.Expect("ZADD z 1 a 2 b 3 c 4 d", ":4")
			test(h)
		})
	}
}

// bulks is the reply that lists the given words.
func bulks(words string) string {
	reply := fmt.Sprint("*", len(strings.Fields(words)))
	for word := range strings.FieldsSeq(words) {
		reply += fmt.Sprintf(" $%d %s", len(word), word)
	}
	return reply
}

func TestAddOptions(t *testing.T) {
	inBothForms(t, func(h *commandtest.Harness) {
		h.Expect("ZADD z NX 9 a 5 e", ":1")
		h.Expect("ZADD z XX CH 2 b 6 e 7 f", ":1")
		h.Expect("ZADD z GT CH 0 a 2.5 b 8 g", ":2")
		h.Expect("ZADD z LT INCR 1 a", "$-1")
		h.Expect("ZADD z 1 h bad i", "-ERR value is not a valid float")
		h.Expect("ZADD z NX GT 1 a", "-ERR GT, LT, and/or NX options at the same time are not compatible")
		h.Expect("ZRANGE z 0 -1 WITHSCORES", bulks("a 1 b 2.5 c 3 d 4 e 6 g 8"))
		h.Expect("ZADD missing XX 1 a", ":0")
		h.Expect("EXISTS missing", ":0")
	})
}

func TestIncrement(t *testing.T) {
	inBothForms(t, func(h *commandtest.Harness) {
		h.Expect("ZINCRBY z 0.1 m", "$3 0.1")
		h.ExpectLogged("ZINCRBY z 0.2 m", "ZADD z 0.30000000000000004 m")
		h.Expect("ZSCORE z m", "$19 0.30000000000000004")
		h.ExpectLogged("ZINCRBY z 0 m")
		h.Expect("ZINCRBY z inf m", "$3 inf")
		h.Expect("ZINCRBY z -inf m", "-ERR resulting score is not a number (NaN)")
		h.Expect("ZMSCORE z m none", "*2 $3 inf $-1")
	})
}

func TestRanges(t *testing.T) {
	inBothForms(t, func(h *commandtest.Harness) {
		for request, members := range map[string]string{
			"ZRANGE z 1 -2":                            "b c",
			"ZRANGE z 0 1 REV":                         "d c",
			"ZRANGE z (1 +inf BYSCORE LIMIT 1 -5":      "c d",
			"ZRANGE z 4 (1 BYSCORE REV LIMIT 1 1":      "c",
			"ZRANGEBYSCORE z -inf inf LIMIT -1 2":      "",
			"ZRANGEBYSCORE z 3 2":                      "",
			"ZREVRANGEBYLEX z (d - LIMIT 0 2":          "c b",
			"ZRANGEBYLEX z [b + LIMIT 2 9999999999999": "d",
		} {
			h.Expect(request, bulks(members))
		}
		h.Expect("ZCOUNT z (1 3", ":2")
		h.Expect("ZLEXCOUNT z a +", "-ERR min or max not valid string range item")
		h.Expect("ZREVRANK z a WITHSCORE", "*2 :3 $1 1")
		h.Expect("ZRANGESTORE z z 3 2 BYSCORE REV", ":2")
		h.Expect("ZRANGE z 0 -1 WITHSCORES", bulks("b 2 c 3"))
		h.Expect("ZRANGESTORE z missing 0 -1", ":0")
		h.Expect("EXISTS z", ":0")
	})
}

func TestRemovingEverythingDeletesTheKey(t *testing.T) {
	for _, request := range []string{
		"ZREM z a b c d e", "ZREMRANGEBYRANK z 0 -1", "ZREMRANGEBYSCORE z 1 4", "ZREMRANGEBYLEX z - +",
		"ZPOPMAX z 9223372036854775807",
	} {
		inBothForms(t, func(h *commandtest.Harness) {
			h.ExpectLogged(request, request)
			h.Expect("EXISTS z", ":0")
			h.ExpectLogged(request)
		})
	}
}

func TestPairsInRESP3(t *testing.T) {
	inBothForms(t, func(h *commandtest.Harness) {
		h.Reply.RESP3 = true
		h.Expect("ZRANGE z 0 0 WITHSCORES", "*1 *2 $1 a ,1")
		h.Expect("ZPOPMIN z", "*2 $1 a ,1")
		h.Expect("ZPOPMAX z 1", "*1 *2 $1 d ,4")
		h.Expect("ZMPOP 1 z MAX", "*2 $1 z *1 *2 $1 c ,3")
	})
}

func TestCombinations(t *testing.T) {
	inBothForms(t, func(h *commandtest.Harness) {
		h.Do("SADD s b c x")
		h.Do("SADD wide a p q r s")
		h.Expect("ZUNION 2 z s WEIGHTS 1 10 WITHSCORES", bulks("a 1 d 4 x 10 b 12 c 13"))
		h.Expect("ZINTER 2 z s WEIGHTS 1 2.5 AGGREGATE MAX WITHSCORES", bulks("b 2.5 c 3"))
		h.Expect("ZINTER 2 z s WEIGHTS 1 2.5 AGGREGATE MIN WITHSCORES", bulks("b 2 c 2.5"))
		h.Expect("ZINTER 2 z s WEIGHTS inf -inf WITHSCORES", bulks("b 0 c 0"))
		h.Expect("ZDIFF 4 z s wide missing WITHSCORES", bulks("d 4"))
		h.Expect("ZINTERCARD 2 z s LIMIT 1", ":1")
		h.Expect("ZUNION 3 z s", "-ERR syntax error")
		h.ExpectLogged("ZINTERSTORE s 2 z s WEIGHTS 0.1 0", "DEL s", "ZADD s 0.2 b 0.30000000000000004 c")
		h.Expect("ZDIFFSTORE z 2 z s", ":2")
		h.Expect("ZRANGE z 0 -1", bulks("a d"))
	})
}

func TestSumsStartWithTheSmallestInput(t *testing.T) {
	h := newHarness(t)
	h.Do("ZADD three 0.1 m 0 p 0 q")
	h.Do("ZADD two 0.2 m 0 p")
	h.Do("ZADD one 0.3 m")
	h.Expect("ZINTER 3 three two one WITHSCORES", bulks("m 0.6")) // in the order given, 0.6000000000000001
	h.Expect("ZUNION 2 two two WEIGHTS -1 1 WITHSCORES", bulks("m 0 p 0"))
}

func TestLoggedUnionRebuildsItsResult(t *testing.T) {
	h, replica := newHarness(t), newHarness(t)
	for i := range 2500 {
		h.Do(fmt.Sprintf("ZADD z %d m%d", i, i))
	}
	replica.Do("ZADD out 1 stale")
	h.Expect("ZUNIONSTORE out 1 z WEIGHTS 0.1", ":2500")
	for _, effect := range h.Logged() {
		replica.Do(effect)
	}
	replica.Expect("ZRANGE out 0 -1 WITHSCORES", h.Do("ZRANGE out 0 -1 WITHSCORES"))
}

func TestRandomMembers(t *testing.T) {
	inBothForms(t, func(h *commandtest.Harness) {
		subsets := map[string]bool{}
		for range 300 {
			reply := strings.Fields(h.Do("ZRANDMEMBER z 2"))
			subsets[min(reply[2], reply[4])+max(reply[2], reply[4])] = true
		}
		if got := fmt.Sprint(subsets); got != "map[ab:true ac:true ad:true bc:true bd:true cd:true]" {
			t.Errorf("pairs drawn: %s", got)
		}
		repeats := h.Do("ZRANDMEMBER z -300 WITHSCORES")
		if !strings.HasPrefix(repeats, "*600 ") || !strings.Contains(repeats, "a $1 1") || !strings.Contains(repeats, "d $1 4") {
			t.Errorf("draws with repeats: %s", repeats)
		}
		if reply := h.Do("ZRANDMEMBER z -9223372036854775807"); !strings.HasPrefix(reply, "-ERR value is out of range") {
			t.Errorf("an endless reply was not refused: %.40s", reply)
		}
		h.Expect("ZRANDMEMBER z 9223372036854775807", bulks("d c b a"))
		h.Expect("ZRANDMEMBER missing -5", "*0")
	})
}

func TestScanPrintsScoresAsRedisDoes(t *testing.T) {
	h := newHarness(t)
	h.Do("ZADD z 0.1 m 2 other")
	h.Expect("ZSCAN z 0 MATCH m", "*2 $1 0 "+bulks("m 0.1"))
	h.Do("ZADD z 1 " + strings.Repeat("x", 65))
	h.Expect("ZSCAN z 0 MATCH m", "*2 $1 0 "+bulks("m 0.10000000000000001"))
}

func TestCommonCommandsDoNotAllocate(t *testing.T) {
	inBothForms(t, func(h *commandtest.Harness) {
		h.ExpectNoAllocations("ZADD z 0.5 m", "ZINCRBY z 1.25 m", "ZSCORE z m", "ZRANK z m", "ZCARD z", "ZREM z m",
			"ZRANGE z 0 -1 WITHSCORES", "ZRANGEBYSCORE z (1 3", "ZCOUNT z 1 2", "ZADD z 0 m", "ZPOPMIN z", "ZRANDMEMBER z")
	})
}

func TestStoredRangeKeepsNegativeZeroWhereRedisDoes(t *testing.T) {
	h := commandtest.New(t, zsetcmd.Commands)
	for i := range 200 {
		h.Do(fmt.Sprint("ZADD source 1 m", i))
	}
	h.Do("ZADD source -0 zero")
	h.Do("ZRANGESTORE z source 0 -1")
	h.Expect("ZSCORE z zero", "$2 -0")
	h.Do("ZRANGESTORE z source -inf +inf BYSCORE")
	h.Expect("ZSCORE z zero", "$1 0")
}
