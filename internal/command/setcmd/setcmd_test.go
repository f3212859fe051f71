package setcmd

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"redoubt/internal/command"
	"redoubt/internal/command/commandtest"
	"redoubt/internal/command/keycmd"
	"redoubt/internal/command/stringcmd"
)

const wrongType = "-" + string(command.ErrWrongType)

func newHarness(t *testing.T) *commandtest.Harness {
	return commandtest.New(t, Commands, keycmd.Commands, stringcmd.Commands)
}

func fill(h *commandtest.Harness, key string, members int) {
	for i := range members {
		h.Do(fmt.Sprintf("SADD %s m%d", key, i))
	}
}

// membersIn returns the members that fill made and that a reply holds, sorted.
func membersIn(reply string) []string {
	members := slices.DeleteFunc(strings.Fields(reply), func(word string) bool { return word[0] != 'm' })
	slices.Sort(members)
	return members
}

func TestSmallSetsKeepRedisOrder(t *testing.T) {
	h := newHarness(t)
	h.Expect("SADD s 3 -1 2 3", ":3")
	h.Expect("SMEMBERS s", "*3 $2 -1 $1 2 $1 3")
	h.Expect("SADD s a 1", ":2")
	h.Expect("SSCAN s 0 MATCH ?", "*2 $1 0 *4 $1 2 $1 3 $1 a $1 1")
	h.Expect("SMISMEMBER s a b", "*2 :1 :0")
	h.Expect("SINTERSTORE copy s s", ":5")
	h.Expect("SMEMBERS copy", h.Do("SMEMBERS s"))
	h.Expect("SREM s a b", ":1")
	h.Expect("SINTERSTORE copy s", ":4")
	h.Expect("SMEMBERS copy", "*4 $2 -1 $1 1 $1 2 $1 3")
}

func TestMove(t *testing.T) {
	h := newHarness(t)
	h.Do("SADD from a")
	h.Do("SET text x")
	h.Expect("SMOVE missing text a", ":0")
	h.Expect("SMOVE from text a", wrongType)
	h.ExpectLogged("SMOVE from from a")
	h.Expect("SMOVE from to b", ":0")
	h.Expect("SMOVE from to a", ":1")
	h.Expect("EXISTS from", ":0")
	h.Expect("SMEMBERS to", "*1 $1 a")
}

func TestStoreReplacesItsDestination(t *testing.T) {
	h := newHarness(t)
	fill(h, "large", 300)
	fill(h, "small", 100)
	h.Do("SET result text EX 100")
	h.Expect("SUNIONSTORE result large small missing", ":300")
	h.Expect("TTL result", ":-1")
	h.Expect("SDIFFSTORE result result small", ":200")
	h.Expect("SCARD large", ":300")
	h.Expect("SINTERCARD 2 large result", ":200")
	h.Expect("SINTERCARD 2 large result LIMIT 7", ":7")
	h.Expect("SINTER result small", "*0")
	h.ExpectLogged("SINTERSTORE result large missing", "SINTERSTORE result large missing")
	h.Expect("EXISTS result", ":0")
	h.ExpectLogged("SINTERSTORE result large missing")
}

func TestPopLogsWhatItTook(t *testing.T) {
	const members = 1500
	h, replica := newHarness(t), newHarness(t)
	fill(h, "s", members)
	fill(replica, "s", members)
	left := members
	for _, step := range []struct {
		count  string
		popped int
	}{{"", 1}, {"0", 0}, {"1100", 1100}, {"9999", 399}, {"1", 0}} {
		popped := slices.Compact(membersIn(h.Do("SPOP s " + step.count)))
		for _, effect := range h.Logged() {
			if strings.HasPrefix(effect, "SPOP") {
				t.Fatalf("logged %q", effect)
			}
			replica.Do(effect)
		}
		left -= step.popped
		kept := membersIn(h.Do("SMEMBERS s"))
		if len(popped) != step.popped || len(kept) != left || !slices.Equal(kept, membersIn(replica.Do("SMEMBERS s"))) {
			t.Fatalf("SPOP s %s took %d and left %d, or the replica differs", step.count, len(popped), len(kept))
		}
	}
}

func TestRandomMemberCounts(t *testing.T) {
	h := newHarness(t)
	h.Expect("SRANDMEMBER s -5", "*0")
	h.Do("SADD s 7")
	h.Expect("SRANDMEMBER s", "$1 7")
	h.Expect("SRANDMEMBER s 0", "*0")
	h.Expect("SRANDMEMBER s 9223372036854775807", "*1 $1 7")
	h.Expect("SRANDMEMBER s -20", "*20"+strings.Repeat(" $1 7", 20))
	h.Expect("SRANDMEMBER s -9223372036854775807", "-"+string(command.ErrReplyTooLarge))
}

func TestCommonCommandsDoNotAllocate(t *testing.T) {
	h := newHarness(t)
	fill(h, "large", 1000)
	fill(h, "small", 10)
	h.Do("SADD integers 1 2 3")
	for _, key := range []string{"large", "small", "integers"} {
		h.ExpectNoAllocations("SADD "+key+" 7", "SISMEMBER "+key+" 7", "SRANDMEMBER "+key, "SCARD "+key, "SREM "+key+" 7")
	}
	h.ExpectNoAllocations("SADD one 7", "SPOP one", "SMEMBERS small", "SMEMBERS integers")
}
