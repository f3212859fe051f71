package stringcmd

import (
	"math"

	"redoubt/internal/command"
	"redoubt/internal/event"
	"redoubt/internal/keyspace"
	"redoubt/internal/numeric"
	"redoubt/internal/types"
)

func increment(c *command.Context) error { return add(c, 1) }
func decrement(c *command.Context) error { return add(c, -1) }

func incrementBy(c *command.Context) error {
	amount, err := command.Int(c.Args[2])
	if err != nil {
		return err
	}
	return add(c, amount)
}

func decrementBy(c *command.Context) error {
	amount, err := command.Int(c.Args[2])
	if err != nil {
		return err
	}
	if amount == math.MinInt64 {
		return command.Error("ERR decrement would overflow")
	}
	return add(c, -amount)
}

func add(c *command.Context, amount int64) error {
	key := c.Args[1]
	old := c.Keys.Get(key)
	err := checkString(&old)
	if err == nil && old.Exists() && !old.IsInteger {
		old.Integer, err = command.Int(old.Bytes)
	}
	if err != nil {
		return err
	}
	sum, err := command.Sum(old.Integer, amount)
	if err != nil {
		return err
	}
	c.Keys.Put(key, keyspace.Value{Kind: types.String, IsInteger: true, Integer: sum, ExpiresAtMs: old.ExpiresAtMs})
	c.ChangedKey(1, event.String, "incrby", key)
	c.Reply.Int64(sum)
	return nil
}

func incrementByFloat(c *command.Context) error {
	key := c.Args[1]
	old := c.Keys.Get(key)
	if err := checkString(&old); err != nil {
		return err
	}
	number, isNumber := numeric.Extended{}, true
	if old.Exists() {
		number, isNumber = numeric.ParseExtended(old.Text(new(keyspace.Digits)))
	}
	amount, isAmount := numeric.ParseExtended(c.Args[2])
	if !isNumber || !isAmount {
		return command.ErrNotFloat
	}
	sum, finite := number.Add(amount)
	if !finite {
		return command.ErrNotFinite
	}
	c.Scratch = sum.Append(c.Scratch[:0])
	putAndLog(c, "incrbyfloat", key, c.Scratch, old.ExpiresAtMs)
	c.Reply.Bulk(c.Scratch)
	return nil
}
