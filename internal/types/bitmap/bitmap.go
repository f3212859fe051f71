// Package bitmap reads a string as a row of bits, and as integers of any width.
//
// Bit 0 is the highest of the first byte, and a string reads as zeros past its
// end. Ranges are half open and counted in bits, whatever unit a command used.
//
// A compressed bitmap would suit sparse sets better. It was rejected because
// clients read and write these values with GET, SET and SETRANGE too.
package bitmap

import (
	"encoding/binary"
	"math"
	"math/bits"
)

const wordBytes = 8

// Count returns how many bits are set in [from, to), which lies within b.
func Count(b []byte, from, to int64) (count int64) {
	if from >= to {
		return 0
	}
	b = b[from/8 : (to+7)/8]
	count -= int64(bits.OnesCount8(b[0]&before(from)) + bits.OnesCount8(b[len(b)-1]&after(to-1)))
	for ; len(b) >= wordBytes; b = b[wordBytes:] {
		count += int64(bits.OnesCount64(binary.NativeEndian.Uint64(b)))
	}
	for _, octet := range b {
		count += int64(bits.OnesCount8(octet))
	}
	return count
}

// Find returns the first bit in [from, to), which lies within b, that is set or clear as asked.
func Find(b []byte, set bool, from, to int64) (position int64, found bool) {
	var unwanted uint64
	if !set {
		unwanted = math.MaxUint64
	}
	b = b[from/8 : (to+7)/8]
	word, position := (wordAt(b, 0)^unwanted)&(math.MaxUint64>>(from%8)), from-from%8
	if word == 0 {
		rest := tail(b, wordBytes)
		for len(rest) >= wordBytes && binary.NativeEndian.Uint64(rest) == unwanted {
			rest = rest[wordBytes:]
		}
		word, position = wordAt(rest, 0)^unwanted, position+int64(len(b)-len(rest))*8
	}
	position += int64(bits.LeadingZeros64(word))
	return position, position < to
}

// before and after mask the bits of a byte on either side of one.
func before(bit int64) byte { return ^(0xff >> (bit % 8)) }
func after(bit int64) byte  { return 0x7f >> (bit % 8) }

func wordAt(b []byte, index int64) uint64 {
	if index+wordBytes <= int64(len(b)) {
		return binary.BigEndian.Uint64(b[index:])
	}
	var padded [wordBytes]byte
	copy(padded[:], tail(b, index))
	return binary.BigEndian.Uint64(padded[:])
}

func tail(b []byte, index int64) []byte { return b[min(index, int64(len(b))):] }
