package command

import (
	"math"
	"strconv"

	"redoubt/internal/event"
	"redoubt/internal/keyspace"
)

// TimeUnit is one of the four ways to state a time of expiry.
type TimeUnit struct {
	Milliseconds int64 // in one unit
	Absolute     bool
}

// The units, named as the options of SET.
var (
	EX   = TimeUnit{Milliseconds: 1000}
	PX   = TimeUnit{Milliseconds: 1}
	EXAT = TimeUnit{Milliseconds: 1000, Absolute: true}
	PXAT = TimeUnit{Milliseconds: 1, Absolute: true}
)

// Deadline turns an amount of some unit into Unix milliseconds.
func (c *Context) Deadline(amount int64, unit TimeUnit) (atMs int64, err error) {
	if amount > math.MaxInt64/unit.Milliseconds || amount < math.MinInt64/unit.Milliseconds {
		return 0, c.ErrInvalidExpiry()
	}
	if atMs = amount * unit.Milliseconds; unit.Absolute {
		return atMs, nil
	}
	if atMs, err = Sum(atMs, c.Keys.NowMs); err != nil {
		return 0, c.ErrInvalidExpiry()
	}
	return atMs, nil
}

// ErrInvalidExpiry is the running command's error for an impossible time.
func (c *Context) ErrInvalidExpiry() error {
	return Errorf("ERR invalid expire time in '%s' command", c.Spec.FullName)
}

// Persist takes away the time of expiry of a key that has one.
func (c *Context) Persist(key []byte) {
	c.Keys.SetExpiry(key, 0)
	c.ChangedKey(1, event.Generic, "persist", key)
	c.Log("PERSIST", key)
}

// ExpireAt sets the time of expiry of a key that exists, or deletes it if that
// time has come, and logs whichever it did.
func (c *Context) ExpireAt(key []byte, atMs int64) {
	c.Changed(1)
	if atMs <= c.Keys.NowMs && c.Keys.Expiry != keyspace.KeepExpired {
		c.Keys.Delete(key)
		c.Notify(event.Generic, "del", key)
		c.Log("DEL", key)
		return
	}
	c.Keys.SetExpiry(key, atMs)
	c.Notify(event.Generic, "expire", key)
	var digits keyspace.Digits
	c.Log("PEXPIREAT", key, strconv.AppendInt(digits[:0], atMs, 10))
}
