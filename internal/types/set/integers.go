package set

import (
	"math/bits"
	"slices"
)

// integers is a packed set of numbers: a zero byte, which no flat.Strings
// starts with, the width of a number in bytes, and the numbers in ascending
// order, each in little-endian two's complement. The empty set is no bytes.
type integers []byte

const integersHeaderBytes = 2

func holdsIntegers(packed []byte) bool { return len(packed) > 0 && packed[0] == 0 }

// widthOf is the fewest bytes that hold n and its sign.
func widthOf(n int64) int { return bits.Len64(uint64(n^n>>63))/8 + 1 }

func (x integers) width() int { return int(x[1]) }

func (x integers) len() int {
	if len(x) == 0 {
		return 0
	}
	return (len(x) - integersHeaderBytes) / x.width()
}

func (x integers) at(i int) int64 { return decode(x.cell(i, x.width())) }

func (x integers) cell(i, width int) []byte { return x[integersHeaderBytes+i*width:][:width] }

func decode(cell []byte) int64 {
	n := int64(int8(cell[len(cell)-1]))
	for i := len(cell) - 2; i >= 0; i-- {
		n = n<<8 | int64(cell[i])
	}
	return n
}

func encode(cell []byte, n int64) {
	for i := range cell {
		cell[i] = byte(n >> (8 * i))
	}
}

// search returns the place where n is, or belongs.
func (x integers) search(n int64) (i int, found bool) {
	low, high := 0, x.len()
	for low < high {
		middle := (low + high) / 2
		switch other := x.at(middle); {
		case other < n:
			low = middle + 1
		case other > n:
			high = middle
		default:
			return middle, true
		}
	}
	return low, false
}

func (x integers) insert(i int, n int64) integers {
	if len(x) == 0 {
		x = append(x, 0, 1)
	}
	if widthOf(n) > x.width() {
		x = x.widen(widthOf(n))
	}
	var cell [8]byte
	encode(cell[:], n)
	return slices.Insert(x, integersHeaderBytes+i*x.width(), cell[:x.width()]...)
}

// widen moves the last number first, so that none is overwritten before it is read.
func (x integers) widen(width int) integers {
	count := x.len()
	x = slices.Grow(x, count*(width-x.width()))[:integersHeaderBytes+count*width]
	for i := count - 1; i >= 0; i-- {
		encode(x.cell(i, width), x.at(i))
	}
	x[1] = byte(width)
	return x
}

func (x integers) delete(i int) integers {
	if x.len() == 1 {
		return x[:0]
	}
	start := integersHeaderBytes + i*x.width()
	return append(x[:start], x[start+x.width():]...)
}
