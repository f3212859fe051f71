package zsetcmd

import (
	"bytes"

	"redoubt/internal/command"
	"redoubt/internal/numeric"
	"redoubt/internal/types/zset"
)

// measure is what the ends of a range are given in.
type measure uint8

const (
	byRank measure = iota
	byScore
	byLex
)

// bounds are the two ends of a range. Only the fields of its measure are used.
type bounds struct {
	by                    measure
	start, stop           int64
	lowScore, highScore   zset.ScoreBound
	lowMember, highMember zset.LexBound
}

// parse reads the ends as they are met in order: the high one first if descending.
func (b *bounds) parse(by measure, order zset.Order, from, to []byte) (err error) {
	if b.by = by; by == byRank {
		b.start, b.stop, err = command.Ranks(from, to)
		return err
	}
	if order == zset.Descending {
		from, to = to, from
	}
	if by == byScore && (!parseScoreBound(&b.lowScore, from) || !parseScoreBound(&b.highScore, to)) {
		return command.Error("ERR min or max is not a float")
	}
	if by == byLex && (!parseLexBound(&b.lowMember, from) || !parseLexBound(&b.highMember, to)) {
		return command.Error("ERR min or max not valid string range item")
	}
	return nil
}

func parseScoreBound(bound *zset.ScoreBound, arg []byte) (ok bool) {
	arg, bound.Exclusive = bytes.CutPrefix(arg, []byte("("))
	bound.Score, ok = numeric.ParseFloatLax(arg)
	return ok
}

func parseLexBound(bound *zset.LexBound, arg []byte) (ok bool) {
	if len(arg) > 0 && (arg[0] == '(' || arg[0] == '[') {
		bound.Member, bound.Exclusive = arg[1:], arg[0] == '('
		return true
	}
	switch string(command.Quotable(arg)) {
	case "-":
		bound.Infinity = -1
	case "+":
		bound.Infinity = 1
	}
	return bound.Infinity != 0
}

// in resolves the bounds in a set. Ranks are counted in the given order.
func (b *bounds) in(z *zset.SortedSet, order zset.Order) zset.Span {
	switch b.by {
	case byScore:
		return z.ByScore(b.lowScore, b.highScore)
	case byLex:
		return z.ByLex(b.lowMember, b.highMember)
	}
	from, to := command.ClampRanks(b.start, b.stop, z.Len())
	return z.Whole().Limit(order, from, to-from)
}

// atMost bounds a count from a request, which is not negative, by one of elements.
func atMost(count int64, elements int) int { return int(min(count, int64(elements))) }
