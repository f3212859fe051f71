package bitmap

import (
	"encoding/binary"
	"math"
)

// Field is an integer within a string, with its highest bit first.
type Field struct {
	Offset int64 // in bits
	Width  int64 // 1 to 64 if Signed, and otherwise to 63
	Signed bool
}

// Window is room for the bytes that one Field touches.
type Window [wordBytes + 1]byte

// Overflow says what becomes of a number that does not fit in its Field.
type Overflow uint8

// The ways to overflow.
const (
	Wrap Overflow = iota
	Saturate
	Fail
)

// FirstByte is the index of the byte in which the field starts.
func (f Field) FirstByte() int64 { return f.Offset / 8 }

// EndByte is the length of the shortest string that holds the field.
func (f Field) EndByte() int64 { return f.FirstByte() + (f.Offset%8+f.Width+7)/8 }

// Get returns the field's value.
func (f Field) Get(b []byte) int64 {
	skipped := f.Offset % 8
	word := wordAt(b, f.FirstByte())<<skipped | wordAt(b, f.FirstByte()+wordBytes)>>(64-skipped)
	return f.wrap(int64(word >> (64 - f.Width)))
}

// With returns the bytes of b from FirstByte to EndByte as they would be if the field held value.
func (f Field) With(b []byte, value int64, room *Window) []byte {
	clear(room[copy(room[:], tail(b, f.FirstByte())):])
	skipped, flips := f.Offset%8, uint64(f.Get(b)^value)<<(64-f.Width)
	binary.BigEndian.PutUint64(room[:], binary.BigEndian.Uint64(room[:])^flips>>skipped)
	room[wordBytes] ^= byte(flips << (8 - skipped))
	return room[:f.EndByte()-f.FirstByte()]
}

// Fit returns what the field holds once it is set to value, unless that fails.
// To an unsigned field a negative value is a huge one, as in Redis.
func (f Field) Fit(value int64, overflow Overflow) (fitted int64, ok bool) {
	if f.wrap(value) == value {
		return value, true
	}
	return f.overflow(value, value > 0 || !f.Signed, overflow)
}

// Add returns what the field holds once increment is added to value, which fits, unless that fails.
func (f Field) Add(value, increment int64, overflow Overflow) (sum int64, ok bool) {
	sum = value + increment
	if (sum > value) == (increment > 0) && f.wrap(sum) == sum {
		return sum, true
	}
	return f.overflow(sum, increment > 0, overflow)
}

func (f Field) overflow(value int64, upwards bool, overflow Overflow) (int64, bool) {
	if overflow != Saturate {
		return f.wrap(value), overflow == Wrap
	}
	switch {
	case f.Signed && upwards:
		return math.MaxInt64 >> (64 - f.Width), true
	case f.Signed:
		return math.MinInt64 >> (64 - f.Width), true
	case upwards:
		return f.wrap(-1), true
	}
	return 0, true
}

// wrap keeps the low bits of value, and extends their sign if they have one.
func (f Field) wrap(value int64) int64 {
	spare := 64 - f.Width
	if f.Signed {
		return value << spare >> spare
	}
	return int64(uint64(value) << spare >> spare)
}
