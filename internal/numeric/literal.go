package numeric

import "bytes"

// exponentCeiling is where a written exponent saturates: far outside every
// float's range, even after the longest possible run of zeros offsets it.
const exponentCeiling = 1 << 40

// literal is a number in C's floating-point syntax, taken apart.
type literal struct {
	negative, infinite, hex bool
	whole, fraction         []byte // the digits on each side of the point
	exponent                int64  // of ten, or of two if hex
}

// scanLiteral accepts text that is one number and nothing else. NaN is not one.
func scanLiteral(text []byte) (lit literal, ok bool) {
	lit.negative, text = cutSign(text)
	if len(text) > 0 && lower(text[0]) == 'i' {
		lit.infinite = true
		return lit, bytes.EqualFold(text, []byte("inf")) || bytes.EqualFold(text, []byte("infinity"))
	}
	exponentMark := byte('e')
	if len(text) > 2 && text[0] == '0' && lower(text[1]) == 'x' {
		lit.hex, exponentMark, text = true, 'p', text[2:]
	}
	lit.whole, text = cutDigits(text, lit.hex)
	if len(text) > 0 && text[0] == '.' {
		lit.fraction, text = cutDigits(text[1:], lit.hex)
	}
	if len(lit.whole)+len(lit.fraction) == 0 {
		return lit, false
	}
	if len(text) == 0 {
		return lit, true
	}
	lit.exponent, ok = scanExponent(text[1:])
	return lit, ok && lower(text[0]) == exponentMark
}

func scanExponent(text []byte) (exponent int64, ok bool) {
	negative, text := cutSign(text)
	digits, rest := cutDigits(text, false)
	for _, c := range digits {
		exponent = min(exponent*10+int64(c-'0'), exponentCeiling)
	}
	if negative {
		exponent = -exponent
	}
	return exponent, len(digits) > 0 && len(rest) == 0
}

func cutSign(text []byte) (negative bool, rest []byte) {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		return text[0] == '-', text[1:]
	}
	return false, text
}

func cutDigits(text []byte, hex bool) (digits, rest []byte) {
	n := 0
	for n < len(text) && (text[n]-'0' <= 9 || hex && lower(text[n])-'a' < 6) {
		n++
	}
	return text[:n], text[n:]
}

// lower is only good for comparing with a lower-case letter.
func lower(c byte) byte { return c | 0x20 }

func (lit *literal) isZero() bool {
	return !lit.infinite && allZeros(lit.whole) && allZeros(lit.fraction)
}

func allZeros(digits []byte) bool { return len(bytes.TrimLeft(digits, "0")) == 0 }

// significand rewrites the magnitude as 0.digits scaled by an exponent, with a
// first digit that is not zero. Digits past the limit shrink to one that only
// says whether there was more, which is all that rounding needs.
func (lit *literal) significand(limit int) (digits []byte, exponent int64) {
	whole, fraction := bytes.TrimLeft(lit.whole, "0"), lit.fraction
	point := len(whole)
	if point == 0 {
		fraction = bytes.TrimLeft(fraction, "0")
		point = len(fraction) - len(lit.fraction)
	}
	inexact := false
	for _, part := range [...][]byte{whole, fraction} {
		kept := min(len(part), limit-len(digits))
		digits = append(digits, part[:kept]...)
		inexact = inexact || !allZeros(part[kept:])
	}
	if inexact {
		digits = append(digits, '1')
	}
	return digits, lit.exponent + int64(point)*lit.exponentPerDigit()
}

func (lit *literal) exponentPerDigit() int64 {
	if lit.hex {
		return 4
	}
	return 1
}
