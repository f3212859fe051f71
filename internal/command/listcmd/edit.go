package listcmd

import (
	"strconv"

	cmd "redoubt/internal/command"
	"redoubt/internal/event"
	"redoubt/internal/keyspace"
	"redoubt/internal/types/list"
)

const errIndexOutOfRange cmd.Error = "ERR index out of range"

func set(c *cmd.Context) error {
	l, err := cmd.Edit[list.List](c, c.Args[1])
	if err != nil {
		return err
	}
	index, inRange, err := parseIndex(c.Args[2], l.Len())
	if isReplay := c.Keys.Expiry == keyspace.KeepExpired; isReplay && err == nil && !inRange {
		// Redis cuts the index to 32 bits, and logs it uncut.
		n, _ := cmd.Int(c.Args[2])
		index, inRange, err = parseIndex(strconv.AppendInt(nil, int64(int32(n)), 10), l.Len())
	}
	switch {
	case l.Len() == 0:
		return cmd.ErrNoSuchKey
	case err != nil:
		return err
	case !inRange:
		return errIndexOutOfRange
	}
	l.Set(index, c.Args[3])
	c.ChangedKey(1, event.List, "lset", c.Args[1])
	c.Reply.OK()
	return nil
}

func insert(c *cmd.Context) error {
	after := cmd.Is(c.Args[2], "after")
	if !after && !cmd.Is(c.Args[2], "before") {
		return cmd.ErrSyntax
	}
	l, err := cmd.Edit[list.List](c, c.Args[1])
	if err != nil {
		return err
	}
	var index int
	switch {
	case l.Len() == 0:
		c.Reply.Int(0)
	case firstMatch.run(l, c.Args[3], func(pivot int) { index = pivot }) == 0:
		c.Reply.Int(-1)
	default:
		if after {
			index++
		}
		l.Insert(index, c.Args[4])
		c.ChangedKey(1, event.List, "linsert", c.Args[1])
		c.Reply.Int(l.Len())
	}
	return nil
}

func remove(c *cmd.Context) error {
	count, err := cmd.Int(c.Args[2])
	if err != nil {
		return err
	}
	l, err := cmd.Edit[list.List](c, c.Args[1])
	if err != nil {
		return err
	}
	from, limit := list.Front, int64(l.Len())
	if count > 0 {
		limit = min(count, limit)
	} else if count < 0 {
		from, limit = list.Back, -max(count, -limit)
	}
	removed := l.Remove(from, c.Args[3], int(limit))
	c.ChangedKey(removed, event.List, "lrem", c.Args[1])
	c.Reply.Int(removed)
	return nil
}

func trim(c *cmd.Context) error {
	start, stop, err := cmd.Ranks(c.Args[2], c.Args[3])
	if err != nil {
		return err
	}
	l, err := cmd.Edit[list.List](c, c.Args[1])
	if err != nil {
		return err
	}
	from, to := cmd.ClampRanks(start, stop, l.Len())
	if l.Len() > 0 { // even if nothing goes
		c.Notify(event.List, "ltrim", c.Args[1])
	}
	c.Changed(l.Len() - (to - from))
	l.Drop(list.Back, l.Len()-to)
	l.Drop(list.Front, from)
	c.Reply.OK()
	return nil
}
