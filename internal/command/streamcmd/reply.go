package streamcmd

import (
	"redoubt/internal/resp"
	"redoubt/internal/types/stream"
)

func writeID(w *resp.Writer, id stream.ID) {
	var room [stream.MaxIDBytes]byte
	w.Bulk(id.Append(room[:0]))
}

func writeEntry(w *resp.Writer, e stream.Entry) {
	w.Array(2)
	writeID(w, e.ID)
	w.Array(2 * e.Pairs)
	for range e.Pairs {
		field, value := e.Next()
		w.Bulk(field)
		w.Bulk(value)
	}
}

// listing is an array whose length is known only at its end.
type listing struct {
	start         resp.Mark
	length, limit int64
}

// startListing starts an array with a limit, where zero is none.
func startListing(w *resp.Writer, limit int64) listing { return listing{start: w.Mark(), limit: limit} }

// count notes an element, and reports whether there is room for another.
func (l *listing) count() (more bool) {
	l.length++
	return l.length != l.limit
}

func (l *listing) end(w *resp.Writer) { w.Insert(l.start, func() { w.Array(int(l.length)) }) }

type direction bool

const (
	ascending  direction = false
	descending direction = true
)

// writeEntries writes an array of up to limit entries, where zero is all.
func writeEntries(w *resp.Writer, s *stream.Stream, low, high stream.ID, way direction, limit int64) {
	entries := startListing(w, limit)
	write := func(e stream.Entry) bool {
		writeEntry(w, e)
		return entries.count()
	}
	if way == ascending {
		s.Ascend(low, high)(write)
	} else {
		s.Descend(low, high)(write)
	}
	entries.end(w)
}
