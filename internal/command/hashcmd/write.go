package hashcmd

import (
	"redoubt/internal/command"
	"redoubt/internal/event"
	"redoubt/internal/types/hash"
)

func set(c *command.Context) error {
	added, err := setPairs(c)
	if err == nil {
		c.Reply.Int(added)
	}
	return err
}

func multiSet(c *command.Context) error {
	_, err := setPairs(c)
	if err == nil {
		c.Reply.OK()
	}
	return err
}

func setPairs(c *command.Context) (added int, err error) {
	pairs := c.Args[2:]
	if len(pairs)%2 != 0 {
		return 0, command.WrongArity(c.Spec.FullName)
	}
	h, err := command.Edit[hash.Hash](c, c.Args[1])
	if err != nil {
		return 0, err
	}
	for i := 0; i < len(pairs); i += 2 {
		if h.Set(pairs[i], pairs[i+1], c.Limits) {
			added++
		}
	}
	c.Changed(len(pairs) / 2)
	c.Notify(event.Hash, "hset", c.Args[1])
	return added, nil
}

func setIfAbsent(c *command.Context) error {
	h, err := command.Edit[hash.Hash](c, c.Args[1])
	if err != nil {
		return err
	}
	_, present := h.Get(c.Args[2])
	if !present {
		h.Set(c.Args[2], c.Args[3], c.Limits)
		c.Changed(1)
		c.Notify(event.Hash, "hset", c.Args[1])
	}
	c.Reply.Flag(!present)
	return nil
}

func remove(c *command.Context) error {
	h, err := command.Edit[hash.Hash](c, c.Args[1])
	if err != nil {
		return err
	}
	deleted := 0
	for _, field := range c.Args[2:] {
		if h.Delete(field) {
			deleted++
		}
	}
	if deleted > 0 {
		c.Changed(deleted)
		c.Notify(event.Hash, "hdel", c.Args[1])
	}
	c.Reply.Int(deleted)
	return nil
}
