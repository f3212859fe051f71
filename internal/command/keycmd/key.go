package keycmd

import (
	"bytes"

	"redoubt/internal/command"
	"redoubt/internal/event"
	"redoubt/internal/keyspace"
)

const errSameKey command.Error = "ERR source and destination objects are the same"

func del(c *command.Context) error {
	deleted := 0
	for _, key := range c.Args[1:] {
		if c.Keys.Delete(key) {
			c.Notify(event.Generic, "del", key)
			deleted++
		}
	}
	c.Changed(deleted)
	c.Reply.Int(deleted)
	return nil
}

// A visit says whether a lookup counts as a use of the key, whatever the client has asked for.
type visit bool

const (
	peek visit = false
	use  visit = true
)

func (v visit) lookup(c *command.Context, key []byte) keyspace.Value {
	asked := c.Keys.NoTouch
	c.Keys.NoTouch = v == peek
	value := c.Lookup(key)
	c.Keys.NoTouch = asked
	return value
}

func (v visit) countExisting(c *command.Context) error {
	found := 0
	for _, key := range c.Args[1:] {
		if value := v.lookup(c, key); value.Exists() {
			found++
		}
	}
	c.Reply.Int(found)
	return nil
}

func typeOf(c *command.Context) error {
	c.Reply.Status(peek.lookup(c, c.Args[1]).Kind.String())
	return nil
}

func existsIn(c *command.Context, db int, key []byte) bool {
	db, c.Keys.DB = c.Keys.DB, db
	value := c.Keys.Get(key)
	c.Keys.DB = db
	return value.Exists()
}

// vacate makes way for another key's value, which makes this key new even if it existed.
func vacate(c *command.Context, db int, key []byte) {
	db, c.Keys.DB = c.Keys.DB, db
	c.Keys.Delete(key)
	c.Keys.DB = db
}

// transfer moves the request's first key to a free name, in this database or else in another.
func transfer(c *command.Context, db int, target []byte) {
	from, to := "rename_from", "rename_to"
	if db != c.Keys.DB {
		from, to = "move_from", "move_to"
	}
	c.Keys.Move(c.Args[1], db, target)
	c.ChangedKey(1, event.Generic, from, c.Args[1])
	c.NotifyIn(db, event.Generic, to, target)
}

func rename(c *command.Context) error {
	source, target := c.Args[1], c.Args[2]
	if !existsIn(c, c.Keys.DB, source) {
		return command.ErrNoSuchKey
	}
	if !bytes.Equal(source, target) {
		vacate(c, c.Keys.DB, target)
		transfer(c, c.Keys.DB, target)
	}
	c.Reply.OK()
	return nil
}

func renameIfAbsent(c *command.Context) error {
	if !existsIn(c, c.Keys.DB, c.Args[1]) {
		return command.ErrNoSuchKey
	}
	moveIfAbsent(c, c.Keys.DB, c.Args[2])
	return nil
}

func move(c *command.Context) error {
	db, err := c.Database(c.Args[2])
	switch {
	case c.Keys.HasSlots():
		return errNotInCluster("MOVE")
	case err != nil:
		return err
	case db == c.Keys.DB:
		return errSameKey
	case !existsIn(c, c.Keys.DB, c.Args[1]):
		c.Reply.Flag(false)
	default:
		moveIfAbsent(c, db, c.Args[1])
	}
	return nil
}

func moveIfAbsent(c *command.Context, db int, target []byte) {
	absent := !existsIn(c, db, target)
	if absent {
		transfer(c, db, target)
	}
	c.Reply.Flag(absent)
}

func copyKey(c *command.Context) (err error) {
	source, target, db, replace := c.Args[1], c.Args[2], c.Keys.DB, false
	for options := c.Args[3:]; len(options) > 0; options = options[1:] {
		switch {
		case command.Is(options[0], "replace"):
			replace = true
		case command.Is(options[0], "db") && len(options) > 1:
			options = options[1:]
			if db, err = c.Database(options[0]); err != nil {
				return err
			}
		default:
			return command.ErrSyntax
		}
	}
	if db == c.Keys.DB && bytes.Equal(source, target) {
		return errSameKey
	}
	value := c.Lookup(source)
	copies := value.Exists() && (replace || !existsIn(c, db, target))
	if copies {
		vacate(c, db, target)
		c.Keys.Copy(source, db, target)
		c.NotifyIn(db, event.Generic, "copy_to", target)
		c.Changed(1)
	}
	c.Reply.Flag(copies)
	return nil
}
