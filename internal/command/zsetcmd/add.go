package zsetcmd

import (
	"encoding/binary"
	"math"

	"redoubt/internal/command"
	"redoubt/internal/event"
	"redoubt/internal/numeric"
	"redoubt/internal/types/zset"
)

// addFlags are the options of ZADD.
type addFlags uint8

const (
	ifAbsent addFlags = 1 << iota
	ifPresent
	ifGreater
	ifLess
	countUpdates
	increment
)

// addKeywords are in the order of their flags.
var addKeywords = [...]string{"nx", "xx", "gt", "lt", "ch", "incr"}

func (f addFlags) has(all addFlags) bool { return f&all == all }

func addFlagOf(arg []byte) addFlags {
	for bit, keyword := range addKeywords {
		if command.Is(arg, keyword) {
			return 1 << bit
		}
	}
	return 0
}

// parseAdd adds the leading options of args to flags, and returns the scores and members after them.
func parseAdd(args [][]byte, flags addFlags) (_ addFlags, pairs [][]byte, err error) {
	for ; len(args) > 0; args = args[1:] {
		flag := addFlagOf(args[0])
		if flag == 0 {
			break
		}
		flags |= flag
	}
	switch {
	case len(args) == 0 || len(args)%2 != 0:
		err = command.ErrSyntax
	case flags.has(ifAbsent | ifPresent):
		err = command.Error("ERR XX and NX options at the same time are not compatible")
	case flags.has(ifAbsent|ifGreater) || flags.has(ifAbsent|ifLess) || flags.has(ifGreater|ifLess):
		err = command.Error("ERR GT, LT, and/or NX options at the same time are not compatible")
	case flags.has(increment) && len(args) > 2:
		err = command.Error("ERR INCR option supports a single increment-element pair")
	}
	return flags, args, err
}

// allow reports whether the conditions let a member have a new score.
func (f addFlags) allow(score, old float64, found bool) bool {
	if !found {
		return !f.has(ifPresent)
	}
	refused := f.has(ifAbsent) || f.has(ifGreater) && score <= old || f.has(ifLess) && score >= old
	return !refused
}

// parseScores reads every score before anything changes, and parks them in c.Scratch.
func parseScores(c *command.Context, pairs [][]byte) error {
	c.Scratch = c.Scratch[:0]
	for i := 0; i < len(pairs); i += 2 {
		score, err := command.Float(pairs[i])
		if err != nil {
			return err
		}
		c.Scratch = binary.NativeEndian.AppendUint64(c.Scratch, math.Float64bits(score))
	}
	return nil
}

func parsedScore(c *command.Context, pair int) float64 {
	return math.Float64frombits(binary.NativeEndian.Uint64(c.Scratch[8*pair:]))
}

func add(implied addFlags) func(*command.Context) error {
	return func(c *command.Context) error {
		flags, pairs, err := parseAdd(c.Args[2:], implied)
		if err == nil {
			err = parseScores(c, pairs)
		}
		if err != nil {
			return err
		}
		z, err := command.Edit[zset.SortedSet](c, c.Args[1])
		if err != nil {
			return err
		}
		if flags.has(increment) {
			return addToScore(c, z, flags, pairs[1], parsedScore(c, 0))
		}
		setScores(c, z, flags, pairs)
		return nil
	}
}

func setScores(c *command.Context, z *zset.SortedSet, flags addFlags, pairs [][]byte) {
	before, changes := z.Len(), 0
	z.Expect(len(pairs)/2, c.Limits)
	for i := range len(pairs) / 2 {
		score := parsedScore(c, i)
		if z.Update(pairs[2*i+1], c.Limits, func(old float64, found bool) (float64, bool) {
			return score, flags.allow(score, old, found) && (!found || score != old)
		}) {
			changes++
		}
	}
	c.ChangedKey(changes, event.SortedSet, "zadd", c.Args[1])
	if flags.has(countUpdates) {
		c.Reply.Int(changes)
	} else {
		c.Reply.Int(z.Len() - before)
	}
}

func addToScore(c *command.Context, z *zset.SortedSet, flags addFlags, member []byte, amount float64) error {
	sum, allowed := amount, false
	changed := z.Update(member, c.Limits, func(old float64, found bool) (float64, bool) {
		if found {
			sum += old
		}
		allowed = flags.allow(sum, old, found)
		return sum, allowed && !math.IsNaN(sum) && (!found || sum != old)
	})
	switch {
	case !allowed:
		c.Reply.Null()
	case math.IsNaN(sum):
		return command.Error("ERR resulting score is not a number (NaN)")
	default:
		c.Reply.Float(sum)
	}
	if changed {
		c.ChangedKey(1, event.SortedSet, "zincr", c.Args[1])
		if c.Logging {
			c.Scratch = numeric.AppendFloat(c.Scratch[:0], sum)
			c.Log("ZADD", c.Args[1], c.Scratch, member)
		}
	}
	return nil
}
