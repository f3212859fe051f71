package zsetcmd

import (
	"redoubt/internal/command"
	"redoubt/internal/types/zset"
)

// rangeQuery is a request of ZRANGE or one of its kin.
type rangeQuery struct {
	open   bool // options, not the command's name, choose the measure and the order
	stores bool

	by            measure
	order         zset.Order
	withScores    bool
	offset, count int64
}

// noLimit is LIMIT's count when it is not given. Any other negative count also keeps everything.
const noLimit = -1

func (q *rangeQuery) parseOptions(options [][]byte) (err error) {
	q.count = noLimit
	for ; len(options) > 0; options = options[1:] {
		switch option := options[0]; {
		case command.Is(option, "withscores") && !q.stores:
			q.withScores = true
		case command.Is(option, "limit") && len(options) > 2:
			if q.offset, q.count, err = command.Ranks(options[1], options[2]); err != nil {
				return err
			}
			options = options[2:]
		case command.Is(option, "rev") && q.open && q.order == zset.Ascending:
			q.order = zset.Descending
		case command.Is(option, "byscore") && q.open && q.by == byRank:
			q.by = byScore
		case command.Is(option, "bylex") && q.open && q.by == byRank:
			q.by = byLex
		default:
			return command.ErrSyntax
		}
	}
	if q.by == byRank && q.count != noLimit {
		return command.Error("ERR syntax error, LIMIT is only supported in combination with either BYSCORE or BYLEX")
	}
	if q.by == byLex && q.withScores {
		return command.Error("ERR syntax error, WITHSCORES not supported in combination with BYLEX")
	}
	return nil
}

// resolve reads "key from to [option...]", and returns the set and what is selected of it.
func (q *rangeQuery) resolve(c *command.Context, args [][]byte) (z *zset.SortedSet, span zset.Span, err error) {
	var b bounds
	if err = q.parseOptions(args[3:]); err != nil {
		return nil, span, err
	}
	if err = b.parse(q.by, q.order, args[1], args[2]); err != nil {
		return nil, span, err
	}
	if z, err = command.Read[zset.SortedSet](c, args[0]); err != nil {
		return nil, span, err
	}
	return z, q.limit(b.in(z, q.order)), nil
}

func (q *rangeQuery) limit(span zset.Span) zset.Span {
	switch {
	case q.by == byRank:
		return span
	case q.offset < 0:
		return zset.Span{}
	case q.count < 0:
		return span.Limit(q.order, atMost(q.offset, span.Len()), span.Len())
	}
	return span.Limit(q.order, atMost(q.offset, span.Len()), atMost(q.count, span.Len()))
}

func readRange(form rangeQuery) func(*command.Context) error {
	return func(c *command.Context) error {
		q := form
		z, span, err := q.resolve(c, c.Args[1:])
		if err == nil {
			usualLayout(&c.Reply, q.withScores).list(&c.Reply, z, span, q.order)
		}
		return err
	}
}

func countRange(by measure) func(*command.Context) error {
	return func(c *command.Context) error {
		q := rangeQuery{by: by}
		_, span, err := q.resolve(c, c.Args[1:])
		if err == nil {
			c.Reply.Int(span.Len())
		}
		return err
	}
}

func storeRange(c *command.Context) error {
	q := rangeQuery{open: true, stores: true}
	source, span, err := q.resolve(c, c.Args[2:])
	if err != nil {
		return err
	}
	result := command.Replace[zset.SortedSet](c, c.Args[1])
	if q.by == byRank { // Otherwise Redis starts packed, which shows in the sign of a zero score.
		result.Expect(span.Len(), c.Limits)
	}
	for member, score := range source.Range(span, q.order) {
		result.Set(member, score, c.Limits)
	}
	finishStore(c, result)
	return nil
}
