package bloomcmd

import (
	"redoubt/internal/command"
	"redoubt/internal/types/bloom"
)

const (
	errNotFound command.Error = "ERR not found"
	errExists   command.Error = "ERR item exists"
)

func reserve(c *command.Context) error {
	p, err := reserveOptions(c)
	if err != nil {
		return err
	}
	_, created, err := open(c, p)
	if err != nil {
		return err
	}
	if !created {
		return errExists
	}
	changed(c, 1)
	c.Reply.OK()
	return nil
}

// open returns the filter at the first key, which it creates if need be.
func open(c *command.Context, p plan) (filter *bloom.Filter, created bool, err error) {
	filter, err = command.Edit[bloom.Filter](c, c.Args[1])
	switch {
	case err != nil || filter.Layers() > 0:
		return filter, false, err
	case p.noCreate:
		return nil, false, errNotFound
	}
	if err := filter.Reserve(p.errorRate, p.capacity, p.expansion); err != nil {
		return nil, false, command.Errorf("ERR could not create filter: %v", err)
	}
	return filter, true, nil
}

// changed reports changes to the first key. RedisBloom announces none.
func changed(c *command.Context, count int) {
	if count > 0 {
		c.Changed(count)
		c.Notify(0, c.Spec.Name, c.Args[1])
	}
}

func add(c *command.Context) error {
	filter, _, err := open(c, defaultPlan)
	if err != nil {
		return err
	}
	added, err := filter.Add(c.Args[2])
	if err != nil {
		return refusal(err)
	}
	if replyBoolean(c, added); added {
		changed(c, 1)
	}
	return nil
}

func refusal(cause error) error { return command.Errorf("ERR %v", cause) }

func multiAdd(c *command.Context) error { return addAll(c, defaultPlan, c.Args[2:]) }

func insert(c *command.Context) error {
	p, items, err := insertOptions(c)
	if err != nil {
		return err
	}
	return addAll(c, p, items)
}

// addAll stops at the first item that does not fit, whose error ends the array.
func addAll(c *command.Context, p plan, items [][]byte) error {
	filter, _, err := open(c, p)
	if err != nil {
		return err
	}
	start, before, answered := c.Reply.Mark(), filter.Len(), 0
	for _, item := range items {
		added, err := filter.Add(item)
		if answered++; err != nil {
			c.Reply.Error(refusal(err).Error())
			break
		}
		replyBoolean(c, added)
	}
	c.Reply.Insert(start, func() { c.Reply.Array(answered) })
	changed(c, filter.Len()-before)
	return nil
}
