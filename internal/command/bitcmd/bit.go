package bitcmd

import (
	"redoubt/internal/command"
	"redoubt/internal/event"
	"redoubt/internal/keyspace"
	"redoubt/internal/numeric"
	"redoubt/internal/types"
	"redoubt/internal/types/bitmap"
)

const errOffset command.Error = "ERR bit offset is not an integer or out of range"

// bytesOf returns a string's bytes; a missing key has none.
func bytesOf(value keyspace.Value, digits *keyspace.Digits) ([]byte, error) {
	if value.Exists() && value.Kind != types.String {
		return nil, command.ErrWrongType
	}
	return value.Text(digits), nil
}

// parseOffset reads an offset that counts in steps of some bits.
func parseOffset(c *command.Context, arg []byte, stepBits int64) (int64, error) {
	steps, ok := numeric.ParseInt(arg)
	offset := steps * stepBits
	if !ok || steps < 0 || offset/stepBits != steps || offset/8 >= c.MaxStringBytes {
		return 0, errOffset
	}
	return offset, nil
}

func getBit(c *command.Context) error {
	offset, err := parseOffset(c, c.Args[2], 1)
	if err != nil {
		return err
	}
	b, err := bytesOf(c.Lookup(c.Args[1]), new(keyspace.Digits))
	c.Reply.Int64(bitmap.Field{Offset: offset, Width: 1}.Get(b))
	return err
}

func setBit(c *command.Context) error {
	offset, err := parseOffset(c, c.Args[2], 1)
	if err != nil {
		return err
	}
	bit, ok := numeric.ParseInt(c.Args[3])
	if !ok || bit&^1 != 0 {
		return command.Error("ERR bit is not an integer or out of range")
	}
	key, field := c.Args[1], bitmap.Field{Offset: offset, Width: 1}
	b, err := bytesOf(c.Keys.Get(key), new(keyspace.Digits))
	if err != nil {
		return err
	}
	old := field.Get(b)
	if old != bit || field.EndByte() > int64(len(b)) {
		c.Keys.Patch(key, int(field.FirstByte()), field.With(b, bit, new(bitmap.Window)))
		c.Changed(1)
		c.Notify(event.String, "setbit", key)
	}
	c.Reply.Int64(old)
	return nil
}
