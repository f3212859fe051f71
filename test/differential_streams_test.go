package test

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"redoubt/test/harness"
)

func init() {
	comparisons["XADD"] = (*pair).compareTrimming
	comparisons["XTRIM"] = (*pair).compareTrimming
	comparisons["XINFO"] = (*pair).compareStreamInfo
	comparisons["XPENDING"] = (*pair).comparePending
	for _, name := range []string{"XSETID", "XGROUP", "XCLAIM"} {
		// Redis lets a counter that is set this high overflow.
		comparisons[name] = compareUnlessGiven(strconv.Itoa(math.MaxInt64))
	}
	// Redis may fail to allocate room for this many IDs.
	comparisons["XAUTOCLAIM"] = compareUnlessGiven("4294967296")
}

func compareUnlessGiven(arg string) func(*pair, []string) {
	return func(p *pair, args []string) {
		if !slices.Contains(args, arg) {
			p.equal(p.both(args...))
		}
	}
}

// compareTrimming lets each server trim by its own nodes, and then has both keep the fewer entries.
func (p *pair) compareTrimming(args []string) {
	ours, redis := p.both(args...)
	if !slices.Contains(args, "~") || redis.IsError() {
		p.equal(ours, redis)
		return
	}
	if strings.EqualFold(args[0], "XTRIM") {
		ours, redis = shape(ours), shape(redis)
	}
	p.equal(ours, redis)
	ours, redis = p.both("XLEN", args[1])
	p.both("XTRIM", args[1], "MAXLEN", strconv.FormatInt(min(ours.Int(), redis.Int()), 10))
}

func (p *pair) compareStreamInfo(args []string) {
	ours, redis := p.both(args...)
	for _, info := range slices.Concat([]harness.Reply{ours, redis}, ours.Items, redis.Items) {
		harness.WithoutStreamVariables(info)
	}
	p.equal(ours, redis)
}

// comparePending keeps of each idle time only whether it is long.
func (p *pair) comparePending(args []string) {
	const idleField, longMs = 2, 1_000_000
	ours, redis := p.both(args...)
	for _, entry := range slices.Concat(ours.Items, redis.Items) {
		if len(args) > 3 && len(entry.Items) > idleField {
			idle := &entry.Items[idleField]
			idle.Text = strconv.FormatBool(idle.Int() >= longMs)
		}
	}
	p.equal(ours, redis)
}
