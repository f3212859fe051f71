package numeric

import (
	"math"
	"strconv"
)

// maxPrintedAsInteger bounds the whole numbers that print with every digit.
const maxPrintedAsInteger = 1 << 62

// AppendFloat appends f as Redis 7.2 prints a score. The text reads back as f.
func AppendFloat(dst []byte, f float64) []byte {
	if math.IsNaN(f) {
		return append(dst, "nan"...)
	}
	if math.Signbit(f) {
		dst, f = append(dst, '-'), -f
	}
	if math.IsInf(f, 1) {
		return append(dst, "inf"...)
	}
	if f <= maxPrintedAsInteger && f == float64(int64(f)) {
		return strconv.AppendInt(dst, int64(f), 10)
	}
	significand, exponent := grisu2(f)
	var buffer [20]byte
	return appendDecimal(dst, strconv.AppendUint(buffer[:0], significand, 10), exponent)
}

// appendDecimal lays out digits × 10^exponent. Where the scientific form takes
// over depends on the last digit's place as well as the first's.
func appendDecimal(dst, digits []byte, exponent int) []byte {
	const zeros = "0000000"
	point := len(digits) + exponent
	magnitude := point - 1
	switch {
	case 0 <= exponent && exponent <= len(zeros):
		return append(append(dst, digits...), zeros[:exponent]...)
	case exponent < 0 && (exponent >= -6 || -3 <= magnitude && magnitude <= 3):
		if point <= 0 {
			dst = append(append(dst, "0."...), zeros[:-point]...)
			return append(dst, digits...)
		}
		dst = append(append(dst, digits[:point]...), '.')
		return append(dst, digits[point:]...)
	}
	dst = append(dst, digits[0])
	if len(digits) > 1 {
		dst = append(append(dst, '.'), digits[1:]...)
	}
	dst = append(dst, 'e')
	if magnitude >= 0 {
		dst = append(dst, '+')
	}
	return strconv.AppendInt(dst, int64(magnitude), 10)
}
