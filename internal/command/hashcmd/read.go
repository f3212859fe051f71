package hashcmd

import (
	"redoubt/internal/command"
	"redoubt/internal/types/hash"
)

// reading makes a handler of a function that answers from the hash at the first key.
func reading(answer func(*command.Context, *hash.Hash)) func(*command.Context) error {
	return func(c *command.Context) error {
		h, err := command.Read[hash.Hash](c, c.Args[1])
		if err == nil {
			answer(c, h)
		}
		return err
	}
}

// get answers with a value for each field in the request.
func get(c *command.Context, h *hash.Hash) {
	for _, field := range c.Args[2:] {
		if value, ok := h.Get(field); ok {
			c.Reply.Bulk(value)
		} else {
			c.Reply.Null()
		}
	}
}

func multiGet(c *command.Context, h *hash.Hash) {
	c.Reply.Array(len(c.Args[2:]))
	get(c, h)
}

func exists(c *command.Context, h *hash.Hash) {
	_, ok := h.Get(c.Args[2])
	c.Reply.Flag(ok)
}

func valueLength(c *command.Context, h *hash.Hash) {
	value, _ := h.Get(c.Args[2])
	c.Reply.Int(len(value))
}

func length(c *command.Context, h *hash.Hash) { c.Reply.Int(h.Len()) }

func getAll(c *command.Context, h *hash.Hash) {
	c.Reply.Map(h.Len())
	for field, value := range h.All() {
		c.Reply.Bulk(field)
		c.Reply.Bulk(value)
	}
}

func fields(c *command.Context, h *hash.Hash) {
	c.Reply.Array(h.Len())
	for field := range h.All() {
		c.Reply.Bulk(field)
	}
}

func values(c *command.Context, h *hash.Hash) {
	c.Reply.Array(h.Len())
	for _, value := range h.All() {
		c.Reply.Bulk(value)
	}
}

func scan(c *command.Context) error {
	cursor, err := command.Cursor(c.Args[2])
	if err != nil {
		return err
	}
	h, err := command.Read[hash.Hash](c, c.Args[1])
	if err != nil {
		return err
	}
	if h.Len() == 0 {
		c.EmptyScan()
		return nil
	}
	s, err := c.StartScan(c.Args[3:], false)
	if err != nil {
		return err
	}
	written := 0
	next := h.Scan(cursor, s.Count, func(field, value []byte) {
		if s.Wants(field) {
			c.Reply.Bulk(field)
			c.Reply.Bulk(value)
			written += 2
		}
	})
	s.Finish(next, written)
	return nil
}
