package hashcmd

import (
	"fmt"
	"strings"
	"testing"

	"redoubt/internal/command"
	"redoubt/internal/command/commandtest"
	"redoubt/internal/command/keycmd"
)

func TestFieldsKeepTheirOrderAndTheKeyGoesWithTheLast(t *testing.T) {
	h := commandtest.New(t, Commands, keycmd.Commands)
	h.Expect("HSET h b 1 a 2 b 33", ":2")
	h.Expect("HSET h b 1 a", "-ERR wrong number of arguments for 'hset' command")
	h.Expect("HGETALL h", "*4 $1 b $2 33 $1 a $1 2")
	h.Expect("HMGET h a c", "*2 $1 2 $-1")
	h.Expect("HSCAN h 0 MATCH a", "*2 $1 0 *2 $1 a $1 2")
	h.ExpectLogged("HSETNX h a 3")
	h.ExpectLogged("HDEL h c")
	h.Expect("HDEL h a b c", ":2")
	h.Expect("EXISTS h", ":0")
}

func TestCounters(t *testing.T) {
	h := commandtest.New(t, Commands)
	h.Expect("HINCRBY h n 9223372036854775807", ":9223372036854775807")
	h.Expect("HINCRBY h n 1", "-"+string(command.ErrOverflow))
	h.Expect("HINCRBYFLOAT h f 0.1", "$3 0.1")
	h.ExpectLogged("HINCRBYFLOAT h f 0.2", "HSET h f 0.3")
	h.Expect("HINCRBY h f 1", "-"+string(errValueNotInteger))
	h.Expect("HINCRBYFLOAT h f inf", "-"+string(errInfiniteIncrement))
	h.Expect("HVALS h", "*2 $19 9223372036854775807 $3 0.3")
}

func TestRandomFieldCounts(t *testing.T) {
	h := commandtest.New(t, Commands)
	h.Expect("HRANDFIELD h -5", "*0")
	h.Do("HSET h f v")
	h.Expect("HRANDFIELD h", "$1 f")
	h.Expect("HRANDFIELD h 0", "*0")
	h.Expect("HRANDFIELD h 9223372036854775807", "*1 $1 f")
	h.Expect("HRANDFIELD h -20 WITHVALUES", "*40"+strings.Repeat(" $1 f $1 v", 20))
	h.Expect("HRANDFIELD h -9223372036854775807", "-"+string(command.ErrReplyTooLarge))
	h.Reply.RESP3 = true
	h.Expect("HRANDFIELD h -2 WITHVALUES", "*2 *2 $1 f $1 v *2 $1 f $1 v")
}

func TestCommonCommandsDoNotAllocate(t *testing.T) {
	h := commandtest.New(t, Commands)
	for key, fields := range map[string]int{"small": 10, "large": 1000} {
		for i := range fields {
			h.Do(fmt.Sprintf("HSET %s field%d value", key, i))
		}
		h.ExpectNoAllocations("HSET "+key+" n 1", "HINCRBY "+key+" n 100", "HGET "+key+" n", "HDEL "+key+" n", "HGETALL "+key)
	}
}
