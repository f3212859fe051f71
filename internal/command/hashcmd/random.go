package hashcmd

import (
	"redoubt/internal/command"
	"redoubt/internal/resp"
	"redoubt/internal/types/dict/sample"
	"redoubt/internal/types/hash"
)

func randomField(c *command.Context) error {
	if len(c.Args) > 2 {
		return randomFields(c)
	}
	h, err := command.Read[hash.Hash](c, c.Args[1])
	if err != nil {
		return err
	}
	if h.Len() == 0 {
		c.Reply.Null()
		return nil
	}
	field, _ := h.Random()
	c.Reply.Bulk(field)
	return nil
}

func randomFields(c *command.Context) error {
	count, withValues, err := command.SampleArgs(c.Args[2:], "withvalues")
	if err != nil {
		return err
	}
	h, err := command.Read[hash.Hash](c, c.Args[1])
	if err != nil {
		return err
	}
	reply := sampleReply{&c.Reply, withValues}
	if count < 0 && h.Len() > 0 {
		draw := sample.Drawer(h, int(-count))
		reply.start(int(-count))
		return c.Repeat(-count, func() { reply.add(draw()) })
	}
	distinct := min(int(max(count, 0)), h.Len())
	reply.start(distinct)
	for field, value := range sample.Distinct(h, distinct) {
		reply.add(field, value)
	}
	return nil
}

// A sampleReply with values is an array of pairs in RESP3, and a flat one in RESP2.
type sampleReply struct {
	writer     *resp.Writer
	withValues bool
}

func (r sampleReply) start(fields int) {
	if r.withValues && !r.writer.RESP3 {
		fields *= 2
	}
	r.writer.Array(fields)
}

func (r sampleReply) add(field, value []byte) {
	if r.withValues && r.writer.RESP3 {
		r.writer.Array(2)
	}
	r.writer.Bulk(field)
	if r.withValues {
		r.writer.Bulk(value)
	}
}
