package zsetcmd

import (
	"redoubt/internal/command"
	"redoubt/internal/types"
	"redoubt/internal/types/zset"
)

func blockingPop(order zset.Order) func(*command.Context) error {
	return func(c *command.Context) error {
		last := len(c.Args) - 1
		key, found, err := c.AnyOrBlock(c.Args[1:last], types.SortedSet, c.Args[last])
		if !found {
			return err
		}
		z, err := command.Edit[zset.SortedSet](c, key)
		if err != nil {
			return err
		}
		c.Reply.Array(3)
		c.Reply.Bulk(key)
		popFrom(c, key, z, order, 1, barePairs)
		c.Log(popName(order), key)
		return nil
	}
}

func blockingMultiPop(c *command.Context) error {
	request, err := command.MultiPopArgs(c.Args[2:], "min", "max")
	if err != nil {
		return err
	}
	key, found, err := c.AnyOrBlock(request.Keys, types.SortedSet, c.Args[1])
	if !found {
		return err
	}
	return popNamed(c, key, request)
}
