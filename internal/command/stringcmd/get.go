package stringcmd

import (
	"redoubt/internal/command"
	"redoubt/internal/event"
	"redoubt/internal/keyspace"
	"redoubt/internal/types"
)

// checkString refuses a value that is neither a string nor missing.
func checkString(value *keyspace.Value) error {
	if value.Exists() && value.Kind != types.String {
		return command.ErrWrongType
	}
	return nil
}

// reply writes a string, and null for anything else.
func reply(c *command.Context, value *keyspace.Value) {
	switch {
	case value.Kind != types.String:
		c.Reply.Null()
	case value.IsInteger:
		c.Reply.BulkInt(value.Integer)
	default:
		c.Reply.Bulk(value.Bytes)
	}
}

func get(c *command.Context) error {
	var value keyspace.Value
	c.Load(c.Args[1], &value)
	reply(c, &value)
	return checkString(&value)
}

func multiGet(c *command.Context) error {
	c.Reply.Array(len(c.Args) - 1)
	for _, key := range c.Args[1:] {
		value := c.Lookup(key)
		reply(c, &value)
	}
	return nil
}

func getDel(c *command.Context) error {
	if err := get(c); err != nil {
		return err
	}
	if c.Keys.Delete(c.Args[1]) {
		c.ChangedKey(1, event.Generic, "del", c.Args[1])
		c.Log("DEL", c.Args[1])
	}
	return nil
}

func getEx(c *command.Context) error {
	key := c.Args[1]
	var o options
	if err := o.parse(c.Args[2:], persist); err != nil {
		return err
	}
	value := c.Lookup(key)
	reply(c, &value)
	if err := checkString(&value); err != nil || !value.Exists() {
		return err
	}
	switch atMs, err := o.deadline(c); {
	case err != nil:
		return err
	case atMs != 0:
		c.ExpireAt(key, atMs)
	case o.given&persist != 0 && value.ExpiresAtMs != 0:
		c.Persist(key)
	}
	return nil
}

func length(c *command.Context) error {
	value := c.Lookup(c.Args[1])
	c.Reply.Int(len(value.Text(new(keyspace.Digits))))
	return checkString(&value)
}
