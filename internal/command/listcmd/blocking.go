package listcmd

import (
	cmd "redoubt/internal/command"
	"redoubt/internal/types"
	"redoubt/internal/types/list"
)

func blockingPop(end list.End) func(*cmd.Context) error {
	return func(c *cmd.Context) error {
		last := len(c.Args) - 1
		key, found, err := c.AnyOrBlock(c.Args[1:last], types.List, c.Args[last])
		if !found {
			return err
		}
		l, err := cmd.Edit[list.List](c, key)
		if err != nil {
			return err
		}
		c.Reply.Array(2)
		c.Reply.Bulk(key)
		takeOne(c, key, l, end)
		c.Log(popName(end), key)
		return nil
	}
}

func blockingMultiPop(c *cmd.Context) error {
	request, err := cmd.MultiPopArgs(c.Args[2:], "left", "right")
	if err != nil {
		return err
	}
	key, found, err := c.AnyOrBlock(request.Keys, types.List, c.Args[1])
	if !found {
		return err
	}
	return takeNamed(c, key, request)
}

func blockingMoveBackToFront(c *cmd.Context) error {
	return blockingMove(c, "RPOPLPUSH", list.Back, list.Front)
}

func blockingMoveBetweenEnds(c *cmd.Context) error {
	from, to, err := parseEnds(c.Args[3], c.Args[4])
	if err != nil {
		return err
	}
	return blockingMove(c, "LMOVE", from, to)
}

// blockingMove is logged as the plain command, which has the same arguments but for the timeout.
func blockingMove(c *cmd.Context, plainName string, from, to list.End) error {
	last := len(c.Args) - 1
	timeout, err := c.TimeoutInSeconds(c.Args[last])
	if err != nil {
		return err
	}
	if source := c.Keys.Get(c.Args[1]); !source.Exists() {
		c.Block(cmd.Wait{Keys: c.Args[1:2], Kind: types.List, Timeout: timeout})
		c.Reply.Null()
		return nil
	}
	if err = move(c, from, to); err == nil {
		c.Log(plainName, c.Args[1:last]...)
	}
	return err
}
