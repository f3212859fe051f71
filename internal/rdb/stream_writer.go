package rdb

import (
	"encoding/binary"

	"redoubt/internal/types/stream"
)

// oldestStreamType is the first from which Redis would rebuild all of s.
func oldestStreamType(s *stream.Stream) byte {
	for g := range s.Groups() {
		if g.ConsumerCount() > 0 {
			return typeStream3
		}
	}
	if s.GroupCount() > 0 || s.Added != int64(s.Len()) || s.MaxDeletedID != (stream.ID{}) {
		return typeStream2
	}
	return typeStream
}

func (w *encoder) stream(s *stream.Stream, valueType byte) {
	nodes, _ := s.Shape()
	w.length(nodes)
	var pack listpackWriter
	for base, node := range s.Nodes() {
		w.length(rawIDBytes)
		w.rawID(base)
		w.string(packNode(&pack, base, node))
	}
	w.length(s.Len())
	w.id(s.LastID)
	if valueType != typeStream {
		w.id(s.FirstID())
		w.id(s.MaxDeletedID)
		w.number(uint64(s.Added))
	}
	w.length(s.GroupCount())
	for g := range s.Groups() {
		w.group(g)
	}
}

func (w *encoder) group(g *stream.Group) {
	w.string(g.Name)
	w.id(g.LastID)
	w.number(uint64(g.EntriesRead))
	w.length(g.PendingCount())
	for p := range g.PendingFrom(stream.ID{}, nil) {
		w.rawID(p.ID)
		w.uint64(uint64(p.DeliveredMs))
		w.number(uint64(p.Deliveries))
	}
	w.length(g.ConsumerCount())
	for c := range g.Consumers() {
		w.string(c.Name)
		w.uint64(uint64(c.SeenMs))
		w.uint64(uint64(c.ActiveMs))
		w.length(c.PendingCount())
		for p := range g.PendingFrom(stream.ID{}, c) {
			w.rawID(p.ID)
		}
	}
}

func (w *encoder) id(id stream.ID) {
	w.number(id.Ms)
	w.number(id.Seq)
}

func (w *encoder) rawID(id stream.ID) {
	w.buffer = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(w.buffer, id.Ms), id.Seq)
	w.spill()
}
