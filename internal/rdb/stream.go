package rdb

import (
	"encoding/binary"
	"math"
	"slices"

	"redoubt/internal/types/stream"
)

// A stream is its nodes, its counters and its groups. Type 19 added the counts
// of entries and two IDs, and type 21 the time at which a consumer was active.
// Types 26 and 27 add what stream_redis8.go describes.

const rawIDBytes = 16

func (r *Reader) readStream(valueType byte) {
	in, s := &r.in, new(stream.Stream)
	var node nodeReader
	for n := in.length(); n > 0 && in.err == nil; n-- {
		if r.element = in.string(r.element); len(r.element) != rawIDBytes {
			in.fail(corruptf("the ID of a stream's node has %d bytes", len(r.element)))
			return
		}
		base := decodeID(r.element)
		if r.element = in.string(r.element); in.err == nil {
			in.fail(node.read(s, base, r.element))
		}
	}
	if stated := in.length(); stated != uint64(s.Len()) {
		in.fail(corruptf("a stream of %d entries claims to have %d", s.Len(), stated))
	}
	if s.LastID = in.id(); s.LastID.Before(s.TopID()) {
		in.fail(corruptf("a stream's last ID is %v, yet it has the entry %v", s.LastID, s.TopID()))
	}
	if valueType != typeStream {
		in.id() // of the first entry
		if s.MaxDeletedID, s.Added = in.id(), in.count(); s.Added < int64(s.Len()) {
			in.fail(corruptf("a stream of %d entries claims that only %d were added", s.Len(), s.Added))
		}
	}
	for n := in.length(); n > 0 && in.err == nil; n-- {
		r.readGroup(s, valueType)
	}
	if valueType >= typeStream4 {
		r.expectNoProducers()
	}
	r.record.Collection = s
}

func (r *Reader) readGroup(s *stream.Stream, valueType byte) {
	in := &r.in
	if r.element = in.string(r.element); s.Group(r.element) != nil {
		in.fail(corruptf("group %s occurs twice", quote(r.element)))
		return
	}
	g := s.AddGroup(r.element, in.id(), stream.Unknown)
	if valueType == typeStream {
		g.EntriesRead = s.AddedUpTo(g.LastID)
	} else {
		g.EntriesRead = max(int64(in.length()), stream.Unknown)
	}

	// The pending entries come first, and only then the consumers that hold them.
	var pending []stream.Pending
	for n := in.length(); n > 0 && in.err == nil; n-- {
		p := stream.Pending{ID: in.rawID(), DeliveredMs: in.time(), Deliveries: in.count()}
		if len(pending) > 0 && !pending[len(pending)-1].ID.Before(p.ID) {
			in.fail(corruptf("pending entry %v is out of order", p.ID))
		}
		pending = append(pending, p)
	}
	for n := in.length(); n > 0 && in.err == nil; n-- {
		r.readConsumer(g, pending, valueType)
	}
	if valueType >= typeStream5 {
		r.expectNoReleasedEntries(g)
	}
	for _, p := range pending {
		if p.Consumer == nil {
			in.fail(corruptf("pending entry %v has no consumer", p.ID))
			return
		}
		g.SetPending(p)
	}
}

func (r *Reader) readConsumer(g *stream.Group, pending []stream.Pending, valueType byte) {
	in := &r.in
	r.element = in.string(r.element)
	c, isNew := g.EditConsumer(r.element)
	if !isNew {
		in.fail(corruptf("consumer %s occurs twice", quote(r.element)))
	}
	c.SeenMs = in.time()
	if c.ActiveMs = c.SeenMs; valueType >= typeStream3 {
		c.ActiveMs = in.time()
	}
	for n := in.length(); n > 0 && in.err == nil; n-- {
		id := in.rawID()
		at, found := slices.BinarySearchFunc(pending, id, func(p stream.Pending, id stream.ID) int { return p.ID.Compare(id) })
		if !found || pending[at].Consumer != nil {
			in.fail(corruptf("consumer %s holds entry %v, which is not pending or is held already", quote(c.Name), id))
			return
		}
		pending[at].Consumer = c
	}
}

func (in *input) id() stream.ID    { return stream.ID{Ms: in.length(), Seq: in.length()} }
func (in *input) rawID() stream.ID { return decodeID(in.fixed(rawIDBytes)) }
func (in *input) time() int64      { return signed(in.fixed(8)) }

// count reads a counter, which Redis lets a client push beyond what replies can show.
func (in *input) count() int64 { return int64(min(in.length(), math.MaxInt64)) }

func decodeID(raw []byte) stream.ID {
	return stream.ID{Ms: binary.BigEndian.Uint64(raw), Seq: binary.BigEndian.Uint64(raw[8:])}
}
