package setcmd

import (
	"redoubt/internal/command"
	"redoubt/internal/event"
	"redoubt/internal/types"
	"redoubt/internal/types/set"
)

const (
	errTooFewKeys    command.Error = "ERR Number of keys can't be greater than number of args"
	errNegativeLimit command.Error = "ERR LIMIT can't be negative"
)

// An operation makes a new set out of one or more.
type operation func([]*set.Set, *types.Limits) *set.Set

func returning(combine operation) func(*command.Context) error {
	return func(c *command.Context) error {
		sets, err := readSets(c, c.Args[1:])
		if err == nil {
			writeMembers(c, combine(sets, c.Limits))
		}
		return err
	}
}

func storing(combine operation) func(*command.Context) error {
	return func(c *command.Context) error {
		sets, err := readSets(c, c.Args[2:])
		if err != nil {
			return err
		}
		result := combine(sets, c.Limits)
		*command.Replace[set.Set](c, c.Args[1]) = *result
		if result.Len() > 0 {
			c.Notify(event.Set, c.Spec.Name, c.Args[1])
		}
		c.Reply.Int(result.Len())
		return nil
	}
}

// intersect needs no set for its result, since common members come once each.
func intersect(c *command.Context) error {
	sets, err := readSets(c, c.Args[1:])
	if err != nil {
		return err
	}
	start, found := c.Reply.Mark(), 0
	for member := range set.Common(sets) {
		c.Reply.Bulk(member)
		found++
	}
	c.Reply.Insert(start, func() { c.Reply.Set(found) })
	return nil
}

func countCommon(c *command.Context) error {
	keys, limit, err := keysAndLimit(c.Args[1:])
	if err != nil {
		return err
	}
	sets, err := readSets(c, keys)
	if err != nil {
		return err
	}
	var found int64
	for range set.Common(sets) {
		if found++; found == limit {
			break
		}
	}
	c.Reply.Int64(found)
	return nil
}

// keysAndLimit reads "numkeys key... [LIMIT limit]". A limit of zero is none.
func keysAndLimit(args [][]byte) (keys [][]byte, limit int64, err error) {
	count, err := command.IntAtLeast(args[0], 1, command.ErrNumKeys)
	if err != nil {
		return nil, 0, err
	}
	if count >= int64(len(args)) {
		return nil, 0, errTooFewKeys
	}
	for options := args[1+count:]; len(options) > 0; options = options[2:] {
		if len(options) < 2 || !command.Is(options[0], "limit") {
			return nil, 0, command.ErrSyntax
		}
		if limit, err = command.IntAtLeast(options[1], 0, errNegativeLimit); err != nil {
			return nil, 0, err
		}
	}
	return args[1 : 1+count], limit, nil
}

func readSets(c *command.Context, keys [][]byte) (sets []*set.Set, err error) {
	sets = make([]*set.Set, len(keys))
	for i, key := range keys {
		if sets[i], err = command.Read[set.Set](c, key); err != nil {
			return nil, err
		}
	}
	return sets, nil
}
