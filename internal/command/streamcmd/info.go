package streamcmd

import (
	cmd "redoubt/internal/command"
	"redoubt/internal/resp"
	"redoubt/internal/types/stream"
)

// named writes a key of a map, and returns w for the value.
func named(w *resp.Writer, name string) *resp.Writer {
	w.BulkString(name)
	return w
}

func lookUpDescribed(c *cmd.Context) (*stream.Stream, error) {
	s, err := lookUp(c, c.Args[2])
	if err == nil && s == nil {
		err = cmd.ErrNoSuchKey
	}
	return s, err
}

func describeStream(c *cmd.Context) error {
	const defaultCount = 10
	s, err := lookUpDescribed(c)
	if err != nil {
		return err
	}
	switch options := c.Args[3:]; {
	case len(options) == 0:
		writeSummary(&c.Reply, s)
	case len(options) == 1 && cmd.Is(options[0], "full"):
		writeInFull(&c.Reply, s, defaultCount)
	case len(options) == 3 && cmd.Is(options[0], "full") && cmd.Is(options[1], "count"):
		count, err := cmd.Int(options[2])
		if err != nil {
			return err
		}
		if count < 0 {
			count = defaultCount
		}
		writeInFull(&c.Reply, s, count)
	default:
		return errSubcommandSyntax(c)
	}
	return nil
}

// writeCounters starts a map that will have some more pairs.
func writeCounters(w *resp.Writer, s *stream.Stream, more int) {
	nodes, pages := s.Shape()
	w.Map(7 + more)
	named(w, "length").Int(s.Len())
	named(w, "radix-tree-keys").Int(nodes)
	named(w, "radix-tree-nodes").Int(pages)
	writeID(named(w, "last-generated-id"), s.LastID)
	writeID(named(w, "max-deleted-entry-id"), s.MaxDeletedID)
	named(w, "entries-added").Int64(s.Added)
	writeID(named(w, "recorded-first-entry-id"), s.FirstID())
}

func writeSummary(w *resp.Writer, s *stream.Stream) {
	writeCounters(w, s, 3)
	named(w, "groups").Int(s.GroupCount())
	writeEntryOrNull(named(w, "first-entry"), s, s.FirstID())
	writeEntryOrNull(named(w, "last-entry"), s, s.TopID())
}

func writeEntryOrNull(w *resp.Writer, s *stream.Stream, id stream.ID) {
	if e, exists := s.Get(id); exists {
		writeEntry(w, e)
	} else {
		w.Null()
	}
}

// writeInFull lists up to limit entries and pending entries, where zero is all.
func writeInFull(w *resp.Writer, s *stream.Stream, limit int64) {
	writeCounters(w, s, 2)
	writeEntries(named(w, "entries"), s, stream.ID{}, stream.MaxID, ascending, limit)
	named(w, "groups").Array(s.GroupCount())
	for g := range s.Groups() {
		w.Map(7)
		named(w, "name").Bulk(g.Name)
		writeProgress(w, s, g)
		named(w, "pel-count").Int(g.PendingCount())
		writePending(named(w, "pending"), g, nil, limit)
		named(w, "consumers").Array(g.ConsumerCount())
		for consumer := range g.Consumers() {
			w.Map(5)
			named(w, "name").Bulk(consumer.Name)
			named(w, "seen-time").Int64(consumer.SeenMs)
			named(w, "active-time").Int64(consumer.ActiveMs)
			named(w, "pel-count").Int(consumer.PendingCount())
			writePending(named(w, "pending"), g, consumer, limit)
		}
	}
}

// writeProgress writes three pairs of a map.
func writeProgress(w *resp.Writer, s *stream.Stream, g *stream.Group) {
	writeID(named(w, "last-delivered-id"), g.LastID)
	writeIfKnown(named(w, "entries-read"), g.EntriesRead, g.EntriesRead != stream.Unknown)
	lag, isKnown := s.Lag(g)
	writeIfKnown(named(w, "lag"), lag, isKnown)
}

func writeIfKnown(w *resp.Writer, n int64, isKnown bool) {
	if isKnown {
		w.Int64(n)
	} else {
		w.Null()
	}
}

func writePending(w *resp.Writer, g *stream.Group, of *stream.Consumer, limit int64) {
	listed := startListing(w, limit)
	for p := range g.PendingFrom(stream.ID{}, of) {
		if of == nil {
			w.Array(4)
			writeID(w, p.ID)
			w.Bulk(p.Consumer.Name)
		} else {
			w.Array(3)
			writeID(w, p.ID)
		}
		w.Int64(p.DeliveredMs)
		if w.Int64(p.Deliveries); !listed.count() {
			break
		}
	}
	listed.end(w)
}

func describeGroups(c *cmd.Context) error {
	s, err := lookUpDescribed(c)
	if err != nil {
		return err
	}
	w := &c.Reply
	w.Array(s.GroupCount())
	for g := range s.Groups() {
		w.Map(6)
		named(w, "name").Bulk(g.Name)
		named(w, "consumers").Int(g.ConsumerCount())
		named(w, "pending").Int(g.PendingCount())
		writeProgress(w, s, g)
	}
	return nil
}

func describeConsumers(c *cmd.Context) error {
	s, err := lookUpDescribed(c)
	if err != nil {
		return err
	}
	g, w := s.Group(c.Args[3]), &c.Reply
	if g == nil {
		return errNoGroup(c)
	}
	w.Array(g.ConsumerCount())
	for consumer := range g.Consumers() {
		inactiveMs := int64(stream.Never)
		if consumer.ActiveMs != stream.Never {
			inactiveMs = msSince(c, consumer.ActiveMs)
		}
		w.Map(4)
		named(w, "name").Bulk(consumer.Name)
		named(w, "pending").Int(consumer.PendingCount())
		named(w, "idle").Int64(msSince(c, consumer.SeenMs))
		named(w, "inactive").Int64(inactiveMs)
	}
	return nil
}
