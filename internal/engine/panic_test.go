package engine

import (
	"fmt"
	"testing"

	cmd "redoubt/internal/command"
	"redoubt/internal/keyspace"
	"redoubt/internal/types"
)

// Each of these panics with every lock held and half of a reply written.
var buggyCommands = []cmd.Spec{
	buggy("badread", cmd.ReadOnly, func(c *cmd.Context) { c.Lookup(c.Args[1]) }),
	buggy("badawait", cmd.ReadOnly, func(c *cmd.Context) { c.Caller.Await(func() (string, error) { return "LATE", nil }) }),
	buggy("badwrite", cmd.Write, func(c *cmd.Context) {
		c.Keys.Put(c.Args[1], keyspace.Value{Kind: types.String, Bytes: []byte("half")})
		c.Changed(1)
		c.Log("SET", c.Args[1], []byte("half"))
	}),

	// These two are the exceptions: one panics when its wait ends, and one only replies late.
	{Name: "badpop", Arity: 2, Flags: cmd.Write | cmd.Blocking | cmd.AllKeys, Run: func(c *cmd.Context) error {
		if _, found, err := c.AnyOrBlock(c.Args[1:], types.List, []byte("0")); !found {
			return err
		}
		panic("a bug")
	}},
	{Name: "late", Arity: 1, Run: func(c *cmd.Context) error {
		c.Caller.Await(func() (string, error) { return "LATE", nil })
		return nil
	}},
}

func buggy(name string, flags cmd.Flags, begin func(*cmd.Context)) cmd.Spec {
	return cmd.Spec{Name: name, Arity: 2, Flags: flags | cmd.AllKeys, Run: func(c *cmd.Context) error {
		c.Reply.Array(2)
		begin(c)
		panic("a bug")
	}}
}

func internalError(name, outcome string) string {
	return fmt.Sprintf("-ERR internal error in '%s', which %s; see the server's log", name, outcome)
}

func TestAPanicBeforeAnyWriteCostsOneReply(t *testing.T) {
	for _, appendOnly := range []string{"yes", "no"} {
		r := start(t, setup{flags: []string{"--appendonly", appendOnly}})
		for _, name := range []string{"badread", "badawait"} {
			c := r.connect()
			c.Send("SET key value\r\n" + name + " key\r\nGET key\r\n")
			c.ExpectNext("+OK", internalError(name, "had no effect"), `"value"`)
			r.connect().Expect(":1", "DBSIZE")
		}
	}
}

func TestAPanicInAWriteIsUndoneFromTheLog(t *testing.T) {
	r := start(t, setup{})
	c, other := r.connect(), r.connect()
	other.Must("SELECT", "3")
	for round := range 3 {
		count := fmt.Sprint(round + 1)
		other.Must("INCR", "count")
		c.Send("INCR key\r\nbadwrite key\r\nECHO next\r\n")
		c.ExpectNext(":"+count, internalError("badwrite", "had no effect"), `"next"`)
		r.awaitLoaded()
		c.Expect(`"`+count+`"`, "GET", "key")
		other.Expect(`"`+count+`"`, "GET", "count")
	}
	c.Must("SET", "later", "value") // would carry any effect that was left behind
	r.afterPowerCut(0).connect().Expect(`["3" "value"]`, "MGET", "key", "later")
}

func TestNobodySeesHalfAWriteBeforeItIsUndone(t *testing.T) {
	r := start(t, setup{})
	c := r.connect()
	c.Send("SET key whole\r\nbadwrite key\r\nGET key\r\n")
	c.ExpectNext("+OK", internalError("badwrite", "had no effect"))
	if got := c.Receive().String(); got != `"whole"` && got != "-"+errLoading.Error() {
		t.Fatalf("read %s", got)
	}
}

func TestWithoutALogAPanicInAWriteIsOwnedUpTo(t *testing.T) {
	r := start(t, setup{flags: []string{"--appendonly", "no"}})
	c := r.connect()
	c.Send("SET other kept\r\nbadwrite key\r\nGET other\r\n")
	c.ExpectNext("+OK", internalError("badwrite", "may have had a part of its effect"), `"kept"`)
	r.connect().Expect("+OK", "SET", "key", "value")
}

func TestAPanicUndoesItsWholeTransaction(t *testing.T) {
	r := start(t, setup{})
	c, subscriber := r.connect(), r.connect()
	subscriber.Must("SUBSCRIBE", "news")
	c.Send("MULTI\r\nSET first 1\r\nPUBLISH news early\r\nbadread key\r\nEXEC\r\n")
	c.ExpectNext("+OK", "+QUEUED", "+QUEUED", "+QUEUED", internalError("exec", "had no effect"))
	r.awaitLoaded()
	c.Expect(":0", "DBSIZE")
	c.Must("PUBLISH", "news", "later")
	subscriber.ExpectNext(`["message" "news" "later"]`)
}
