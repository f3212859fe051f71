// Package numeric converts between numbers and text exactly as Redis 7.2 does
// on x86-64, because clients compare that text byte for byte.
//
// Redis reads floats with C's strtod and strtold, prints scores with Grisu2,
// and does INCRBYFLOAT in the x87's 80-bit format. Using strconv and float64
// throughout was rejected: strconv's grammar is not C's, its digits differ
// from Grisu2's for about one score in a thousand, and a float64 counter
// would show 0.30000000000000004 where Redis shows 0.3.
package numeric

import "math"

// maxInt64Digits digits cannot overflow a uint64.
const maxInt64Digits = 19

// ParseInt reads an integer in its one canonical form: no plus sign, spaces,
// leading zeros or "-0". Printing the result therefore gives the text back.
func ParseInt(text []byte) (int64, bool) {
	digits := text
	negative := len(text) > 0 && text[0] == '-'
	if negative {
		digits = text[1:]
	}
	if len(digits) == 0 || len(digits) > maxInt64Digits {
		return 0, false
	}
	if digits[0] == '0' {
		return 0, len(text) == 1
	}
	var magnitude uint64
	for _, c := range digits {
		if c-'0' > 9 {
			return 0, false
		}
		magnitude = magnitude*10 + uint64(c-'0')
	}
	switch {
	case negative && magnitude <= -math.MinInt64:
		return int64(-magnitude), true
	case magnitude <= math.MaxInt64:
		return int64(magnitude), true
	}
	return 0, false
}
