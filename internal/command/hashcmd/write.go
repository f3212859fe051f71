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
	changed(c, len(pairs)/2, "hset")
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
		changed(c, 1, "hset")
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
	changed(c, deleted, "hdel")
	c.Reply.Int(deleted)
	return nil
}

func getAndDelete(c *command.Context) error {
	h, fields, err := withFieldList(c, command.Edit[hash.Hash])
	if err != nil {
		return err
	}
	deleted := 0
	c.Reply.Array(len(fields))
	for _, field := range fields {
		if replyValue(c, h, field) {
			h.Delete(field)
			deleted++
		}
	}
	changed(c, deleted, "hdel")
	return nil
}

// changed reports an event that has befallen some fields of the first key, unless they are none.
func changed(c *command.Context, fields int, eventName string) {
	if fields > 0 {
		c.Changed(fields)
		c.Notify(event.Hash, eventName, c.Args[1])
	}
}
