package setcmd

import (
	"redoubt/internal/command"
	"redoubt/internal/types/set"
)

// reading makes a handler of a function that answers from the set at the first key.
func reading(answer func(*command.Context, *set.Set)) func(*command.Context) error {
	return func(c *command.Context) error {
		s, err := command.Read[set.Set](c, c.Args[1])
		if err == nil {
			answer(c, s)
		}
		return err
	}
}

func cardinality(c *command.Context, s *set.Set) { c.Reply.Int(s.Len()) }

func isMember(c *command.Context, s *set.Set) { c.Reply.Flag(s.Contains(c.Args[2])) }

func areMembers(c *command.Context, s *set.Set) {
	c.Reply.Array(len(c.Args[2:]))
	for _, member := range c.Args[2:] {
		c.Reply.Flag(s.Contains(member))
	}
}

func writeMembers(c *command.Context, s *set.Set) {
	c.Reply.Set(s.Len())
	for member := range s.All() {
		c.Reply.Bulk(member)
	}
}

func scan(c *command.Context) error {
	cursor, err := command.Cursor(c.Args[2])
	if err != nil {
		return err
	}
	s, err := command.Read[set.Set](c, c.Args[1])
	if err != nil {
		return err
	}
	if s.Len() == 0 {
		c.EmptyScan()
		return nil
	}
	walk, err := c.StartScan(c.Args[3:], false)
	if err != nil {
		return err
	}
	written := 0
	next := s.Scan(cursor, walk.Count, func(member []byte) {
		if walk.Wants(member) {
			c.Reply.Bulk(member)
			written++
		}
	})
	walk.Finish(next, written)
	return nil
}
