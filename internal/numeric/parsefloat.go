package numeric

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
)

const (
	// shortTextBytes is the longest text that becomes a string on the stack.
	shortTextBytes = 32
	// decisiveDigits exceeds the 768 digits that can decide a float64's rounding.
	decisiveDigits = 780
)

// ParseFloat reads a score: a decimal or hexadecimal number in C's syntax, or
// an infinity. It refuses NaN, spaces, and numbers so large or so small that
// they would turn into infinity or zero.
func ParseFloat(text []byte) (float64, bool) {
	if n, ok := ParseInt(text); ok {
		return float64(n), true
	}
	f, inRange, ok := parseDouble(text)
	if !ok || !inRange {
		return 0, false
	}
	return f, true
}

// ParseFloatLax reads one end of a score range, after its "(". Unlike
// ParseFloat it stops at a NUL, skips leading spaces, reads no text as 0, and
// lets numbers overflow to infinity and underflow to zero.
func ParseFloatLax(text []byte) (float64, bool) {
	text, _, _ = bytes.Cut(text, []byte{0})
	if len(text) == 0 {
		return 0, true
	}
	f, _, ok := parseDouble(bytes.TrimLeft(text, " \t\n\v\f\r"))
	return f, ok
}

func parseDouble(text []byte) (f float64, inRange, ok bool) {
	lit, ok := scanLiteral(text)
	if !ok {
		return 0, false, false
	}
	var overflow error
	if lit.infinite || !lit.hex && len(text) <= shortTextBytes {
		f, overflow = strconv.ParseFloat(string(text), 64)
	} else {
		f, overflow = strconv.ParseFloat(lit.normalized(), 64)
	}
	if lit.negative {
		f = math.Copysign(f, -1)
	}
	return f, overflow == nil && (f != 0 || lit.isZero()), true
}

// normalized spells the magnitude for strconv, which demands an exponent on
// hexadecimal and misreads a long exponent that a long run of digits offsets.
func (lit *literal) normalized() string {
	digits, exponent := lit.significand(decisiveDigits)
	if lit.hex {
		return fmt.Sprintf("0x0.%sp%d", digits, exponent)
	}
	return fmt.Sprintf("0.%se%d", digits, exponent)
}
