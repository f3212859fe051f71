package stringcmd

import (
	"redoubt/internal/command"
	"redoubt/internal/event"
	"redoubt/internal/keyspace"
)

func appendTo(c *command.Context) error {
	old := c.Keys.Get(c.Args[1])
	if err := checkString(&old); err != nil {
		return err
	}
	return patch(c, int64(len(old.Text(new(keyspace.Digits)))), c.Args[2])
}

func setRange(c *command.Context) error {
	offset, err := command.Int(c.Args[2])
	if err != nil {
		return err
	}
	if offset < 0 {
		return command.Error("ERR offset is out of range")
	}
	old := c.Keys.Get(c.Args[1])
	if err := checkString(&old); err != nil {
		return err
	}
	if len(c.Args[3]) == 0 {
		c.Reply.Int(len(old.Text(new(keyspace.Digits))))
		return nil
	}
	return patch(c, offset, c.Args[3])
}

func patch(c *command.Context, offset int64, data []byte) error {
	if offset > c.MaxStringBytes-int64(len(data)) {
		return command.Error("ERR string exceeds maximum allowed size (proto-max-bulk-len)")
	}
	c.Reply.Int(c.Keys.Patch(c.Args[1], int(offset), data))
	c.ChangedKey(1, event.String, c.Spec.Name, c.Args[1])
	return nil
}

func getRange(c *command.Context) error {
	start, stop, err := command.Ranks(c.Args[2], c.Args[3])
	if err != nil {
		return err
	}
	value := c.Lookup(c.Args[1])
	text := value.Text(new(keyspace.Digits))
	// Unlike a list's, a stop before the start of the string selects the first byte.
	if stop < -int64(len(text)) && (start >= 0 || start <= stop) {
		stop = 0
	}
	from, to := command.ClampRanks(start, stop, len(text))
	c.Reply.Bulk(text[from:to])
	return checkString(&value)
}
