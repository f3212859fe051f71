package streamcmd

import (
	cmd "redoubt/internal/command"
	"redoubt/internal/resp"
	"redoubt/internal/types/stream"
)

func acknowledge(c *cmd.Context) error {
	key, group := c.Args[1], c.Args[2]
	if s, err := lookUp(c, key); s == nil || s.Group(group) == nil {
		c.Reply.Int(0)
		return err
	}
	ids, err := parseIDs(make([]stream.ID, 0, usualIDs), c.Args[3:])
	if err != nil {
		return err
	}
	t := reopen(c, key)
	acknowledged := countIf(ids, t.EditGroup(group).Acknowledge)
	if c.Reply.Int(acknowledged); acknowledged > 0 {
		t.store(c, acknowledged)
	}
	return nil
}

// pendingQuery is the long form of XPENDING.
type pendingQuery struct {
	minIdleMs, count int64
	start, end       stream.ID
	consumer         [][]byte // none, or its name first
}

func (q *pendingQuery) parse(args [][]byte) (err error) {
	if len(args) < 3 || len(args) > 6 {
		return cmd.ErrSyntax
	}
	if cmd.Is(args[0], "idle") {
		if q.minIdleMs, err = cmd.Int(args[1]); err != nil {
			return err
		}
		if args = args[2:]; len(args) < 3 {
			return cmd.ErrSyntax
		}
	}
	if q.count, err = cmd.Int(args[2]); err == nil {
		q.start, q.end, err = parseInterval(args[0], args[1])
	}
	q.consumer = args[3:]
	return err
}

func pending(c *cmd.Context) error {
	var q pendingQuery
	isSummary := len(c.Args) == 3
	if !isSummary {
		if err := q.parse(c.Args[3:]); err != nil {
			return err
		}
	}
	switch g, err := lookUpGroup(c, c.Args[1], c.Args[2]); {
	case err != nil:
		return err
	case isSummary:
		summarizePending(&c.Reply, g)
	default:
		q.list(c, g)
	}
	return nil
}

func (q *pendingQuery) list(c *cmd.Context, g *stream.Group) {
	w := &c.Reply
	var of *stream.Consumer
	if len(q.consumer) > 0 {
		of = g.Consumer(q.consumer[0])
	}
	if q.count <= 0 || len(q.consumer) > 0 && of == nil {
		w.Array(0)
		return
	}
	listed := startListing(w, q.count)
	for p := range g.PendingFrom(q.start, of) {
		if q.end.Before(p.ID) {
			break
		}
		if !isIdleFor(c, p, q.minIdleMs) {
			continue
		}
		w.Array(4)
		writeID(w, p.ID)
		w.Bulk(p.Consumer.Name)
		w.Int64(msSince(c, p.DeliveredMs))
		if w.Int64(p.Deliveries); !listed.count() {
			break
		}
	}
	listed.end(w)
}

// msSince is never negative, although the clock may have been set back.
func msSince(c *cmd.Context, thenMs int64) int64 { return max(c.Keys.NowMs-thenMs, 0) }

func summarizePending(w *resp.Writer, g *stream.Group) {
	w.Array(4)
	if w.Int(g.PendingCount()); g.PendingCount() == 0 {
		w.Null()
		w.Null()
		w.NullArray()
		return
	}
	least, greatest := g.PendingBounds()
	writeID(w, least)
	writeID(w, greatest)
	holders := startListing(w, 0)
	for consumer := range g.Consumers() {
		if count := consumer.PendingCount(); count > 0 {
			w.Array(2)
			w.Bulk(consumer.Name)
			w.BulkInt(int64(count))
			holders.count()
		}
	}
	holders.end(w)
}
