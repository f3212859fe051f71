package lua

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"redoubt/internal/lua/syntax"
)

// maxNumberBytes is enough for any number that AppendNumber writes.
const maxNumberBytes = 24

// AppendNumber appends f as glibc's %.14g prints it.
func AppendNumber(dst []byte, f float64) []byte {
	if n := int64(f); float64(n) == f && n != 0 && -1e14 < n && n < 1e14 {
		return strconv.AppendInt(dst, n, 10)
	}
	if math.Signbit(f) {
		dst = append(dst, '-')
	}
	switch {
	case math.IsNaN(f):
		return append(dst, "nan"...)
	case math.IsInf(f, 0):
		return append(dst, "inf"...)
	}
	return strconv.AppendFloat(dst, math.Abs(f), 'g', 14, 64)
}

// FormatNumber returns f as tostring does.
func FormatNumber(f float64) string {
	var buffer [maxNumberBytes]byte
	return string(AppendNumber(buffer[:0], f))
}

// ParseNumber reads a number as tonumber does: what C's strtod accepts, with
// white space around it, up to the end or a zero byte.
func ParseNumber(s string) (float64, bool) { return syntax.ParseNumber(s) }

// Truncate converts as C does on x86-64, where NaN and whatever is out of range
// become the least integer.
func Truncate(f float64) int64 {
	if f >= -(1<<63) && f < 1<<63 {
		return int64(f)
	}
	return math.MinInt64
}

// parseInBase reads an integer as C's strtoul does: too large a number becomes
// the largest, and a negative one wraps around.
func parseInBase(s string, base int) (float64, bool) {
	s, negative := strings.CutPrefix(strings.Trim(BeforeZero(s), syntax.Spaces), "-")
	if !negative {
		s = strings.TrimPrefix(s, "+")
	}
	if base == 16 && len(s) > 2 && strings.EqualFold(s[:2], "0x") {
		s = s[2:]
	}
	n, err := strconv.ParseUint(s, base, 64)
	if errors.Is(err, strconv.ErrRange) {
		digits := "0123456789abcdefghijklmnopqrstuvwxyz"[:base]
		return float64(n), strings.Trim(s, digits+strings.ToUpper(digits)) == ""
	}
	if negative {
		n = -n
	}
	return float64(n), err == nil
}
