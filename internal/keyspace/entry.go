package keyspace

import (
	"encoding/binary"
	"math/bits"

	"redoubt/internal/types"
)

// entry is a key and its value in one block outside the heap:
//
//	flags and clock:4  [expiry:8]  body
//
//	form      detail         body
//	bytes     the kind       length key length value
//	integer   width - 1      length key number:width
//	boxed     the kind       box:4
//
// Lengths are varints. The fourth form is free for a value that is on flash.
// The slice may run on past the end of the entry.
type entry []byte

const (
	detailMask = 0b00_0111

	formMask    = 0b01_1000
	formBytes   = 0b00_0000
	formInteger = 0b00_1000
	formBoxed   = 0b01_0000

	flagExpiry = 0b10_0000

	flagBits = 8*headerBytes - clockBits

	headerBytes   = 4
	expiryBytes   = 8
	boxIndexBytes = 4
)

func (e entry) isBoxed() bool    { return e[0]&formMask == formBoxed }
func (e entry) hasExpiry() bool  { return e[0]&flagExpiry != 0 }
func (e entry) boxIndex() uint32 { return binary.LittleEndian.Uint32(e.body()) }

func (e entry) clock() clock { return clock(binary.LittleEndian.Uint32(e) >> flagBits) }

func (e entry) setClock(c clock) {
	binary.LittleEndian.PutUint32(e, uint32(c)<<flagBits|uint32(e[0])%(1<<flagBits))
}

func (e entry) expiresAtMs() int64 {
	if !e.hasExpiry() {
		return 0
	}
	return int64(binary.LittleEndian.Uint64(e[headerBytes:]))
}

func (e entry) body() []byte { return e[prefixBytes(e.hasExpiry()):] }

func prefixBytes(hasExpiry bool) int {
	if hasExpiry {
		return headerBytes + expiryBytes
	}
	return headerBytes
}

// inlineKey returns the key of an entry that is not boxed.
func (e entry) inlineKey() []byte {
	key, _ := cutField(e.body())
	return key
}

// decode fills in value, but for what a box holds, and returns the entry's size.
func (e entry) decode(value *Value) (size int) {
	value.ExpiresAtMs = e.expiresAtMs()
	value.Kind = types.Kind(e[0] & detailMask)
	rest := e.body()
	switch e[0] & formMask {
	case formBytes:
		_, rest = cutField(rest)
		value.Bytes, rest = cutField(rest)
	case formInteger:
		_, rest = cutField(rest)
		width := int(e[0]&detailMask) + 1
		value.Kind, value.IsInteger, value.Integer = types.String, true, readInteger(rest[:width])
		rest = rest[width:]
	case formBoxed:
		rest = rest[boxIndexBytes:]
	}
	return len(e) - len(rest)
}

// inlineSize is the size of the entry that writeInline makes.
func inlineSize(key []byte, value *Value) int {
	size := prefixBytes(value.ExpiresAtMs != 0) + fieldSize(key)
	if value.IsInteger {
		return size + integerWidth(value.Integer)
	}
	return size + fieldSize(value.Bytes)
}

func (e entry) writeInline(key []byte, value *Value) {
	if !value.IsInteger {
		body := e.writePrefix(formBytes|byte(value.Kind), value)
		putField(putField(body, key), value.Bytes)
		return
	}
	width := integerWidth(value.Integer)
	number := putField(e.writePrefix(formInteger|byte(width-1), value), key)
	for i := range number[:width] {
		number[i] = byte(value.Integer >> (8 * i))
	}
}

func boxedSize(value *Value) int { return prefixBytes(value.ExpiresAtMs != 0) + boxIndexBytes }

func (e entry) writeBoxed(index uint32, value *Value) {
	binary.LittleEndian.PutUint32(e.writePrefix(formBoxed|byte(value.Kind), value), index)
}

func (e entry) writePrefix(flags byte, value *Value) (body []byte) {
	if value.ExpiresAtMs != 0 {
		flags |= flagExpiry
		binary.LittleEndian.PutUint64(e[headerBytes:], uint64(value.ExpiresAtMs))
	}
	binary.LittleEndian.PutUint32(e, uint32(value.clock)<<flagBits|uint32(flags))
	return e.body()
}

// A field of an entry is shorter than 16 KB, so its length takes two bytes at most.
func fieldSize(field []byte) int {
	if len(field) < 0x80 {
		return 1 + len(field)
	}
	return 2 + len(field)
}

func putField(dst, field []byte) (rest []byte) {
	dst = dst[binary.PutUvarint(dst, uint64(len(field))):]
	return dst[copy(dst, field):]
}

func cutField(src []byte) (field, rest []byte) {
	start, length := 1, int(src[0])
	if length >= 0x80 {
		start, length = 2, length&0x7f|int(src[1])<<7
	}
	end := start + length
	return src[start:end:end], src[end:]
}

func integerWidth(n int64) int { return bits.Len64(uint64(n^n>>63))/8 + 1 }

func readInteger(number []byte) int64 {
	last := len(number) - 1
	n := int64(int8(number[last]))
	for i := last - 1; i >= 0; i-- {
		n = n<<8 | int64(number[i])
	}
	return n
}
