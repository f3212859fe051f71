package records_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"redoubt/internal/command"
	"redoubt/internal/command/catalog"
	"redoubt/internal/command/commandtest"
	"redoubt/internal/command/records"
	"redoubt/internal/keyspace"
	"redoubt/internal/rdb"
	"redoubt/internal/resp"
	"redoubt/internal/types/hash"
	"redoubt/internal/types/set"
	"redoubt/internal/types/stream"
	"redoubt/internal/words"
)

// maker writes random values to the key "k".
type maker struct {
	*commandtest.Harness
	*rand.Rand
}

func newHarness(t *testing.T) *commandtest.Harness {
	var commands [][]command.Spec
	for _, family := range catalog.Families {
		commands = append(commands, family.Commands)
	}
	return commandtest.New(t, commands...)
}

func (m maker) do(format string, args ...any) { m.Do(fmt.Sprintf(format, args...)) }

func (m maker) oneOf(choices ...string) string { return choices[m.IntN(len(choices))] }

func (m maker) word() string {
	return m.oneOf(fmt.Sprint(m.Int32()), `""`, `"\x00\xff\r\n"`, fmt.Sprint(strings.Repeat("w", m.IntN(600)), m.Int32()))
}

func (m maker) timeMs() int64 { return commandtest.StartMs + 1e6 + m.Int64N(1e9) }

func (m maker) streamStep(i int) {
	m.Keys.NowMs++
	group, consumer := m.oneOf("g", "h"), m.oneOf("ann", "bob", "cy")
	m.do("XADD k %d-1 %s %s", i+1, m.oneOf("f", m.word()), strings.Repeat("v", 300))
	switch m.IntN(12) {
	case 0:
		m.do("XGROUP CREATE k %s %s", group, m.oneOf("0", "$", "0 ENTRIESREAD 99999"))
	case 1, 2, 3:
		m.do("XREADGROUP GROUP %s %s COUNT 5 STREAMS k %s", group, consumer, m.oneOf(">", ">", "0"))
	case 4:
		m.do("XDEL k %d-1", 1+m.IntN(i+1))
	case 5:
		m.do("XACK k %s %d-1", group, 1+m.IntN(i+1))
	case 6:
		m.do("XCLAIM k %s %s 0 %d-1 RETRYCOUNT %d", group, consumer, 1+m.IntN(i+1), m.IntN(3))
	case 7:
		m.do("XGROUP CREATECONSUMER k %s idle%d", group, m.IntN(3))
	case 8:
		m.do("XREADGROUP GROUP %s forgetful COUNT 1 NOACK STREAMS k >", group)
	}
}

// steps add the i-th of count elements.
var steps = map[string]func(m maker, i, count int){
	"string":   func(m maker, _, _ int) { m.do("APPEND k %s", m.word()) },
	"list":     func(m maker, _, _ int) { m.do("RPUSH k %s", m.word()) },
	"set":      func(m maker, _, _ int) { m.do("SADD k %s", m.word()) },
	"integers": func(m maker, _, _ int) { m.do("SADD k %d %d %d", m.Int64(), -m.Int64(), m.Int32()) },
	"sorted set": func(m maker, _, _ int) {
		m.do("ZADD k %s %s", m.oneOf(fmt.Sprint(m.NormFloat64()), "inf", "-inf", "1e-300", "7"), m.word())
	},
	"hash": func(m maker, _, _ int) { m.do("HSET k %s %s", m.word(), m.word()) },
	"hash with times": func(m maker, _, _ int) {
		m.do("HSETEX k %s FIELDS 1 %s %s", m.oneOf("KEEPTTL", fmt.Sprint("PXAT ", m.timeMs())), m.word(), m.word())
	},
	"filter": func(m maker, i, count int) {
		m.do("BF.RESERVE k 0.01 %d", 100*count)
		m.do("BF.ADD k %d", i)
	},
	"stream": func(m maker, i, _ int) { m.streamStep(i) },
	"trimmed stream": func(m maker, i, count int) {
		if m.streamStep(i); i == count-1 {
			m.do("XTRIM k MAXLEN %d", count/2)
		}
	},
	"emptied stream": func(m maker, i, count int) {
		for j := range 4 {
			m.streamStep(4*i + j)
		}
		if i == count-1 {
			m.do("XTRIM k MAXLEN 0")
		}
	},
}

// describe is all of the key that a client can learn, but for how it is packed and when a consumer was seen.
func describe(t *testing.T, h *commandtest.Harness) string {
	value := h.Keys.Get([]byte("k"))
	record, lines := new(records.Recorder).Of(0, nil, &value), []string{fmt.Sprint(value.Kind, value.ExpiresAtMs)}
	switch c := record.Collection.(type) {
	case *set.Set:
		for member := range c.All() {
			lines = append(lines, string(member))
		}
	case *hash.Hash:
		for entry := range c.Entries() {
			lines = append(lines, fmt.Sprintf("%q %q %d", entry.Field, entry.Value, entry.ExpiresAtMs))
		}
	case *stream.Stream:
		lines = append(lines, fmt.Sprint(c.LastID, c.MaxDeletedID, c.Added), h.Do("XRANGE k - +"), h.Do("XINFO GROUPS k"))
		for group := range c.Groups() {
			for consumer := range group.Consumers() {
				lines = append(lines, fmt.Sprintf("%s %s %t", group.Name, consumer.Name, consumer.ActiveMs == stream.Never))
			}
			for p := range group.PendingFrom(stream.ID{}, nil) {
				lines = append(lines, fmt.Sprintf("%s %v %s %d %d", group.Name, p.ID, p.Consumer.Name, p.DeliveredMs, p.Deliveries))
			}
		}
	default:
		payload, err := rdb.AppendPayload(nil, record, rdb.Redis)
		if err != nil {
			t.Fatal(err)
		}
		lines = append(lines, h.Do("ZRANGE k 0 -1 WITHSCORES"))
		if h.Do("TYPE k") != "+zset" {
			lines = append(lines, string(payload))
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

// expectRebuilt returns the size of the largest command, and how many there were.
func expectRebuilt(t *testing.T, from *commandtest.Harness) (largestBytes, commands int) {
	t.Helper()
	to := newHarness(t)
	to.Do("HSETEX k EX 5 FIELDS 1 stale value")
	to.Keys.Expiry, to.Keys.NowMs = keyspace.KeepExpired, math.MaxInt64/4 // every time has long passed
	rebuilder := records.Rebuilder{Emit: func(text []byte) error {
		args, size, err := (&resp.Parser{MaxArgBytes: math.MaxInt64}).Next(text, nil)
		var line []byte
		for _, arg := range args {
			line = append(words.AppendQuoted(line, arg), ' ')
		}
		if reply := to.Do(string(line)); size != len(text) || reply[0] == '-' {
			t.Fatalf("%.200s gave %.200s", line, reply)
		}
		largestBytes, commands = max(largestBytes, size), commands+1
		return err
	}}
	value := from.Keys.Get([]byte("k"))
	if err := rebuilder.Rebuild(new(records.Recorder).Of(0, []byte("k"), &value)); err != nil {
		t.Fatal(err)
	}
	got, want := strings.Split(describe(t, to), "\n"), strings.Split(describe(t, from), "\n")
	for i := range max(len(got), len(want)) {
		if i >= len(got) || i >= len(want) || got[i] != want[i] {
			t.Fatalf("line %d differs\n got %.300q\nwant %.300q", i, got[min(i, len(got)-1)], want[min(i, len(want)-1)])
		}
	}
	return largestBytes, commands
}

func TestRebuildingGivesTheSameKey(t *testing.T) {
	const largeCount, maxPieceBytes = 3500, 140 << 10
	for name, step := range steps {
		t.Run(name, func(t *testing.T) {
			for seed, count := range []int{1, 9, 200, largeCount} {
				m := maker{newHarness(t), rand.New(rand.NewPCG(uint64(seed), 0))}
				for i := range count {
					step(m, i, count)
				}
				if m.IntN(3) > 0 {
					m.do("PEXPIREAT k %d", m.timeMs())
				}
				largestBytes, commands := expectRebuilt(t, m.Harness)
				if count == largeCount && name != "filter" && (largestBytes > maxPieceBytes || commands < 3) {
					t.Errorf("seed %d: %d commands, the largest of %d bytes", seed, commands, largestBytes)
				}
			}
		})
	}
}

func TestRebuildingAStreamWhosePendingEntriesAreBeyondItsEnd(t *testing.T) {
	m := maker{newHarness(t), nil}
	for _, line := range []string{"XADD k 9000-0 f v", "XGROUP CREATE k g 0", "XREADGROUP GROUP g ann STREAMS k >", "XTRIM k MAXLEN 0"} {
		m.Do(line)
	}
	m.Expect("XSETID k 1-0", "+OK")
	for i := range 500 {
		m.do("XADD k 2-%d f %s", i, strings.Repeat("v", 500))
	}
	expectRebuilt(t, m.Harness)
}

func TestRebuildingALargeStreamOfNothingButConsumers(t *testing.T) {
	m := maker{newHarness(t), nil}
	m.Do("XGROUP CREATE k g 0 MKSTREAM")
	for i := range 500 {
		m.do("XGROUP CREATECONSUMER k g %0500d", i)
	}
	expectRebuilt(t, m.Harness)
}
