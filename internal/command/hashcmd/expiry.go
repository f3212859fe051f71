package hashcmd

import (
	"strconv"

	"redoubt/internal/command"
	"redoubt/internal/event"
	"redoubt/internal/types/hash"
)

// No handler meets an expired field: the keyspace removes those as it finds the key.

// What the commands here reply for each field.
const (
	noSuchField    = -2
	neverExpires   = -1
	conditionUnmet = 0
	timeChanged    = 1
	fieldDeleted   = 2
)

// usualFields is how many fields a command can name before its effect needs the heap.
const usualFields = 8

// hasCome reports whether a field that is given this time goes at once. In
// replay none does, since the log has an HDEL for each that did.
func hasCome(c *command.Context, atMs int64) bool {
	return atMs > hash.Never && atMs <= c.Keys.NowMs && !isReplaying(c)
}

// retime gives a field that exists a time or hash.Never, and returns the reply for that.
func retime(c *command.Context, h *hash.Hash, field []byte, atMs int64) int {
	if hasCome(c, atMs) {
		h.Delete(field)
		return fieldDeleted
	}
	h.SetExpiry(field, atMs)
	return timeChanged
}

// retimed reports the fields that went through retime, and logs it in a form that needs no clock.
func retimed(c *command.Context, fields [][]byte, atMs int64) {
	var args [4 + usualFields][]byte
	switch key := c.Args[1]; {
	case len(fields) == 0:
	case atMs == hash.Never:
		changed(c, len(fields), "hpersist")
		c.Log("HPERSIST", append(appendCount(c, append(args[:0], key), len(fields)), fields...)...)
	case hasCome(c, atMs):
		changed(c, len(fields), "hdel")
		c.Log("HDEL", append(append(args[:0], key), fields...)...)
	default:
		changed(c, len(fields), "hexpire")
		head := appendTimeAndCount(c, append(args[:0], key), atMs, len(fields))
		c.Log("HPEXPIREAT", append(head, fields...)...)
	}
}

var wordFields, wordPXAT, wordKeepTTL = []byte("FIELDS"), []byte("PXAT"), []byte("KEEPTTL")

// appendCount adds "FIELDS count" to the arguments of an effect. No command is logged
// as it was sent, since Valkey does not take options after the fields.
func appendCount(c *command.Context, args [][]byte, count int) [][]byte {
	c.Scratch = strconv.AppendInt(c.Scratch[:0], int64(count), 10)
	return append(args, wordFields, c.Scratch)
}

// appendTimeAndCount adds "time FIELDS count" to the arguments of an effect. The numbers are in c.Scratch.
func appendTimeAndCount(c *command.Context, args [][]byte, atMs int64, count int) [][]byte {
	time := strconv.AppendInt(c.Scratch[:0], atMs, 10)
	c.Scratch = strconv.AppendInt(time, int64(count), 10)
	return append(args, time, wordFields, c.Scratch[len(time):])
}

func has(h *hash.Hash, field []byte) bool {
	_, found := h.Get(field)
	return found
}

func expire(unit command.TimeUnit) func(*command.Context) error {
	return func(c *command.Context) error {
		h, err := command.Edit[hash.Hash](c, c.Args[1])
		if err != nil {
			return err
		}
		atMs, err := deadline(c, c.Args[2], unit)
		if err != nil {
			return err
		}
		when, fields, err := expireOptions(c.Args[3:])
		if err != nil {
			return err
		}
		done := make([][]byte, 0, usualFields)
		c.Reply.Array(len(fields))
		for _, field := range fields {
			switch {
			case !has(h, field):
				c.Reply.Int(noSuchField)
			case !when.allow(h.ExpiresAtMs(field), atMs):
				c.Reply.Int(conditionUnmet)
			default:
				c.Reply.Int(retime(c, h, field, atMs))
				done = append(done, field)
			}
		}
		retimed(c, done, atMs)
		return nil
	}
}

func persist(c *command.Context) error {
	h, fields, err := withFieldList(c, command.Edit[hash.Hash])
	if err != nil {
		return err
	}
	persisted := 0
	c.Reply.Array(len(fields))
	for _, field := range fields {
		if h.ExpiresAtMs(field) == hash.Never {
			replyNoTime(c, h, field)
			continue
		}
		h.SetExpiry(field, hash.Never)
		c.Reply.Int(timeChanged)
		persisted++
	}
	changed(c, persisted, "hpersist")
	return nil
}

func replyNoTime(c *command.Context, h *hash.Hash, field []byte) {
	if has(h, field) {
		c.Reply.Int(neverExpires)
	} else {
		c.Reply.Int(noSuchField)
	}
}

// timeOfExpiry rounds up, as Redis does for fields though not for keys.
func timeOfExpiry(unit command.TimeUnit) func(*command.Context) error {
	return func(c *command.Context) error {
		h, fields, err := withFieldList(c, command.Read[hash.Hash])
		if err != nil {
			return err
		}
		sinceMs := c.Keys.NowMs
		if unit.Absolute {
			sinceMs = 0
		}
		c.Reply.Array(len(fields))
		for _, field := range fields {
			if atMs := h.ExpiresAtMs(field); atMs == hash.Never {
				replyNoTime(c, h, field)
			} else {
				c.Reply.Int64((atMs - sinceMs + unit.Milliseconds - 1) / unit.Milliseconds)
			}
		}
		return nil
	}
}

func getAndExpire(c *command.Context) error {
	h, err := command.Edit[hash.Hash](c, c.Args[1])
	if err != nil {
		return err
	}
	o, err := getDialect.parse(c)
	if err != nil {
		return err
	}
	done := make([][]byte, 0, usualFields)
	c.Reply.Array(len(o.fields))
	for _, field := range o.fields {
		if !replyValue(c, h, field) || o.atMs == hash.Unchanged {
			continue
		}
		if o.atMs != hash.Never || h.ExpiresAtMs(field) != hash.Never {
			retime(c, h, field, o.atMs)
			done = append(done, field)
		}
	}
	retimed(c, done, o.atMs)
	return nil
}

func setAndExpire(c *command.Context) error {
	o, err := setDialect.parse(c)
	if err != nil {
		return err
	}
	h, err := command.Edit[hash.Hash](c, c.Args[1])
	if err != nil {
		return err
	}
	pairs := o.fields
	for i := 0; i < len(pairs) && (o.ifNone || o.ifEvery); i += 2 {
		if has(h, pairs[i]) != o.ifEvery {
			c.Reply.Flag(false)
			return nil
		}
	}
	c.Reply.Flag(true)
	if hasCome(c, o.atMs) {
		setExpired(c, h, pairs, o.atMs)
		return nil
	}
	for i := 0; i < len(pairs); i += 2 {
		h.SetUntil(pairs[i], pairs[i+1], o.atMs, c.Limits)
	}
	changed(c, len(pairs)/2, "hset")
	var args [5 + 2*usualFields][]byte
	head := append(args[:0], c.Args[1])
	switch o.atMs {
	case hash.Never:
		head = appendCount(c, head, len(pairs)/2)
	case hash.Unchanged:
		head = appendCount(c, append(head, wordKeepTTL), len(pairs)/2)
	default:
		c.Notify(event.Hash, "hexpire", c.Args[1])
		head = appendTimeAndCount(c, append(head, wordPXAT), o.atMs, len(pairs)/2)
	}
	c.Log("HSETEX", append(head, pairs...)...)
	return nil
}

// setExpired only deletes, but announces what Redis does: that the fields, and perhaps the key, came and went.
func setExpired(c *command.Context, h *hash.Hash, pairs [][]byte, atMs int64) {
	key, isNew := c.Args[1], h.Len() == 0
	if isNew {
		c.Notify(event.New, "new", key)
	}
	c.Notify(event.Hash, "hset", key)
	fields := make([][]byte, 0, usualFields)
	for i := 0; i < len(pairs); i += 2 {
		h.Delete(pairs[i])
		fields = append(fields, pairs[i])
	}
	if retimed(c, fields, atMs); isNew {
		c.Notify(event.Generic, "del", key)
	}
}
