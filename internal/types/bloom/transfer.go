package bloom

import (
	"encoding/binary"
	"errors"
	"iter"
)

// A filter travels, in BF.SCANDUMP and in RDB, as a header and then pieces of its bitmap.

// The ways in which a header or a piece can be wrong.
var (
	ErrHeader = errors.New("the header is not one that this version of Redoubt writes")
	ErrPiece  = errors.New("the chunk lies outside the filter")
)

// header is little-endian. The later layers follow from the first.
type header struct {
	Magic     [4]byte
	Capacity  uint32 // of the first layer
	Probes    uint16 // likewise
	Expansion uint16
	Layers    uint16
	Items     uint64
}

var magic = [4]byte{'R', 'B', 'F', 1} // the last is a version

// AppendHeader describes all of a reserved filter but its bits.
func (f *Filter) AppendHeader(dst []byte) []byte {
	first := f.layers[0]
	dst, _ = binary.Append(dst, binary.LittleEndian, header{ // fails only for a type of no fixed size
		magic, uint32(first.capacity), uint16(first.probes), uint16(f.expansion), uint16(len(f.layers)), uint64(f.items),
	})
	return dst
}

// LoadHeader makes the filter that a header describes, with no bit set. An error changes nothing.
func (f *Filter) LoadHeader(encoded []byte) error {
	const maxProbes = 1075 // for the least float64
	var h header
	size, err := binary.Decode(encoded, binary.LittleEndian, &h)
	if err != nil || size != len(encoded) || h.Magic != magic || h.Layers == 0 || h.Expansion > MaxExpansion ||
		h.Capacity == 0 || h.Capacity > MaxCapacity || h.Probes == 0 || h.Probes > maxProbes {
		return ErrHeader
	}
	loaded := Filter{expansion: int64(h.Expansion), items: int64(h.Items)}
	err = loaded.addLayer(int64(h.Capacity), int64(h.Probes))
	var inFullLayers int64
	for err == nil && len(loaded.layers) < int(h.Layers) {
		inFullLayers = loaded.capacity
		err = loaded.scale()
	}
	if err != nil || loaded.items < inFullLayers || loaded.items > loaded.capacity {
		return ErrHeader
	}
	*f = loaded
	return nil
}

// Pieces yields the bitmap from an offset on, each piece with its own offset.
// It leaves out stretches that were never written.
func (f *Filter) Pieces(from int64) iter.Seq2[int64, []byte] {
	return func(yield func(int64, []byte) bool) {
		for offset := from; offset < f.bits.size; offset += chunkBytes - offset%chunkBytes {
			bytes, at := f.bits.chunks[offset/chunkBytes].bytes, int(offset%chunkBytes)
			if at < len(bytes) && !yield(offset, bytes[at:]) {
				return
			}
		}
	}
}

// LoadPiece sets the bits that are set in piece. It clears none, so that no
// item is lost by it. An error changes nothing.
func (f *Filter) LoadPiece(offset int64, piece []byte) error {
	if offset < 0 || offset > f.bits.size-int64(len(piece)) {
		return ErrPiece
	}
	for len(piece) > 0 {
		target := f.bits.writable(offset)
		count := min(len(target), len(piece))
		for i, b := range piece[:count] {
			target[i] |= b
		}
		offset, piece = offset+int64(count), piece[count:]
	}
	return nil
}
