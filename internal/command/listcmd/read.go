package listcmd

import (
	cmd "redoubt/internal/command"
	"redoubt/internal/types/list"
)

func length(c *cmd.Context) error {
	l, err := cmd.Read[list.List](c, c.Args[1])
	if err == nil {
		c.Reply.Int(l.Len())
	}
	return err
}

func elementAt(c *cmd.Context) error {
	l, err := cmd.Read[list.List](c, c.Args[1])
	if err != nil {
		return err
	}
	// Redis does not look at the index if the key is missing.
	index, inRange, err := parseIndex(c.Args[2], l.Len())
	switch {
	case err != nil && l.Len() > 0:
		return err
	case inRange:
		c.Reply.Bulk(l.At(index))
	default:
		c.Reply.Null()
	}
	return nil
}

// parseIndex reads an index that counts from the back if it is negative.
func parseIndex(arg []byte, length int) (index int, inRange bool, err error) {
	n, err := cmd.Int(arg)
	if n < 0 {
		n += int64(length)
	}
	return int(n), err == nil && 0 <= n && n < int64(length), err
}

func elementsBetween(c *cmd.Context) error {
	start, stop, err := cmd.Ranks(c.Args[2], c.Args[3])
	if err != nil {
		return err
	}
	l, err := cmd.Read[list.List](c, c.Args[1])
	if err != nil {
		return err
	}
	from, to := cmd.ClampRanks(start, stop, l.Len())
	replyWithElements(c, l, list.Front, from, to-from)
	return nil
}

// replyWithElements writes an array of n elements, which the list must have.
func replyWithElements(c *cmd.Context, l *list.List, from list.End, skip, n int) {
	c.Reply.Array(n)
	if n == 0 {
		return
	}
	for element := range l.Walk(from, skip) {
		c.Reply.Bulk(element)
		if n--; n == 0 {
			break
		}
	}
}
