package rdb

import (
	"redoubt/internal/numeric"
	"redoubt/internal/types/stream"
)

// A stream's node is a listpack of:
//
//	the counts of live and of deleted entries
//	the count of the usual fields, those fields, and a zero
//
// and then for each entry:
//
//	flags, and the two parts of its ID less those of the node's
//	the values of the usual fields; or a count, and that many fields with their values
//	how many elements the entry has had up to here
const (
	entryDeleted     = 1
	entryUsualFields = 2

	elementsBeforePairs = 3
)

var errNode = corruptf("a stream's node is malformed")

func elementsOfEntry(pairs int, hasOwnFields bool) int64 {
	if hasOwnFields {
		return int64(elementsBeforePairs + 1 + 2*pairs)
	}
	return int64(elementsBeforePairs + pairs)
}

func packNode(p *listpackWriter, base stream.ID, node *stream.Node) []byte {
	p.start()
	fields, fieldCount := node.Fields()
	p.integer(int64(node.Len()))
	p.integer(0)
	p.integer(int64(fieldCount))
	for field := range fields {
		p.string(field)
	}
	p.integer(0)
	for e := range node.All() {
		flags := int64(entryUsualFields)
		if e.HasOwnFields {
			flags = 0
		}
		p.integer(flags)
		p.integer(int64(e.ID.Ms - base.Ms))
		if p.integer(int64(e.ID.Seq - base.Seq)); e.HasOwnFields {
			p.integer(int64(e.Pairs))
		}
		for range e.Pairs {
			field, value := e.Next()
			if e.HasOwnFields {
				p.string(field)
			}
			p.string(value)
		}
		p.integer(elementsOfEntry(e.Pairs, e.HasOwnFields))
	}
	return p.finish()
}

// nodeReader makes one of our nodes from each of the file's. Repacking them
// under the present limits could repeat the usual fields without bound.
type nodeReader struct {
	listpackReader
	usual, own [][]byte // fields, each followed by its value
	digits     []byte   // room for the integers among them
}

func (n *nodeReader) read(s *stream.Stream, base stream.ID, blob []byte) error {
	n.listpackReader = openListpack(blob)
	live, deleted := n.integer(), n.integer()
	n.usual = n.usual[:0]
	for fields := n.integer(); fields > 0 && !n.broken; fields-- {
		n.usual = append(n.usual, n.text(), nil)
	}
	if n.integer() != 0 {
		return errNode
	}
	for before := s.Len(); n.atEntry(); {
		flags := n.integer()
		id := stream.ID{Ms: base.Ms + uint64(n.integer()), Seq: base.Seq + uint64(n.integer())}
		pairs := n.pairs(flags&entryUsualFields == 0)
		switch {
		case n.broken || len(pairs) == 0:
			return errNode
		case flags&entryDeleted != 0:
			deleted--
			continue
		case !s.LastID.Before(id):
			return corruptf("a stream's entry %v is out of order", id)
		case s.Len() == before:
			s.AppendInNewNode(id, pairs, n.usual)
		default:
			s.AppendToNode(id, pairs)
		}
		live--
	}
	if live != 0 || deleted != 0 {
		return errNode
	}
	return n.close()
}

// pairs reads the rest of an entry.
func (n *nodeReader) pairs(hasOwnFields bool) (pairs [][]byte) {
	if hasOwnFields {
		n.own = n.own[:0]
		for count := n.integer(); count > 0 && !n.broken; count-- {
			n.own = append(n.own, n.text(), n.text())
		}
		pairs = n.own
	} else {
		for i := 1; i < len(n.usual); i += 2 {
			n.usual[i] = n.text()
		}
		pairs = n.usual
	}
	if n.integer() != elementsOfEntry(len(pairs)/2, hasOwnFields) {
		n.abandon()
	}
	return pairs
}

const maxIntegerBytes = len("-9223372036854775808")

// text reads an element that stays valid while later ones are read.
func (n *nodeReader) text() []byte {
	const roomBytes = 512
	if len(n.digits) < maxIntegerBytes {
		n.digits = make([]byte, roomBytes)
	}
	text := n.element(n.digits[:0])
	if len(text) > 0 && &text[0] == &n.digits[0] {
		n.digits = n.digits[len(text):]
	}
	return text
}

func (n *nodeReader) integer() int64 {
	var digits [maxIntegerBytes]byte
	value, ok := numeric.ParseInt(n.element(digits[:0]))
	if !ok {
		n.abandon()
	}
	return value
}
