package command

import (
	"redoubt/internal/event"
	"redoubt/internal/resp"
)

// effects are the commands that the log gets for the running command. They are
// staged here, and appended as one unit once it has finished.
type effects struct {
	commands        resp.Writer
	firstDB, lastDB int
	explicit        bool // the handler has logged something in the command's place
}

// in returns the writer for an effect on a database.
func (e *effects) in(db int) *resp.Writer {
	if len(e.commands.Bytes) == 0 {
		e.firstDB, e.lastDB = db, db
	}
	e.selectDB(db)
	return &e.commands
}

func (e *effects) selectDB(db int) {
	if db != e.lastDB {
		e.lastDB = db
		e.commands.Array(2)
		e.commands.BulkString("SELECT")
		e.commands.BulkInt(int64(db))
	}
}

// Log logs a command in place of the running one. It may be called several
// times. The handler still calls Changed.
func (c *Context) Log(name string, args ...[]byte) {
	c.effects.explicit = true
	c.log(c.Keys.DB, name, args...)
}

func (c *Context) log(db int, name string, args ...[]byte) {
	if !c.Logging {
		return
	}
	w := c.effects.in(db)
	w.Array(1 + len(args))
	w.BulkString(name)
	for _, arg := range args {
		w.Bulk(arg)
	}
}

func (c *Context) logExpiry(db int, key []byte) {
	c.Counts.Expired++
	c.Counts.Changes++
	c.log(db, "DEL", key)
	c.notifyAhead(db, event.Expired, "expired", key)
}

func (c *Context) logElementExpiry(db int, key []byte, fields [][]byte, emptied bool) {
	c.Counts.ExpiredFields += int64(len(fields))
	c.Counts.Changes += int64(len(fields))
	c.log(db, "HDEL", append([][]byte{key}, fields...)...)
	if c.notifyAhead(db, event.Hash, "hexpired", key); emptied {
		c.notifyAhead(db, event.Generic, "del", key)
	}
}

// LogEviction reports a key that is about to be deleted to make room, outside any command.
func (c *Context) LogEviction(db int, key []byte) {
	c.Counts.Evicted++
	c.Counts.Changes++
	c.log(db, "DEL", key)
	c.NotifyIn(db, event.Evicted, "evicted", key)
}

// Enclose puts the staged effects, if there are any, between MULTI and EXEC.
func (c *Context) Enclose() {
	if e := &c.effects; len(e.commands.Bytes) > 0 {
		e.commands.Insert(0, func() { e.commands.Request([][]byte{[]byte("MULTI")}) })
		e.selectDB(e.firstDB)
		c.log(e.firstDB, "EXEC")
	}
}

// EffectBytes is the size of the staged effects.
func (c *Context) EffectBytes() int { return len(c.effects.commands.Bytes) }

// TakeEffects returns what is to be logged, valid until the next command. The
// commands start and end with db selected.
func (c *Context) TakeEffects() (db int, commands []byte) {
	e := &c.effects
	e.selectDB(e.firstDB)
	commands, e.commands.Bytes = e.commands.Bytes, e.commands.Bytes[:0]
	if cap(commands) > maxKeptBytes {
		e.commands.Bytes = nil
	}
	return e.firstDB, commands
}
