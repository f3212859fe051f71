package keycmd

import (
	"errors"
	"math"

	"redoubt/internal/command"
)

func selectDB(c *command.Context) error {
	db, err := c.Database(c.Args[1])
	if c.Keys.HasSlots() && errors.Is(err, command.ErrNoSuchDatabase) {
		return errNotInCluster("SELECT")
	} else if err != nil {
		return err
	}
	c.Keys.DB = db
	c.Reply.OK()
	return nil
}

func errNotInCluster(what string) error {
	return command.Errorf("ERR %s is not allowed in cluster mode", what)
}

func size(c *command.Context) error {
	c.Reply.Int(c.Keys.Len())
	return nil
}

func flushDB(c *command.Context) error  { return flush(c, c.Keys.DB, c.Keys.DB+1) }
func flushAll(c *command.Context) error { return flush(c, 0, c.Keys.Databases()) }

func flush(c *command.Context, fromDB, toDB int) error {
	if options := c.Args[1:]; len(options) > 1 ||
		len(options) == 1 && !command.Is(options[0], "sync") && !command.Is(options[0], "async") {
		return command.ErrSyntax
	}
	keys := 0
	for db := fromDB; db < toDB; db++ {
		keys += c.Keys.Flush(db)
		c.NotifyReshaped(db, command.Flushed)
	}
	c.Changed(max(keys, 1))
	c.Reply.OK()
	return nil
}

func swapDB(c *command.Context) error {
	if c.Keys.HasSlots() {
		return errNotInCluster("SWAPDB")
	}
	var dbs [2]int
	for i, which := range [...]string{"first", "second"} {
		db, err := command.IntBetween(c.Args[1+i], math.MinInt32, math.MaxInt32)
		if err != nil {
			return command.Errorf("ERR invalid %s DB index", which)
		}
		dbs[i] = int(db)
	}
	if min(dbs[0], dbs[1]) < 0 || max(dbs[0], dbs[1]) >= c.Keys.Databases() {
		return command.ErrNoSuchDatabase
	}
	c.Keys.Swap(dbs[0], dbs[1])
	if dbs[0] != dbs[1] {
		c.NotifyReshaped(dbs[0], command.Swapped)
		c.NotifyReshaped(dbs[1], command.Swapped)
	}
	c.Changed(1)
	c.Reply.OK()
	return nil
}
