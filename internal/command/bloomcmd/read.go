package bloomcmd

import (
	"redoubt/internal/command"
	"redoubt/internal/types/bloom"
)

const errUnknownProperty command.Error = "Invalid information value"

func replyBoolean(c *command.Context, truth bool) {
	switch w := &c.Reply; {
	case !w.RESP3:
		w.Flag(truth)
	case truth:
		w.Bytes = append(w.Bytes, "#t\r\n"...)
	default:
		w.Bytes = append(w.Bytes, "#f\r\n"...)
	}
}

// exists answers for each item in the request. As in RedisBloom, a key of another type holds none.
func exists(c *command.Context) error {
	filter, wrongType := command.Read[bloom.Filter](c, c.Args[1])
	for _, item := range c.Args[2:] {
		replyBoolean(c, wrongType == nil && filter.MayHold(item))
	}
	return nil
}

func multiExists(c *command.Context) error {
	c.Reply.Array(len(c.Args[2:]))
	return exists(c)
}

func cardinality(c *command.Context) error {
	filter, err := command.Read[bloom.Filter](c, c.Args[1])
	if err == nil {
		c.Reply.Int(filter.Len())
	}
	return err
}

// existing returns the filter at the first key, for reading.
func existing(c *command.Context) (*bloom.Filter, error) {
	filter, err := command.Read[bloom.Filter](c, c.Args[1])
	if err == nil && filter.Layers() == 0 {
		return nil, errNotFound
	}
	return filter, err
}

type property struct {
	option, label string
	value         int64
	isNull        bool
}

func (p *property) reply(c *command.Context, labelled bool) {
	if labelled {
		c.Reply.Status(p.label)
	}
	if p.isNull {
		c.Reply.Null()
	} else {
		c.Reply.Int64(p.value)
	}
}

func info(c *command.Context) error {
	if len(c.Args) > 3 {
		return command.WrongArity(c.Spec.FullName)
	}
	filter, err := existing(c)
	if err != nil {
		return err
	}
	properties := [...]property{
		{option: "capacity", label: "Capacity", value: filter.Capacity()},
		{option: "size", label: "Size", value: filter.FullBytes()},
		{option: "filters", label: "Number of filters", value: int64(filter.Layers())},
		{option: "items", label: "Number of items inserted", value: int64(filter.Len())},
		{option: "expansion", label: "Expansion rate", value: filter.Expansion(), isNull: filter.Expansion() == 0},
	}
	if len(c.Args) == 2 {
		c.Reply.Map(len(properties))
		for _, p := range properties {
			p.reply(c, true)
		}
		return nil
	}
	for _, p := range properties {
		if !command.Is(c.Args[2], p.option) {
			continue
		}
		if c.Reply.RESP3 {
			c.Reply.Map(1)
		} else {
			c.Reply.Array(1)
		}
		p.reply(c, c.Reply.RESP3)
		return nil
	}
	return errUnknownProperty
}
