package test

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"redoubt/test/harness"
)

func init() {
	comparisons["BITFIELD"] = (*pair).compareBitField
	comparisons["PFADD"], comparisons["PFCOUNT"] = (*pair).compareSketch, (*pair).compareSketch
	comparisons["SORT"], comparisons["SORT_RO"] = (*pair).compareSort, (*pair).compareSort
	for _, name := range []string{"GEOSEARCH", "GEOSEARCHSTORE", "GEORADIUS", "GEORADIUS_RO", "GEORADIUSBYMEMBER", "GEORADIUSBYMEMBER_RO"} {
		comparisons[name] = (*pair).compareGeoSearch
	}
}

// keywordAt returns the index of a keyword's last use among the options, or else 0.
func keywordAt(args []string, keyword string) int {
	for at := len(args) - 1; at > 1; at-- {
		if strings.EqualFold(args[at], keyword) {
			return at
		}
	}
	return 0
}

// undoingInRedis runs compare, and gives Redis's key back its old value and encoding if that says so.
func (p *pair) undoingInRedis(key string, compare func() (undo bool)) {
	const spare = "{tag}spare copy" // in a cluster, in the slot of all keys but junk
	copied := p.redis.Do("COPY", key, spare).Text == "1"
	if compare() && copied {
		p.redis.Must("RENAME", spare, key)
	}
	p.redis.Must("DEL", spare)
}

// compareBitField leaves out the least integer, which Redis saturates to a field's maximum.
func (p *pair) compareBitField(args []string) {
	if keywordAt(args, "SAT") == 0 || keywordAt(args, "SET") == 0 || keywordAt(args, strconv.Itoa(math.MinInt64)) == 0 {
		p.equal(p.both(args...))
	}
}

// compareSketch undoes the count that Redis's PFCOUNT caches, and what its PFADD did before it failed.
func (p *pair) compareSketch(args []string) {
	p.undoingInRedis(args[1], func() bool {
		ours, redis := p.both(args...)
		p.equal(ours, redis)
		return redis.IsError() || strings.EqualFold(args[0], "PFCOUNT")
	})
}

// compareSort allows any order where Redis's is that of a set, a hash table or an unstable sort.
func (p *pair) compareSort(args []string) {
	kind := p.redis.Do("TYPE", args[1]).Text
	has := func(keyword string) bool { return keywordAt(args, keyword) > 0 }
	mayTie := has("ALPHA") && (kind != "list" || has("BY") && has("LIMIT"))
	isOpen := mayTie || has("BY") && kind == "set"
	if isOpen && has("BY") && has("STORE") {
		return
	}
	p.undoingInRedis(args[1], func() bool {
		switch ours, redis := p.both(args...); {
		case !isOpen || ours.IsError() || redis.IsError() || has("STORE"):
			p.equal(ours, redis)
		case !has("LIMIT"):
			p.equal(ours.Sorted(1), redis.Sorted(1))
		case len(ours.Items) != len(redis.Items):
			p.equal(ours, redis)
		}
		return kind == "zset" && p.redis.Do("TYPE", args[1]).Text == "zset" // which Redis has unpacked
	})
}

// compareGeoSearch leaves out a COUNT among equal distances, which Redis picks from by an unstable sort.
func (p *pair) compareGeoSearch(args []string) {
	if p.countMeetsTie(args) {
		return
	}
	ours, redis := p.both(args...)
	p.equal(ours, redis)
	switch at := keywordAt(args, "STOREDIST"); {
	case at == 0 || redis.IsError():
	case strings.EqualFold(args[0], "GEOSEARCHSTORE"):
		p.alignLastBits(args[1])
	default:
		p.alignLastBits(args[at+1])
	}
}

// countMeetsTie asks Redis for the distances of the results and of one more.
func (p *pair) countMeetsTie(args []string) bool {
	at := keywordAt(args, "COUNT")
	if at == 0 || at+1 == len(args) {
		return false
	}
	count, _ := strconv.Atoi(args[at+1])
	probe := args[:at] // the grammar puts what is stored after the count
	if strings.EqualFold(args[0], "GEOSEARCHSTORE") {
		probe = slices.Concat([]string{"GEOSEARCH"}, probe[2:])
	}
	results := p.redis.Do(slices.Concat(probe, []string{"COUNT", strconv.Itoa(count + 1), "WITHDIST"})...).Items
	sameDistance := func(a, b harness.Reply) bool { return a.Items[1].Text == b.Items[1].Text }
	return len(slices.CompactFunc(results, sameDistance)) < len(results)
}

// alignLastBits gives Redis our distance where its C library has rounded the other way.
func (p *pair) alignLastBits(key string) {
	stored := func(c *harness.Client) []string { return c.Do("ZRANGE", key, "0", "-1", "WITHSCORES").Texts() }
	ours, redis := stored(p.ours), stored(p.redis)
	for i := 0; i+1 < min(len(ours), len(redis)); i += 2 {
		our, _ := strconv.ParseFloat(ours[i+1], 64)
		their, _ := strconv.ParseFloat(redis[i+1], 64)
		if our != their && math.Abs(our-their) < their*1e-13 {
			p.redis.Must("ZADD", key, "XX", ours[i+1], ours[i])
		}
	}
}
