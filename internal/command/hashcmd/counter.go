package hashcmd

import (
	"strconv"

	"redoubt/internal/command"
	"redoubt/internal/numeric"
	"redoubt/internal/types/hash"
)

const (
	errValueNotInteger   command.Error = "ERR hash value is not an integer"
	errValueNotFloat     command.Error = "ERR hash value is not a float"
	errInfiniteIncrement command.Error = "ERR value is NaN or Infinity"
)

func incrementBy(c *command.Context) error {
	key, field := c.Args[1], c.Args[2]
	amount, err := command.Int(c.Args[3])
	if err != nil {
		return err
	}
	h, err := command.Edit[hash.Hash](c, key)
	if err != nil {
		return err
	}
	var number int64
	if text, ok := h.Get(field); ok {
		if number, ok = numeric.ParseInt(text); !ok {
			return errValueNotInteger
		}
	}
	sum, err := command.Sum(number, amount)
	if err != nil {
		return err
	}
	c.Scratch = strconv.AppendInt(c.Scratch[:0], sum, 10)
	h.SetUntil(field, c.Scratch, hash.Unchanged, c.Limits)
	changed(c, 1, "hincrby")
	c.Reply.Int64(sum)
	return nil
}

func incrementByFloat(c *command.Context) error {
	key, field := c.Args[1], c.Args[2]
	amount, ok := numeric.ParseExtended(c.Args[3])
	if !ok {
		return command.ErrNotFloat
	}
	if amount.IsInf() {
		return errInfiniteIncrement
	}
	h, err := command.Edit[hash.Hash](c, key)
	if err != nil {
		return err
	}
	var number numeric.Extended
	if text, ok := h.Get(field); ok {
		if number, ok = numeric.ParseExtended(text); !ok {
			return errValueNotFloat
		}
	}
	sum, finite := number.Add(amount)
	if !finite {
		return command.ErrNotFinite
	}
	c.Scratch = sum.Append(c.Scratch[:0])
	h.SetUntil(field, c.Scratch, hash.Unchanged, c.Limits)
	changed(c, 1, "hincrbyfloat")
	if h.ExpiresAtMs(field) == hash.Never {
		c.Log("HSET", key, field, c.Scratch)
	} else {
		c.Log("HSETEX", key, wordKeepTTL, wordFields, []byte("1"), field, c.Scratch)
	}
	c.Reply.Bulk(c.Scratch)
	return nil
}
