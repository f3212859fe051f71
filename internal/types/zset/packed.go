package zset

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// packed is a small sorted set: the number of elements as a varint, then the
// elements in order, each a varint length, the member and the encoded score.
// The empty set has no bytes.
type packed []byte

// header returns the number of elements and the offset of the first.
func (p packed) header() (count, offset int) {
	n, size := binary.Uvarint(p)
	return int(n), size
}

// memberAt reads the element at offset without decoding its score.
func (p packed) memberAt(offset int) (member []byte, scoreOffset, next int) {
	length, size := uint64(p[offset]), 1
	if length >= 0x80 {
		length, size = binary.Uvarint(p[offset:])
	}
	end := offset + size + int(length)
	return p[offset+size : end : end], end, end + scoreBytes(p[end])
}

func (p packed) elementAt(offset int) (e element, next int) {
	member, scoreOffset, next := p.memberAt(offset)
	return element{readScore(p[scoreOffset:]), member}, next
}

// skip returns the offset that lies count elements after offset.
func (p packed) skip(offset, count int) int {
	for range count {
		_, _, offset = p.memberAt(offset)
	}
	return offset
}

func (p packed) find(member []byte) (rank int, score float64, found bool) {
	count, offset := p.header()
	for rank := range count {
		candidate, scoreOffset, next := p.memberAt(offset)
		if bytes.Equal(candidate, member) {
			return rank, readScore(p[scoreOffset:]), true
		}
		offset = next
	}
	return 0, 0, false
}

// search returns the rank and offset of the first element that is not below target.
func (p packed) search(target element) (rank, offset int) {
	count, offset := p.header()
	for ; rank < count; rank++ {
		e, next := p.elementAt(offset)
		if e.compare(target) >= 0 {
			break
		}
		offset = next
	}
	return rank, offset
}

func appendPacked(dst []byte, e element) []byte {
	if e.score == 0 {
		e.score = 0 // Redis's small sets drop the sign of -0, and clients can see that.
	}
	dst = binary.AppendUvarint(dst, uint64(len(e.member)))
	return appendScore(append(dst, e.member...), e.score)
}

func (p packed) insert(e element) packed {
	if len(p) == 0 {
		p = append(p, 0)
	}
	var scratch [128]byte
	_, offset := p.search(e)
	return slices.Insert(p, offset, appendPacked(scratch[:0], e)...).recount(1)
}

func (p packed) remove(span Span) packed {
	_, first := p.header()
	from := p.skip(first, span.Start)
	return slices.Delete(p, from, p.skip(from, span.Len())).recount(-span.Len())
}

// recount adds delta to the count in the header.
func (p packed) recount(delta int) packed {
	count, size := p.header()
	if count+delta == 0 {
		return p[:0]
	}
	var scratch [binary.MaxVarintLen64]byte
	return slices.Replace(p, 0, size, binary.AppendUvarint(scratch[:0], uint64(count+delta))...)
}

func (p packed) walk(span Span, order Order, yield func([]byte, float64) bool) {
	_, offset := p.header()
	offset = p.skip(offset, span.Start)

	// Elements can only be read forwards, so note where they are first.
	offsets := make([]int, 0, 128)
	for range span.Len() {
		offsets = append(offsets, offset)
		_, _, offset = p.memberAt(offset)
	}
	for i := range offsets {
		e, _ := p.elementAt(offsets[order.nth(i, len(offsets))])
		if !yield(e.member, e.score) {
			return
		}
	}
}
