package zsetcmd

import (
	"redoubt/internal/command"
	"redoubt/internal/types/zset"
)

func cardinality(c *command.Context) error {
	z, err := command.Read[zset.SortedSet](c, c.Args[1])
	if err == nil {
		c.Reply.Int(z.Len())
	}
	return err
}

// score replies once for each member that the request names.
func score(c *command.Context) error {
	z, err := command.Read[zset.SortedSet](c, c.Args[1])
	if err != nil {
		return err
	}
	for _, member := range c.Args[2:] {
		if score, found := z.Score(member); found {
			c.Reply.Float(score)
		} else {
			c.Reply.Null()
		}
	}
	return nil
}

func multiScore(c *command.Context) error {
	c.Reply.Array(len(c.Args[2:]))
	return score(c)
}

func rank(order zset.Order) func(*command.Context) error {
	return func(c *command.Context) error {
		withScore := len(c.Args) > 3
		if len(c.Args) > 4 {
			return command.WrongArity(c.Spec.FullName)
		}
		if withScore && !command.Is(c.Args[3], "withscore") {
			return command.ErrSyntax
		}
		z, err := command.Read[zset.SortedSet](c, c.Args[1])
		if err != nil {
			return err
		}
		rank, score, found := z.Rank(c.Args[2])
		if order == zset.Descending {
			rank = z.Len() - 1 - rank
		}
		switch {
		case found && withScore:
			c.Reply.Array(2)
			c.Reply.Int(rank)
			c.Reply.Float(score)
		case found:
			c.Reply.Int(rank)
		case withScore:
			c.Reply.NullArray()
		default:
			c.Reply.Null()
		}
		return nil
	}
}
