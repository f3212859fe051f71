package streamcmd

import (
	"slices"
	"time"

	cmd "redoubt/internal/command"
	"redoubt/internal/resp"
	"redoubt/internal/types"
	"redoubt/internal/types/stream"
)

// reading is a request of XREAD or XREADGROUP, and the reply so far.
type reading struct {
	keys, ids       [][]byte
	group, consumer []byte
	count           int64 // zero is all
	timeout         time.Duration
	blocks, noAck   bool
	hasGroup        bool

	replyStart resp.Mark
	served     int
}

// findStreams skips the options' values, since a group may be called STREAMS.
func findStreams(args [][]byte) (first, last int, valid bool) {
	for at := 1; at < len(args); at++ {
		switch arg := args[at]; {
		case cmd.Is(arg, "streams"):
			keys := (len(args) - at - 1) / 2
			return at + 1, at + keys, keys > 0
		case cmd.Is(arg, "group"):
			at += 2
		case cmd.Is(arg, "count"), cmd.Is(arg, "block"):
			at++
		}
	}
	return 0, 0, false
}

func (r *reading) parse(c *cmd.Context, asGroup bool) (err error) {
	r.replyStart = c.Reply.Mark()
	for args := c.Args[1:]; err == nil && len(args) > 0; {
		option, values := args[0], args[1:]
		switch {
		case cmd.Is(option, "streams") && len(values) > 0:
			return r.parseStreams(c, values, asGroup)
		case cmd.Is(option, "block") && len(values) > 0 && c.InScript:
			return cmd.Errorf("ERR %s command is not allowed with BLOCK option from scripts", c.Args[0])
		case cmd.Is(option, "block") && len(values) > 0:
			r.blocks, args = true, values[1:]
			r.timeout, err = c.TimeoutInMilliseconds(values[0])
		case cmd.Is(option, "count") && len(values) > 0:
			r.count, err = cmd.Int(values[0])
			r.count, args = max(r.count, 0), values[1:]
		case cmd.Is(option, "group") && len(values) > 1:
			r.hasGroup, r.group, r.consumer, args = true, values[0], values[1], values[2:]
			err = onlyForGroups("GROUP", asGroup)
		case cmd.Is(option, "noack"):
			r.noAck, args = true, values
			err = onlyForGroups("NOACK", asGroup)
		default:
			return cmd.ErrSyntax
		}
	}
	if err == nil {
		err = cmd.ErrSyntax
	}
	return err
}

func onlyForGroups(option string, asGroup bool) error {
	if asGroup {
		return nil
	}
	return cmd.Errorf("ERR The %s option is only supported by XREADGROUP. You called XREAD instead.", option)
}

func (r *reading) parseStreams(c *cmd.Context, args [][]byte, asGroup bool) error {
	switch {
	case len(args)%2 != 0:
		symbol := map[bool]string{false: "$", true: ">"}[asGroup]
		return cmd.Errorf("ERR Unbalanced '%s' list of streams: for each stream key an ID or '%s' must be specified.", c.Spec.FullName, symbol)
	case asGroup && !r.hasGroup:
		return cmd.Error("ERR Missing GROUP option for XREADGROUP")
	}
	r.keys, r.ids = args[:len(args)/2], args[len(args)/2:]
	return nil
}

// serve starts the part of the reply for a key, whose entries follow.
func (r *reading) serve(w *resp.Writer, key []byte) {
	if r.served++; !w.RESP3 {
		w.Array(2)
	}
	w.Bulk(key)
}

// end completes the reply, and reports whether the command should wait.
func (r *reading) end(w *resp.Writer) (waits bool) {
	switch {
	case r.served == 0:
		w.NullArray()
		return r.blocks
	case w.RESP3:
		w.Insert(r.replyStart, func() { w.Map(r.served) })
	default:
		w.Insert(r.replyStart, func() { w.Array(r.served) })
	}
	return false
}

func read(c *cmd.Context) error {
	var r reading
	if err := r.parse(c, false); err != nil {
		return err
	}
	after := make([]stream.ID, 0, usualIDs)
	for i, key := range r.keys {
		s, err := lookUp(c, key)
		if err != nil {
			return err
		}
		id, err := readsAfter(s, r.ids[i])
		if err != nil {
			return err
		}
		after = append(after, id)
	}
	for i, key := range r.keys {
		if s, _ := lookUp(c, key); s != nil && after[i].Before(s.TopID()) {
			from, _ := after[i].Next()
			r.serve(&c.Reply, key)
			writeEntries(&c.Reply, s, from, stream.MaxID, ascending, r.count)
		}
	}
	if r.end(&c.Reply) {
		c.Block(cmd.Wait{Keys: r.keys, Kind: types.Stream, Timeout: r.timeout, Retry: withLastIDs(c.Args, after)})
	}
	return nil
}

// readsAfter resolves one of XREAD's IDs, for a stream that may be nil.
func readsAfter(s *stream.Stream, arg []byte) (id stream.ID, err error) {
	switch string(arg) {
	case "$":
		if s != nil {
			id = s.LastID
		}
	case "+":
		if s != nil && s.Len() > 0 {
			id, _ = s.TopID().Previous()
		}
	case ">":
		err = cmd.Error("ERR The > ID can be specified only when calling XREADGROUP using the GROUP <group> <consumer> option.")
	default:
		id, err = parseID(arg)
	}
	return id, err
}

// withLastIDs replaces each "$" among the IDs that end args, which would
// otherwise move on with the stream. It returns nil if there is none.
func withLastIDs(args [][]byte, ids []stream.ID) (fixed [][]byte) {
	for i, id := range ids {
		if at := len(args) - len(ids) + i; string(args[at]) == "$" {
			if fixed == nil {
				fixed = slices.Clone(args)
			}
			fixed[at] = id.Append(nil)
		}
	}
	return fixed
}
