package streamcmd

import (
	"bytes"

	cmd "redoubt/internal/command"
	"redoubt/internal/event"
	"redoubt/internal/types/stream"
)

// maxEntryBytes is Redis's limit, and keeps a node within what RDB can express.
const maxEntryBytes = 1 << 30

// wantedID is XADD's ID, either part of which may be left to the server.
type wantedID struct {
	stream.ID
	anyMs, anySeq bool
}

func parseWantedID(arg []byte) (want wantedID, err error) {
	if string(arg) == "*" {
		return wantedID{anyMs: true, anySeq: true}, nil
	}
	ms, anySeq := bytes.CutSuffix(arg, []byte("-*"))
	if anySeq && bytes.IndexByte(ms, '-') >= 0 {
		return want, errInvalidID
	}
	want.anySeq = anySeq
	want.ID, err = parseID(ms)
	return want, err
}

// after returns the ID for the entry that follows last.
func (want wantedID) after(last stream.ID, nowMs int64) (stream.ID, error) {
	id := want.ID
	next, hasNext := last.Next()
	if want.anyMs {
		id.Ms = max(uint64(nowMs), next.Ms)
	}
	if want.anySeq && id.Ms == next.Ms {
		id = next
	}
	switch {
	case !hasNext:
		return id, cmd.Error("ERR The stream has exhausted the last possible ID, unable to add more items")
	case !last.Before(id):
		return id, cmd.Error("ERR The ID specified in XADD is equal or smaller than the target stream top item")
	}
	return id, nil
}

type addition struct {
	trimming
	id         wantedID
	pairs      [][]byte
	onlyExists bool
}

func (a *addition) parse(c *cmd.Context) (err error) {
	args := c.Args[2:]
	for len(args) > 0 && a.pairs == nil {
		taken, err := a.take(args)
		switch {
		case err != nil:
		case taken > 0:
			args = args[taken:]
		case cmd.Is(args[0], "nomkstream"):
			a.onlyExists, args = true, args[1:]
		default:
			a.pairs = args[1:]
			a.id, err = parseWantedID(args[0])
		}
		if err != nil {
			return err
		}
	}
	switch err = a.settle(c, false); {
	case err != nil:
		return err
	case len(a.pairs) == 0 || len(a.pairs)%2 != 0:
		return cmd.WrongArity("xadd")
	case a.id == wantedID{}:
		return cmd.Error("ERR The ID specified in XADD must be greater than 0-0")
	}
	return nil
}

func add(c *cmd.Context) error {
	var a addition
	if err := a.parse(c); err != nil {
		return err
	}
	t, err := edit(c, c.Args[1])
	switch {
	case err != nil:
		return err
	case t.Stream == nil && a.onlyExists:
		c.Reply.Null()
		return nil
	case t.Stream == nil:
		t.Stream = new(stream.Stream)
	}
	id, err := a.id.after(t.LastID, c.Keys.NowMs)
	if err != nil {
		return err
	}
	if stream.TextBytes(a.pairs) > maxEntryBytes {
		return cmd.Error("ERR Elements are too large to be stored")
	}
	t.Append(id, a.pairs, c.Limits)
	trimmed := a.isWanted && t.Trim(a.Trim) > 0
	if t.announce(c, 1, "xadd"); trimmed {
		c.Notify(event.Stream, "xtrim", t.key)
	}
	writeID(&c.Reply, id)

	if c.Logging {
		e := newEffect(c)
		if e.add(t.key); trimmed {
			e.addOption("MAXLEN", int64(t.Len()))
		}
		e.addID(id)
		e.log("XADD", a.pairs...)
	}
	return nil
}

func setLastID(c *cmd.Context) error {
	id, err := parseID(c.Args[2])
	added, maxDeleted := int64(-1), stream.ID{}
	for options := c.Args[3:]; err == nil && len(options) > 0; options = options[2:] {
		switch {
		case len(options) >= 2 && cmd.Is(options[0], "entriesadded"):
			added, err = intAtLeast(options[1], 0, cmd.Error("ERR entries_added must be positive"))
		case len(options) >= 2 && cmd.Is(options[0], "maxdeletedid"):
			if maxDeleted, err = parseID(options[1]); err == nil && id.Before(maxDeleted) {
				err = errIDSmallerThan("the provided max_deleted_entry_id")
			}
		default:
			return cmd.ErrSyntax
		}
	}
	if err != nil {
		return err
	}
	t, err := edit(c, c.Args[1])
	switch {
	case err != nil:
		return err
	case t.Stream == nil:
		return cmd.ErrNoSuchKey
	case id.Before(t.MaxDeletedID):
		return errIDSmallerThan("current max_deleted_entry_id")
	case id.Before(t.TopID()):
		return errIDSmallerThan("the target stream top item")
	case added >= 0 && added < int64(t.Len()):
		return cmd.Error("ERR The entries_added specified in XSETID is smaller than the target stream length")
	}
	if t.LastID = id; added >= 0 {
		t.Added = added
	}
	if !maxDeleted.IsZero() {
		t.MaxDeletedID = maxDeleted
	}
	t.announce(c, 1, "xsetid")
	c.Reply.OK()
	return nil
}

func errIDSmallerThan(what string) error {
	return cmd.Error("ERR The ID specified in XSETID is smaller than " + what)
}

// intAtLeast differs from cmd.IntAtLeast in giving the usual error for what is no integer.
func intAtLeast(arg []byte, least int64, tooSmall error) (int64, error) {
	n, err := cmd.Int(arg)
	if err == nil && n < least {
		err = tooSmall
	}
	return n, err
}
