package dumpcmd

import (
	"encoding/binary"
	"hash/crc64"
	"strings"
	"testing"

	"redoubt/internal/command/commandtest"
	"redoubt/internal/command/hashcmd"
	"redoubt/internal/command/listcmd"
	"redoubt/internal/command/setcmd"
	"redoubt/internal/command/streamcmd"
	"redoubt/internal/command/zsetcmd"
)

// exercises make a value of each type, and then work on whatever a payload has made.
var exercises = []string{
	"RPUSH k a 1; LINSERT k BEFORE 1 b; LREM k 1 a; LRANGE k 0 -1",
	"SADD k 1 2; SADD k a; SREM k 1; SMEMBERS k",
	"ZADD k 1 a 2.5 b; ZINCRBY k 1 a; ZRANK k b; ZREMRANGEBYSCORE k 0 1; ZRANGE k 0 -1",
	"HSET k a 1 b 2 c 3; HEXPIRE k 9 FIELDS 2 a b; HDEL k a; HGETALL k",
	"XADD k 5-* f v; XADD k 5-* g w; XADD k * f v; XGROUP CREATE k g 0; XREADGROUP GROUP g c COUNT 2 STREAMS k >; " +
		"XAUTOCLAIM k g d 0 0 COUNT 1; XDEL k 5-1; XPENDING k g - + 9; XINFO STREAM k FULL; XREVRANGE k + -; XTRIM k MAXLEN 2",
}

var jonesTable = crc64.MakeTable(0x95ac9329ac4bc9b5)

func withFooter(body string) string {
	summed := binary.LittleEndian.AppendUint16([]byte(body), 14)
	return string(binary.LittleEndian.AppendUint64(summed, ^crc64.Update(^uint64(0), jonesTable, summed)))
}

// FuzzRestore requires that what RESTORE accepts is fit for commands, and for a snapshot after them.
func FuzzRestore(f *testing.F) {
	start := func(t testing.TB) *commandtest.Harness {
		return commandtest.New(t, Commands, listcmd.Commands, setcmd.Commands, zsetcmd.Commands, hashcmd.Commands, streamcmd.Commands)
	}
	exercise := func(h *commandtest.Harness, lines string) {
		for line := range strings.SplitSeq(lines, ";") {
			h.Do(line)
		}
	}
	for _, lines := range exercises {
		h := start(f)
		exercise(h, lines)
		payload := payloadOf(h, "k")
		body := payload[:len(payload)-len(withFooter(""))]
		h.Expect("RESTORE again 0 "+asWord(withFooter(body)), "+OK")
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		h := start(t)
		if reply := h.Do("RESTORE k 0 " + asWord(withFooter(body))); strings.HasPrefix(reply, "-"+string(errBadData)) {
			return
		}
		exercise(h, strings.Join(exercises, ";"))
		h.Expect("RESTORE again 0 "+asWord(payloadOf(h, "k")), "+OK")
	})
}
