package streamcmd

import (
	cmd "redoubt/internal/command"
	"redoubt/internal/types"
	"redoubt/internal/types/stream"
)

// undelivered is what ">" stands for. Nothing pending can come after it.
var undelivered = stream.MaxID

func readAsGroup(c *cmd.Context) error {
	var r reading
	if err := r.parse(c, true); err != nil {
		return err
	}
	after := make([]stream.ID, 0, usualIDs)
	for i, key := range r.keys {
		s, err := lookUp(c, key)
		if err == nil {
			_, err = groupOf(s, key, r.group, " in XREADGROUP with GROUP option")
		}
		if err != nil {
			return err
		}
		id, err := groupReadsAfter(r.ids[i])
		if err != nil {
			return err
		}
		after = append(after, id)
	}
	for i, key := range r.keys {
		s, _ := lookUp(c, key)
		g := s.Group(r.group)
		hasNew := g.LastID.Before(s.TopID())
		if after[i] == undelivered && !hasNew && r.blocks && wasJustSeen(c, g.Consumer(r.consumer)) {
			continue
		}
		v := startVisit(c, reopen(c, key), r.group, r.consumer)
		if after[i] != undelivered {
			r.serve(&c.Reply, key)
			r.redeliver(&v, after[i])
		} else if hasNew {
			r.serve(&c.Reply, key)
			r.deliver(&v)
		}
		v.end()
	}
	if r.end(&c.Reply) {
		c.Block(cmd.Wait{Keys: r.keys, Kind: types.Stream, Timeout: r.timeout, EvenIfGone: true})
	}
	return nil
}

// wasJustSeen spares the log. Every waiting consumer is woken by each new entry,
// and all but one find nothing, so they are noted only this often.
func wasJustSeen(c *cmd.Context, consumer *stream.Consumer) bool {
	const intervalMs = 1000
	return consumer != nil && c.Keys.NowMs-intervalMs < consumer.SeenMs && consumer.SeenMs <= c.Keys.NowMs
}

func groupReadsAfter(arg []byte) (stream.ID, error) {
	switch string(arg) {
	case ">":
		return undelivered, nil
	case "$", "+":
		return stream.ID{}, cmd.Errorf("ERR The %[1]s ID is meaningless in the context of XREADGROUP: you want to read the history of this "+
			"consumer by specifying a proper ID, or use the > ID to get new messages. The %[1]s ID would just return an empty result set.", arg)
	}
	return parseID(arg)
}

func (r *reading) deliver(v *visit) {
	w := &v.c.Reply
	from, _ := v.group.LastID.Next()
	entries := startListing(w, r.count)
	for e := range v.Ascend(from, stream.MaxID) {
		if v.Advance(v.group, e.ID); !r.noAck {
			v.give(e.ID, v.nowMs, 1)
		}
		if writeEntry(w, e); !entries.count() {
			break
		}
	}
	entries.end(w)
	v.logProgress()
}

// redeliver writes the consumer's own pending entries, and a null for each that has been deleted.
func (r *reading) redeliver(v *visit, after stream.ID) {
	w := &v.c.Reply
	from, _ := after.Next()
	entries := startListing(w, r.count)
	for p := range v.group.Revisit(from, v.consumer) {
		if e, exists := v.Get(p.ID); exists {
			v.repeat(p.ID, stream.OneMore(p.Deliveries))
			writeEntry(w, e)
		} else {
			w.Array(2)
			writeID(w, p.ID)
			w.NullArray()
		}
		if !entries.count() {
			break
		}
	}
	entries.end(w)
}
