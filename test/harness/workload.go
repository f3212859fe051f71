package harness

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
)

// Extras are the kinds of data that not every server has.
type Extras uint8

// The extras, which may be combined.
const (
	NoExtras   Extras = 0
	FieldTimes Extras = 1 << iota // Redis 7.4 and later, and Valkey 9
	Filters                       // Redoubt alone
)

// Workload is a seeded source of writes to keys of every type. Nothing that it
// writes expires within an hour, since servers could not agree on the moment.
type Workload struct {
	rng    *rand.Rand
	extras Extras
}

// NewWorkload returns the workload for a seed.
func NewWorkload(seed uint64, extras Extras) *Workload {
	return &Workload{rng: rand.New(rand.NewPCG(seed, 0)), extras: extras}
}

// Each type has a key of each size. The sizes lie on both sides of every server's limits on packing.
var workloadSizes = [...]int{1, 7, 100, 700}

// Fill gives databases 0 and 5 every type in every encoding, with times of
// expiry, consumer groups and pending entries.
func (w *Workload) Fill(s *Server) {
	s.t.Helper()
	c := s.Connect()
	defer c.Close()
	for _, db := range []string{"0", "5"} {
		commands := [][]string{{"SELECT", db}, {"SET", "", ""}, {"SET", "\x00\xff\r\n", strings.Repeat("compressible ", 30_000)}}
		for index, size := range workloadSizes {
			for _, step := range w.steps(fillOnce) {
				commands = append(commands, w.expand(step, index))
			}
			for range size {
				for _, step := range w.steps(fillEach) {
					commands = append(commands, w.expand(step, index))
				}
			}
			for _, step := range w.steps(fillLast) {
				commands = append(commands, w.expand(step, index))
			}
		}
		c.Pipeline(commands)
	}
}

// Write returns a random write. It succeeds in a database that Fill has filled,
// whatever writes came before. Some depend on chance or on the clock.
func (w *Workload) Write() []string {
	steps := w.steps(randomWrites)
	return w.expand(steps[w.rng.IntN(len(steps))], w.rng.IntN(len(workloadSizes)))
}

// A step is a command in which "name#" is one of the keys, and "$name" a random word.
var (
	fillOnce = map[Extras][]string{
		NoExtras: {
			"SET string# $text", "SET counter# $integer", "SET float# 1.5", "SETBIT bitmap# $offset 1",
			"XGROUP CREATE stream# workers 0 MKSTREAM", "XGROUP CREATE bare-stream# idle 0 MKSTREAM",
			"XADD plain-stream# 1-1 f $text",
		},
		Filters: {"BF.RESERVE filter# 0.01 50"},
	}
	fillEach = map[Extras][]string{
		NoExtras: {
			"RPUSH list# $text", "SADD set# $member", "SADD integers# $integer", "HSET hash# $member $word",
			"HSET wide-hash# $member $text", "ZADD zset# $score $member", "PFADD sketch# $member",
			"XADD stream# * $field $text", "XREADGROUP GROUP workers $consumer COUNT 1 STREAMS stream# >",
		},
		FieldTimes: {"HSETEX timed-hash# PXAT $future FIELDS 1 $member $word", "HSET timed-hash# $member $word"},
		Filters:    {"BF.ADD filter# $member"},
	}
	fillLast = map[Extras][]string{
		NoExtras: {
			"XADD stream# MAXLEN 500 * unread $text", "XGROUP CREATE stream# late 0", "XGROUP CREATECONSUMER stream# late newcomer",
			"XADD plain-stream# 2-0 f $text", "XADD plain-stream# 3-0 f $text", "XDEL plain-stream1 2-0", "GEOADD places# 13.4 38.1 $member",
			"PEXPIREAT string# $future", "PEXPIREAT hash# $future", "PEXPIREAT list1 $future", "PEXPIREAT stream1 $future",
		},
		FieldTimes: {"PEXPIREAT timed-hash1 $future"},
	}
	randomWrites = map[Extras][]string{
		NoExtras: {
			"SET string# $text", "SET string# $text EX $seconds", "APPEND string# $word", "GETDEL string#", "SET new:$integer $text",
			"MSET string# $text new:$integer $word", "INCR counter#", "INCRBYFLOAT float# 0.25", "SETBIT bitmap# $offset 1",
			"LPUSH list# $text", "RPUSH list# $text $word", "LPOP list#", "LMOVE list# list0 RIGHT LEFT",
			"SADD set# $member", "SADD integers# $integer", "SPOP set#", "SUNIONSTORE union set# integers0",
			"HSET hash# $member $word", "HDEL hash# $member", "HINCRBY hash# count 3",
			"ZADD zset# $score $member", "ZPOPMIN zset#", "ZREM zset# $member", "PFADD sketch# $member",
			"XADD stream# * $field $text", "XADD stream# MAXLEN ~ 300 * $field $word", "XGROUP CREATECONSUMER stream# late $consumer",
			"XREADGROUP GROUP workers $consumer COUNT 2 STREAMS stream# >",
			"EXPIRE list# $seconds", "PEXPIREAT zset# $future", "PERSIST hash#", "DEL wide-hash#", "COPY zset# copy REPLACE",
		},
		FieldTimes: {
			"HSETEX timed-hash# EX $seconds FIELDS 1 $member $word", "HPEXPIREAT timed-hash# $future FIELDS 2 $member $member",
			"HPERSIST timed-hash# FIELDS 1 $member",
		},
		Filters: {"BF.ADD filter# $member"},
	}
)

func (w *Workload) steps(table map[Extras][]string) (steps []string) {
	for _, extra := range []Extras{NoExtras, FieldTimes, Filters} {
		if w.extras&extra == extra {
			steps = append(steps, table[extra]...)
		}
	}
	return steps
}

func (w *Workload) expand(step string, index int) []string {
	args := strings.Fields(strings.ReplaceAll(step, "#", strconv.Itoa(index)))
	for i, arg := range args {
		if prefix, kind, isRandom := strings.Cut(arg, "$"); isRandom {
			args[i] = prefix + w.word(kind)
		}
	}
	return args
}

func (w *Workload) word(kind string) string {
	oneOf := func(choices ...string) string { return choices[w.rng.IntN(len(choices))] }
	switch kind {
	case "integer": // of every width
		return strconv.FormatInt(int64(w.rng.Uint64())>>(1+w.rng.IntN(60)), 10)
	case "word":
		return oneOf(w.word("integer"), w.word("member"), "", "007", "\x00\xff\r\n")
	case "text":
		return oneOf(w.word("word"), w.word("word"), strings.Repeat(w.word("member"), w.rng.IntN(100)))
	case "member":
		return fmt.Sprint("m", w.rng.IntN(5000))
	case "score":
		return oneOf(w.word("integer"), fmt.Sprint(w.rng.NormFloat64()), "inf", "-inf", "1e-300")
	case "field":
		return oneOf("usual", "usual", "usual", w.word("word"))
	case "consumer":
		return oneOf("ann", "bob", "7")
	case "offset":
		return strconv.Itoa(w.rng.IntN(100_000))
	case "seconds":
		return strconv.Itoa(4000 + w.rng.IntN(100_000))
	case "future": // in the year 2100
		return strconv.FormatInt(4_102_444_800_000+w.rng.Int64N(1e10), 10)
	}
	panic("a workload has the unknown word " + kind)
}
