package zsetcmd

import (
	"redoubt/internal/command"
	"redoubt/internal/event"
	"redoubt/internal/numeric"
	"redoubt/internal/types"
	"redoubt/internal/types/zset"
)

// An operation is the union, intersection or difference, with its two commands.
type operation struct {
	fill   func(m *combination, result *zset.SortedSet, limits *types.Limits)
	weighs bool // it computes scores, and takes WEIGHTS and AGGREGATE
}

var (
	union        = operation{(*combination).unite, true}
	intersection = operation{(*combination).intersect, true}
	difference   = operation{(*combination).subtract, false}
)

// parse reads "numkeys key... [option...]".
func (op operation) parse(c *command.Context, args [][]byte, allowScores bool) (m combination, withScores bool, err error) {
	inputs, options, err := readInputs(c, args)
	m = combination{inputs, sum}
	for ; err == nil && len(options) > 0; options = options[1:] {
		switch option := options[0]; {
		case command.Is(option, "weights") && op.weighs && len(options) > len(inputs):
			err = parseWeights(inputs, options[1:])
			options = options[len(inputs):]
		case command.Is(option, "aggregate") && op.weighs && len(options) > 1:
			m.aggregate, err = parseAggregate(options[1])
			options = options[1:]
		case command.Is(option, "withscores") && allowScores:
			withScores = true
		default:
			err = command.ErrSyntax
		}
	}
	return m, withScores, err
}

func parseWeights(inputs []input, args [][]byte) error {
	for i := range inputs {
		weight, ok := numeric.ParseFloat(args[i])
		if !ok {
			return command.Error("ERR weight value is not a float")
		}
		inputs[i].weight = weight
	}
	return nil
}

func parseAggregate(arg []byte) (aggregate, error) {
	switch {
	case command.Is(arg, "sum"):
		return sum, nil
	case command.Is(arg, "min"):
		return least, nil
	case command.Is(arg, "max"):
		return greatest, nil
	}
	return nil, command.ErrSyntax
}

func (op operation) read(c *command.Context) error {
	m, withScores, err := op.parse(c, c.Args[1:], true)
	if err != nil {
		return err
	}
	var result zset.SortedSet
	result.Unpack() // the packed form would drop the sign of -0
	op.fill(&m, &result, c.Limits)
	usualLayout(&c.Reply, withScores).list(&c.Reply, &result, result.Whole(), zset.Ascending)
	return nil
}

func (op operation) store(c *command.Context) error {
	m, _, err := op.parse(c, c.Args[2:], false)
	if err != nil {
		return err
	}
	result := command.Replace[zset.SortedSet](c, c.Args[1])
	result.Unpack()
	op.fill(&m, result, c.Limits)
	result.Repack(c.Limits)
	if op.weighs && c.Logging && result.Len() > 0 {
		logContents(c, c.Args[1], result)
	}
	finishStore(c, result)
	return nil
}

// finishStore announces and counts the result that has replaced the request's first key.
func finishStore(c *command.Context, result *zset.SortedSet) {
	if result.Len() > 0 {
		c.Notify(event.SortedSet, c.Spec.Name, c.Args[1])
	}
	c.Reply.Int(result.Len())
}

// logContents logs the commands that make key hold z.
func logContents(c *command.Context, key []byte, z *zset.SortedSet) {
	const elementsPerCommand = 1024
	c.Log("DEL", key)
	args := [][]byte{key}
	for done := 0; done < z.Len(); done += elementsPerCommand {
		args, c.Scratch = args[:1], c.Scratch[:0]
		for member, score := range z.Range(z.Whole().Limit(zset.Ascending, done, elementsPerCommand), zset.Ascending) {
			start := len(c.Scratch)
			c.Scratch = numeric.AppendFloat(c.Scratch, score)
			args = append(args, c.Scratch[start:], member)
		}
		c.Log("ZADD", args...)
	}
}

func countIntersection(c *command.Context) error {
	inputs, options, err := readInputs(c, c.Args[1:])
	var limit int64 // zero is none
	for ; err == nil && len(options) > 0; options = options[2:] {
		if len(options) < 2 || !command.Is(options[0], "limit") {
			return command.ErrSyntax
		}
		limit, err = command.IntAtLeast(options[1], 0, command.Error("ERR LIMIT can't be negative"))
	}
	if err != nil {
		return err
	}
	var count int64
	for range (&combination{inputs, sum}).common() {
		if count++; count == limit {
			break
		}
	}
	c.Reply.Int64(count)
	return nil
}
