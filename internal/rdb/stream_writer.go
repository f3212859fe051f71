package rdb

import (
	"encoding/binary"

	"redoubt/internal/types/stream"
)

func (w *Writer) stream(record *Record) {
	s := record.Collection.(*stream.Stream)
	w.byte(typeStream3)
	w.string(record.Key)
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
	w.id(s.FirstID())
	w.id(s.MaxDeletedID)
	w.number(uint64(s.Added))
	w.length(s.GroupCount())
	for g := range s.Groups() {
		w.group(g)
	}
}

func (w *Writer) group(g *stream.Group) {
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

func (w *Writer) id(id stream.ID) {
	w.number(id.Ms)
	w.number(id.Seq)
}

func (w *Writer) rawID(id stream.ID) {
	w.raw(binary.BigEndian.AppendUint64(w.scratch[:0], id.Ms))
	w.raw(binary.BigEndian.AppendUint64(w.scratch[:0], id.Seq))
}
