package listcmd

import (
	cmd "redoubt/internal/command"
	"redoubt/internal/event"
	"redoubt/internal/types/list"
)

type condition bool

const (
	always   condition = false
	ifExists condition = true
)

// pushName and popName name both the plain command for an end and its event.
func pushName(end list.End) string {
	if end == list.Front {
		return "lpush"
	}
	return "rpush"
}

func popName(end list.End) string {
	if end == list.Front {
		return "lpop"
	}
	return "rpop"
}

func push(end list.End, when condition) func(*cmd.Context) error {
	return func(c *cmd.Context) error {
		l, err := cmd.Edit[list.List](c, c.Args[1])
		if err != nil {
			return err
		}
		if when == always || l.Len() > 0 {
			for _, element := range c.Args[2:] {
				l.Push(end, element)
			}
			c.ChangedKey(len(c.Args)-2, event.List, pushName(end), c.Args[1])
		}
		c.Reply.Int(l.Len())
		return nil
	}
}

func pop(end list.End) func(*cmd.Context) error {
	return func(c *cmd.Context) error {
		if len(c.Args) > 2 {
			return popCounted(c, end)
		}
		l, err := cmd.Edit[list.List](c, c.Args[1])
		switch {
		case err != nil:
			return err
		case l.Len() == 0:
			c.Reply.Null()
		default:
			takeOne(c, c.Args[1], l, end)
		}
		return nil
	}
}

func popCounted(c *cmd.Context, end list.End) error {
	if len(c.Args) > 3 {
		return cmd.WrongArity(c.Spec.FullName)
	}
	count, err := cmd.IntAtLeast(c.Args[2], 0, cmd.ErrNotPositive)
	if err != nil {
		return err
	}
	l, err := cmd.Edit[list.List](c, c.Args[1])
	switch {
	case err != nil:
		return err
	case l.Len() == 0:
		c.Reply.NullArray()
	default:
		take(c, c.Args[1], l, end, count)
	}
	return nil
}

func multiPop(c *cmd.Context) error {
	request, err := cmd.MultiPopArgs(c.Args[1:], "left", "right")
	if err != nil {
		return err
	}
	key, found := c.FirstExisting(request.Keys)
	if !found {
		c.Reply.NullArray()
		return nil
	}
	return takeNamed(c, key, request)
}

// takeNamed is take from a key that exists, in a reply that names it.
func takeNamed(c *cmd.Context, key []byte, request cmd.MultiPop) error {
	l, err := cmd.Edit[list.List](c, key)
	if err != nil {
		return err
	}
	end := list.End(request.FromFront)
	c.Reply.Array(2)
	c.Reply.Bulk(key)
	c.LogPop(popName(end), key, min(request.Count, int64(l.Len())))
	take(c, key, l, end, request.Count)
	return nil
}

func takeOne(c *cmd.Context, key []byte, l *list.List, end list.End) {
	c.Reply.Bulk(l.Peek(end))
	l.Drop(end, 1)
	c.ChangedKey(1, event.List, popName(end), key)
}

// take pops up to count elements into an array.
func take(c *cmd.Context, key []byte, l *list.List, end list.End, count int64) {
	n := int(min(count, int64(l.Len())))
	replyWithElements(c, l, end, 0, n)
	l.Drop(end, n)
	c.ChangedKey(n, event.List, popName(end), key)
}

func moveBackToFront(c *cmd.Context) error { return move(c, list.Back, list.Front) }

func moveBetweenEnds(c *cmd.Context) error {
	from, to, err := parseEnds(c.Args[3], c.Args[4])
	if err != nil {
		return err
	}
	return move(c, from, to)
}

func parseEnds(fromArg, toArg []byte) (from, to list.End, err error) {
	from, fromOK := parseEnd(fromArg)
	to, toOK := parseEnd(toArg)
	if !fromOK || !toOK {
		return from, to, cmd.ErrSyntax
	}
	return from, to, nil
}

func parseEnd(arg []byte) (end list.End, ok bool) {
	if cmd.Is(arg, "left") {
		return list.Front, true
	}
	return list.Back, cmd.Is(arg, "right")
}

func move(c *cmd.Context, from, to list.End) error {
	source, err := cmd.Edit[list.List](c, c.Args[1])
	if err != nil {
		return err
	}
	if source.Len() == 0 {
		c.Reply.Null()
		return nil
	}
	destination, err := cmd.Edit[list.List](c, c.Args[2])
	if err != nil {
		return err
	}
	element := source.Peek(from)
	c.Reply.Bulk(element)
	if source != destination {
		destination.Push(to, element)
		source.Drop(from, 1)
	} else if from != to {
		source.Rotate(from)
	}
	c.ChangedKey(1, event.List, pushName(to), c.Args[2])
	c.Notify(event.List, popName(from), c.Args[1])
	return nil
}
