package setcmd

import (
	"redoubt/internal/command"
	"redoubt/internal/event"
	"redoubt/internal/types/set"
)

func add(c *command.Context) error {
	s, err := command.Edit[set.Set](c, c.Args[1])
	if err != nil {
		return err
	}
	added := s.AddAll(c.Args[2:], c.Limits)
	c.ChangedKey(added, event.Set, "sadd", c.Args[1])
	c.Reply.Int(added)
	return nil
}

func remove(c *command.Context) error {
	s, err := command.Edit[set.Set](c, c.Args[1])
	if err != nil {
		return err
	}
	before := s.Len()
	for _, member := range c.Args[2:] {
		s.Remove(member)
	}
	c.ChangedKey(before-s.Len(), event.Set, "srem", c.Args[1])
	c.Reply.Int(before - s.Len())
	return nil
}

func move(c *command.Context) error {
	source, err := command.Edit[set.Set](c, c.Args[1])
	if err != nil {
		return err
	}
	if source.Len() == 0 { // whatever the destination holds
		c.Reply.Flag(false)
		return nil
	}
	destination, err := command.Edit[set.Set](c, c.Args[2])
	if err != nil {
		return err
	}
	member := c.Args[3]
	found := source.Contains(member)
	if found && source != destination {
		source.Remove(member)
		c.ChangedKey(1, event.Set, "srem", c.Args[1])
		c.ChangedKey(destination.AddAll(c.Args[3:], c.Limits), event.Set, "sadd", c.Args[2])
	}
	c.Reply.Flag(found)
	return nil
}
