package streamcmd

import (
	"strings"

	cmd "redoubt/internal/command"
	"redoubt/internal/event"
	"redoubt/internal/keyspace"
	"redoubt/internal/types"
	"redoubt/internal/types/stream"
)

// cmd.Read and cmd.Edit do not serve here: a missing stream differs from an
// empty one, and XREADGROUP changes any number of keys.

// lookUp returns a stream for reading, or nil.
func lookUp(c *cmd.Context, key []byte) (*stream.Stream, error) { return streamIn(c.Lookup(key)) }

func streamIn(value keyspace.Value) (*stream.Stream, error) {
	s, isStream := value.Large.(*stream.Stream)
	if value.Exists() && !isStream {
		return nil, cmd.ErrWrongType
	}
	return s, nil
}

// target is a key to change. Its Stream is nil if it is missing.
type target struct {
	*stream.Stream
	key         []byte
	expiresAtMs int64
}

func edit(c *cmd.Context, key []byte) (target, error) {
	value := c.Keys.Edit(key)
	s, err := streamIn(value)
	return target{s, key, value.ExpiresAtMs}, err
}

// reopen is edit for a key that is known to hold a stream.
func reopen(c *cmd.Context, key []byte) target {
	t, _ := edit(c, key)
	return t
}

func (t target) store(c *cmd.Context, changes int) {
	c.Keys.Put(t.key, keyspace.Value{Kind: types.Stream, Large: t.Stream, ExpiresAtMs: t.expiresAtMs})
	c.Changed(changes)
}

// announce stores the stream and reports an event.
func (t target) announce(c *cmd.Context, changes int, name string) {
	t.store(c, changes)
	c.Notify(event.Stream, name, t.key)
}

// lookUpGroup returns a group for reading, which must exist.
func lookUpGroup(c *cmd.Context, key, name []byte) (*stream.Group, error) {
	s, err := lookUp(c, key)
	if err != nil {
		return nil, err
	}
	return groupOf(s, key, name, "")
}

func groupOf(s *stream.Stream, key, name []byte, where string) (*stream.Group, error) {
	if s != nil {
		if g := s.Group(name); g != nil {
			return g, nil
		}
	}
	return nil, cmd.Errorf("NOGROUP No such key '%s' or consumer group '%s'%s", cmd.Quotable(key), cmd.Quotable(name), where)
}

// errNoGroup is for XGROUP and XINFO, which name a key and then a group.
func errNoGroup(c *cmd.Context) error {
	return cmd.Errorf("NOGROUP No such consumer group '%s' for key name '%s'", cmd.Quotable(c.Args[3]), cmd.Quotable(c.Args[2]))
}

func errSubcommandSyntax(c *cmd.Context) error {
	return cmd.Errorf("ERR unknown subcommand or wrong number of arguments for '%s'. Try %s HELP.", c.Args[1], strings.ToUpper(string(c.Args[0])))
}
