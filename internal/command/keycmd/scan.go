package keycmd

import (
	"math"

	"redoubt/internal/command"
	"redoubt/internal/glob"
	"redoubt/internal/types"
)

func keys(c *command.Context) error {
	pattern, start, found := command.Pattern(c.Args[1]), c.Reply.Mark(), 0
	c.Keys.Scan(0, math.MaxInt, func(key []byte, _ types.Kind) {
		if pattern == nil || glob.Match(pattern, key) {
			c.Reply.Bulk(key)
			found++
		}
	})
	c.Reply.Insert(start, func() { c.Reply.Array(found) })
	return nil
}

func scan(c *command.Context) error {
	cursor, err := command.Cursor(c.Args[1])
	if err != nil {
		return err
	}
	s, err := c.StartScan(c.Args[2:], true)
	if err != nil {
		return err
	}
	found := 0
	next := c.Keys.Scan(cursor, s.Count, func(key []byte, kind types.Kind) {
		if (s.Type == nil || command.Is(s.Type, kind.String())) && s.Wants(key) {
			c.Reply.Bulk(key)
			found++
		}
	})
	s.Finish(next, found)
	return nil
}

func randomKey(c *command.Context) error {
	if key, ok := c.Keys.RandomKey(); ok {
		c.Reply.Bulk(key)
	} else {
		c.Reply.Null()
	}
	return nil
}
