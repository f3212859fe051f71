package streamcmd

import (
	"math"

	cmd "redoubt/internal/command"
)

func length(c *cmd.Context) error {
	s, err := lookUp(c, c.Args[1])
	if s == nil {
		c.Reply.Int(0)
		return err
	}
	c.Reply.Int(s.Len())
	return nil
}

func entriesBetween(way direction) func(*cmd.Context) error {
	return func(c *cmd.Context) error {
		lowArg, highArg := c.Args[2], c.Args[3]
		if way == descending {
			lowArg, highArg = highArg, lowArg
		}
		low, high, err := parseInterval(lowArg, highArg)
		count := int64(math.MaxInt64)
		for options := c.Args[4:]; err == nil && len(options) > 0; options = options[2:] {
			if len(options) < 2 || !cmd.Is(options[0], "count") {
				return cmd.ErrSyntax
			}
			count, err = cmd.Int(options[1])
		}
		if err != nil {
			return err
		}
		switch s, err := lookUp(c, c.Args[1]); {
		case err != nil:
			return err
		case s == nil:
			c.Reply.Array(0)
		case count <= 0:
			c.Reply.NullArray()
		default:
			writeEntries(&c.Reply, s, low, high, way, count)
		}
		return nil
	}
}
