package test

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"redoubt/test/harness"
)

// pair is a connection to each server, in the same protocol and database. It
// knows what Redis leaves to chance, order or the clock, and nothing else may differ.
type pair struct {
	t           *testing.T
	ours, redis *harness.Client
	protocol    int
	db          string

	listeners *listeners // nil if notifications are off
	drawn     []string   // the random command, until it has been sent
}

// comparisons are the special cases that the files of single families add, by command.
var comparisons = map[string]func(p *pair, args []string){}

func (p *pair) both(args ...string) (ours, redis harness.Reply) {
	return p.each(args, args)
}

// each compares the notifications of the random command, and not those of the questions around it.
func (p *pair) each(forOurs, forRedis []string) (ours, redis harness.Reply) {
	if p.listeners != nil && slices.Equal(forOurs, p.drawn) {
		p.drawn = nil
		return p.bothHeard(forOurs, forRedis)
	}
	return p.ours.Do(forOurs...), p.redis.Do(forRedis...)
}

func (p *pair) equal(ours, redis harness.Reply) {
	if got, want := ours.String(), redis.String(); got != want {
		p.t.Fatalf("the replies differ%s", harness.Difference(got, want))
	}
}

func (p *pair) compare(args []string) {
	name := strings.ToUpper(args[0])
	p.drawn = args
	if len(args) < 2 && name != "RANDOMKEY" {
		p.equal(p.both(args...))
		return
	}
	if compare := comparisons[name]; compare != nil {
		compare(p, args)
		return
	}
	switch name {
	case "KEYS", "SMEMBERS", "SINTER", "SUNION", "SDIFF":
		p.compareUnordered(args, 1)
	case "HKEYS", "HVALS":
		p.compareHash(args, 1)
	case "HGETALL":
		p.compareHash(args, 2)
	case "SCAN":
		p.compareScan(args, 1)
	case "HSCAN", "SSCAN", "ZSCAN":
		p.compareScan(args, 2)
	case "RANDOMKEY":
		p.compareRandom(args, p.redis.Do("KEYS", "*"), 1)
	case "SRANDMEMBER":
		p.compareRandom(args, p.redis.Do("SMEMBERS", args[1]), 1)
	case "HRANDFIELD":
		p.compareRandom(args, p.redis.Do("HGETALL", args[1]), 2)
	case "ZRANDMEMBER":
		p.compareRandom(args, p.redis.Do("ZRANGE", args[1], "0", "-1", "WITHSCORES"), 2)
	case "SPOP":
		p.comparePop(args)
	case "TTL":
		p.compareClock(args, time.Second)
	case "PTTL":
		p.compareClock(args, time.Millisecond)
	case "EXPIRE", "PEXPIRE", "SETEX", "PSETEX", "SET", "GETEX":
		p.compareRelativeExpiry(args)
	case "MEMORY", "OBJECT": // sizes and encodings are each server's own
		ours, redis := p.both(args...)
		p.equal(shape(ours), shape(redis))
	case "LSET":
		p.compareListSet(args)
	case "SELECT":
		ours, redis := p.both(args...)
		if p.equal(ours, redis); !redis.IsError() {
			p.db = args[1]
		}
	default:
		if !p.isUndefinedLexRange(name, args) {
			p.equal(p.both(args...))
		}
	}
}

func (p *pair) compareUnordered(args []string, groupSize int) {
	ours, redis := p.both(args...)
	p.equal(ours.Sorted(groupSize), redis.Sorted(groupSize))
}

// compareHash holds a small hash to Redis's order, which programs come to rely on.
func (p *pair) compareHash(args []string, groupSize int) {
	if p.redis.Do("OBJECT", "ENCODING", args[1]).Text == "listpack" {
		p.equal(p.both(args...))
	} else {
		p.compareUnordered(args, groupSize)
	}
}

func (p *pair) compareScan(args []string, cursorAt int) {
	if cursorAt < len(args) && args[cursorAt] == "0" {
		p.equal(p.ours.Scan(args...), p.redis.Scan(args...))
	} else if ours, redis := p.both(args...); ours.IsError() || redis.IsError() {
		p.equal(ours, redis) // Any other cursor means something to one server only.
	}
}

// compareRandom wants a reply of the same shape as Redis's, drawn from the
// population, in which each element takes groupSize places.
func (p *pair) compareRandom(args []string, population harness.Reply, groupSize int) (ours, redis harness.Reply) {
	ours, redis = p.both(args...)
	p.equal(shape(ours), shape(redis))
	if ours.IsError() {
		return ours, redis
	}
	drawnSize := 1
	if len(args) == 4 { // WITHVALUES or WITHSCORES
		drawnSize = 2
	}
	left := map[string]bool{}
	for element := range slices.Chunk(population.Texts(), groupSize) {
		left[harness.Quote(element[:drawnSize])] = true
	}
	mayRepeat := len(args) > 2 && strings.HasPrefix(args[2], "-")
	for element := range slices.Chunk(ours.Texts(), drawnSize) {
		drawn := harness.Quote(element)
		if !left[drawn] {
			p.t.Fatalf("%s is no element, or was drawn twice", drawn)
		}
		left[drawn] = mayRepeat
	}
	return ours, redis
}

func shape(reply harness.Reply) harness.Reply {
	blank := harness.Reply{Type: reply.Type, Null: reply.Null}
	if reply.IsError() {
		return reply
	}
	for _, item := range reply.Items {
		blank.Items = append(blank.Items, shape(item))
	}
	return blank
}

// comparePop corrects Redis to our choice, so that our log holds the SPOP itself.
func (p *pair) comparePop(args []string) {
	key := args[1]
	ours, redis := p.compareRandom(args, p.redis.Do("SMEMBERS", key), 1)
	if !ours.IsError() && len(ours.Texts()) > 0 {
		p.redis.Must(append([]string{"SADD", key}, redis.Texts()...)...)
		p.redis.Must(append([]string{"SREM", key}, ours.Texts()...)...)
	}
}

func (p *pair) compareClock(args []string, unit time.Duration) {
	start := time.Now()
	ours, redis := p.both(args...)
	p.equalWithin(int64(time.Since(start)/unit)+1, ours, redis)
}

func (p *pair) equalWithin(slack int64, ours, redis harness.Reply) {
	if gap := ours.Int() - redis.Int(); ours.Int() >= 0 && redis.Int() > 0 && -slack <= gap && gap <= slack {
		ours.Text = redis.Text
	}
	p.equal(ours, redis)
}

// compareRelativeExpiry checks a deadline that each server took from its own
// clock, and then replaces it with one that both share.
func (p *pair) compareRelativeExpiry(args []string) {
	key := args[1]
	before, start := p.redis.Do("PEXPIRETIME", key), time.Now()
	p.equal(p.both(args...))
	slack := time.Since(start).Milliseconds() + 2
	ours, redis := p.both("PEXPIRETIME", key)
	absolute := slices.ContainsFunc(args, func(arg string) bool { return strings.HasSuffix(strings.ToUpper(arg), "XAT") })
	if absolute || redis.Int() < 0 || redis.Text == before.Text {
		p.equal(ours, redis)
		return
	}
	p.equalWithin(slack, ours, redis)
	p.equal(p.both("PEXPIREAT", key, "4102444801000"))
}

// compareListSet spares Redis an index that it would cut to 32 bits, and so
// overwrite the wrong element with. It gets one that is merely out of range.
func (p *pair) compareListSet(args []string) {
	forRedis := slices.Clone(args)
	if len(args) == 4 {
		if index, err := strconv.ParseInt(args[2], 10, 64); err == nil && index != int64(int32(index)) {
			forRedis[2] = strconv.Itoa(math.MaxInt32)
		}
	}
	p.equal(p.each(args, forRedis))
}

// isUndefinedLexRange spots a range of members in a sorted set whose scores differ.
func (p *pair) isUndefinedLexRange(name string, args []string) bool {
	if !strings.Contains(name, "LEX") && !slices.ContainsFunc(args, func(arg string) bool { return strings.EqualFold(arg, "BYLEX") }) {
		return false
	}
	key := args[1]
	if name == "ZRANGESTORE" {
		key = args[2]
	}
	first := p.redis.Do("ZRANGE", key, "0", "0", "WITHSCORES").Texts()
	last := p.redis.Do("ZRANGE", key, "-1", "-1", "WITHSCORES").Texts()
	return len(first) == 2 && first[1] != last[1]
}
