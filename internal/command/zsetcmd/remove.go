package zsetcmd

import (
	"redoubt/internal/command"
	"redoubt/internal/event"
	"redoubt/internal/types/zset"
)

func remove(c *command.Context) error {
	z, err := command.Edit[zset.SortedSet](c, c.Args[1])
	if err != nil {
		return err
	}
	removed := 0
	for _, member := range c.Args[2:] {
		if z.Delete(member) {
			removed++
		}
	}
	c.ChangedKey(removed, event.SortedSet, "zrem", c.Args[1])
	c.Reply.Int(removed)
	return nil
}

func removeRange(by measure) func(*command.Context) error {
	return func(c *command.Context) error {
		var b bounds
		if err := b.parse(by, zset.Ascending, c.Args[2], c.Args[3]); err != nil {
			return err
		}
		z, err := command.Edit[zset.SortedSet](c, c.Args[1])
		if err != nil {
			return err
		}
		span := b.in(z, zset.Ascending)
		z.DeleteRange(span)
		c.ChangedKey(span.Len(), event.SortedSet, c.Spec.Name, c.Args[1])
		c.Reply.Int(span.Len())
		return nil
	}
}

func pop(order zset.Order) func(*command.Context) error {
	return func(c *command.Context) (err error) {
		count, l := int64(1), flatPairs
		if len(c.Args) > 3 {
			return command.ErrSyntax
		}
		if len(c.Args) == 3 {
			if count, err = command.IntAtLeast(c.Args[2], 0, command.ErrNotPositive); err != nil {
				return err
			}
			l = usualLayout(&c.Reply, true)
		}
		z, err := command.Edit[zset.SortedSet](c, c.Args[1])
		if err == nil {
			popFrom(c, c.Args[1], z, order, count, l)
		}
		return err
	}
}

func multiPop(c *command.Context) error {
	request, err := command.MultiPopArgs(c.Args[1:], "min", "max")
	if err != nil {
		return err
	}
	key, found := c.FirstExisting(request.Keys)
	if !found {
		c.Reply.NullArray()
		return nil
	}
	return popNamed(c, key, request)
}

// popNamed is popFrom a key that exists, in a reply that names it.
func popNamed(c *command.Context, key []byte, request command.MultiPop) error {
	z, err := command.Edit[zset.SortedSet](c, key)
	if err != nil {
		return err
	}
	order := zset.Descending
	if request.FromFront {
		order = zset.Ascending
	}
	c.Reply.Array(2)
	c.Reply.Bulk(key)
	c.LogPop(popName(order), key, min(request.Count, int64(z.Len())))
	popFrom(c, key, z, order, request.Count, nestedPairs)
	return nil
}

// popFrom replies with the first count elements as met in order, and removes them.
func popFrom(c *command.Context, key []byte, z *zset.SortedSet, order zset.Order, count int64, l layout) {
	span := z.Whole().Limit(order, 0, atMost(count, z.Len()))
	l.list(&c.Reply, z, span, order)
	z.DeleteRange(span)
	c.ChangedKey(span.Len(), event.SortedSet, popName(order), key)
}

// popName names both the plain command for an end and its event.
func popName(order zset.Order) string {
	if order == zset.Ascending {
		return "zpopmin"
	}
	return "zpopmax"
}
