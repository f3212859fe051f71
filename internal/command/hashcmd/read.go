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
		replyValue(c, h, field)
	}
}

func replyValue(c *command.Context, h *hash.Hash, field []byte) (found bool) {
	value, found := h.Get(field)
	if found {
		c.Reply.Bulk(value)
	} else {
		c.Reply.Null()
	}
	return found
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
	options, noValues := cutNoValues(c.Args[3:])
	s, err := c.StartScan(options, false)
	if err != nil {
		return err
	}
	written := 0
	next := h.Scan(cursor, s.Count, func(field, value []byte) {
		if !s.Wants(field) {
			return
		}
		c.Reply.Bulk(field)
		if written++; !noValues {
			c.Reply.Bulk(value)
			written++
		}
	})
	s.Finish(next, written)
	return nil
}

// cutNoValues takes HSCAN's own option from among the others, which each have a value.
func cutNoValues(options [][]byte) (others [][]byte, found bool) {
	for len(options) > 0 {
		if command.Is(options[0], "novalues") {
			options, found = options[1:], true
			continue
		}
		width := min(2, len(options))
		others, options = append(others, options[:width]...), options[width:]
	}
	return others, found
}
