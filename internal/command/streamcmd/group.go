package streamcmd

import (
	cmd "redoubt/internal/command"
	"redoubt/internal/types/stream"
)

const errNoStream cmd.Error = "ERR The XGROUP subcommand requires the key to exist. " +
	"Note that for CREATE you may want to use the MKSTREAM option to create an empty stream automatically."

// groupOptions follow the ID of XGROUP CREATE and SETID.
func groupOptions(c *cmd.Context, creates bool) (entriesRead int64, makesStream bool, err error) {
	entriesRead = stream.Unknown
	for args := c.Args[5:]; err == nil && len(args) > 0; args = args[1:] {
		switch {
		case creates && cmd.Is(args[0], "mkstream"):
			makesStream = true
		case cmd.Is(args[0], "entriesread") && len(args) > 1:
			args = args[1:]
			entriesRead, err = intAtLeast(args[0], stream.Unknown, cmd.Error("ERR value for ENTRIESREAD must be positive or -1"))
		default:
			err = errSubcommandSyntax(c)
		}
	}
	return entriesRead, makesStream, err
}

func createGroup(c *cmd.Context) error {
	const maxArgs = 8
	entriesRead, makesStream, err := groupOptions(c, true)
	if err != nil {
		return err
	}
	t, err := edit(c, c.Args[2])
	switch {
	case err != nil:
		return err
	case t.Stream == nil && !makesStream:
		return errNoStream
	case len(c.Args) > maxArgs:
		return errSubcommandSyntax(c)
	case t.Stream == nil:
		t.Stream = new(stream.Stream)
	}
	id := t.LastID
	if string(c.Args[4]) != "$" {
		if id, err = parseID(c.Args[4]); err != nil {
			return err
		}
	}
	if t.Group(c.Args[3]) != nil {
		return cmd.Error("BUSYGROUP Consumer Group name already exists")
	}
	t.AddGroup(c.Args[3], id, entriesRead)
	t.announce(c, 1, "xgroup-create")
	c.Reply.OK()
	return nil
}

// editExisting opens the stream that a subcommand names.
func editExisting(c *cmd.Context) (target, error) {
	t, err := edit(c, c.Args[2])
	if err == nil && t.Stream == nil {
		err = errNoStream
	}
	return t, err
}

// editGroup opens the stream and the group that a subcommand names.
func editGroup(c *cmd.Context) (t target, g *stream.Group, err error) {
	if t, err = editExisting(c); err != nil {
		return t, nil, err
	}
	if g = t.EditGroup(c.Args[3]); g == nil {
		err = errNoGroup(c)
	}
	return t, g, err
}

func moveGroup(c *cmd.Context) error {
	const maxArgs = 7
	entriesRead, _, err := groupOptions(c, false)
	if err != nil {
		return err
	}
	t, g, err := editGroup(c)
	if err != nil {
		return err
	}
	if len(c.Args) > maxArgs {
		return errSubcommandSyntax(c)
	}
	id := t.LastID
	if string(c.Args[4]) != "$" {
		if id, err = parseIDOrEnd(c.Args[4], 0); err != nil {
			return err
		}
	}
	g.LastID, g.EntriesRead = id, entriesRead
	t.announce(c, 1, "xgroup-setid")
	c.Reply.OK()
	return nil
}

func destroyGroup(c *cmd.Context) error {
	t, err := editExisting(c)
	if err != nil {
		return err
	}
	existed := t.DeleteGroup(c.Args[3])
	if c.Reply.Flag(existed); existed {
		t.announce(c, 1, "xgroup-destroy")
	}
	return nil
}

func createConsumer(c *cmd.Context) error {
	t, g, err := editGroup(c)
	if err != nil {
		return err
	}
	isNew := g.Consumer(c.Args[4]) == nil
	if c.Reply.Flag(isNew); isNew {
		v := startVisit(c, t, g.Name, c.Args[4])
		v.end()
	}
	return nil
}

func deleteConsumer(c *cmd.Context) error {
	t, g, err := editGroup(c)
	if err != nil {
		return err
	}
	consumer := g.Consumer(c.Args[4])
	if consumer == nil {
		c.Reply.Int(0)
		return nil
	}
	c.Reply.Int(consumer.PendingCount())
	g.DeleteConsumer(consumer)
	t.announce(c, 1, "xgroup-delconsumer")
	return nil
}
