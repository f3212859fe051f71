package streamcmd

import (
	cmd "redoubt/internal/command"
	"redoubt/internal/types/stream"
)

// trimming is the options that XADD and XTRIM share.
type trimming struct {
	stream.Trim
	isWanted, hasLimit bool
}

// take reads the option that args start with, if it is one of these, and counts its arguments.
func (t *trimming) take(args [][]byte) (taken int, err error) {
	if len(args) < 2 {
		return 0, nil
	}
	byID := cmd.Is(args[0], "minid")
	switch {
	case cmd.Is(args[0], "limit"):
		t.hasLimit = true
		t.Limit, err = intAtLeast(args[1], 0, cmd.Error("ERR The LIMIT argument must be >= 0."))
		return 2, err
	case !byID && !cmd.Is(args[0], "maxlen"):
		return 0, nil
	case t.isWanted:
		return 0, cmd.Error("ERR syntax error, MAXLEN and MINID options at the same time are not compatible")
	}
	t.isWanted, t.ByID, taken = true, byID, 2
	if len(args) > 2 && (string(args[1]) == "~" || string(args[1]) == "=") {
		t.WholeNodes, taken = args[1][0] == '~', 3
	}
	if byID {
		t.MinID, err = parseID(args[taken-1])
	} else {
		t.MaxLen, err = intAtLeast(args[taken-1], 0, cmd.Error("ERR The MAXLEN argument must be >= 0."))
	}
	return taken, err
}

// settle checks the options against each other, and supplies the default limit.
func (t *trimming) settle(c *cmd.Context, isRequired bool) error {
	const defaultNodes, withoutNodeLimit, maxDefault = 100, 10_000, 1_000_000
	switch {
	case t.Limit > 0 && !t.isWanted:
		return cmd.Error("ERR syntax error, LIMIT cannot be used without specifying a trimming strategy")
	case isRequired && !t.isWanted:
		return cmd.Error("ERR syntax error, XTRIM must be called with a trimming strategy")
	case isReplaying(c):
		t.Limit = 0 // Redis logs the exact outcome in place of "~", but leaves LIMIT in
	case t.hasLimit && !t.WholeNodes:
		return cmd.Error("ERR syntax error, LIMIT cannot be used without the special ~ option")
	case t.hasLimit || !t.WholeNodes:
	case c.Limits.StreamNodeEntries == 0:
		t.Limit = withoutNodeLimit
	default:
		t.Limit = defaultNodes * int64(min(c.Limits.StreamNodeEntries, maxDefault/defaultNodes))
	}
	return nil
}

func trim(c *cmd.Context) error {
	var options trimming
	for args := c.Args[2:]; len(args) > 0; {
		taken, err := options.take(args)
		if err != nil {
			return err
		}
		if args = args[taken:]; taken == 0 {
			return cmd.ErrSyntax
		}
	}
	if err := options.settle(c, true); err != nil {
		return err
	}
	t, err := edit(c, c.Args[1])
	if t.Stream == nil {
		c.Reply.Int(0)
		return err
	}
	removed := t.Trim(options.Trim)
	if c.Reply.Int(removed); removed > 0 {
		t.announce(c, removed, "xtrim")
		e := newEffect(c)
		e.add(t.key)
		e.addOption("MAXLEN", int64(t.Len()))
		e.log("XTRIM")
	}
	return nil
}

func remove(c *cmd.Context) error {
	t, err := edit(c, c.Args[1])
	if t.Stream == nil {
		c.Reply.Int(0)
		return err
	}
	ids, err := parseIDs(make([]stream.ID, 0, usualIDs), c.Args[2:])
	if err != nil {
		return err
	}
	removed := countIf(ids, t.Delete)
	if c.Reply.Int(removed); removed > 0 {
		t.announce(c, removed, "xdel")
	}
	return nil
}

func countIf(ids []stream.ID, did func(stream.ID) bool) (count int) {
	for _, id := range ids {
		if did(id) {
			count++
		}
	}
	return count
}
