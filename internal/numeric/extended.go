package numeric

import (
	"bytes"
	"math/big"
)

// The x87 format, with exponents as big.Float counts them: 0.1xxx × 2^exponent.
const (
	extendedMantissaBits = 64
	extendedMaxExponent  = 16384
	extendedMinExponent  = -16444 // of the least subnormal
	// extendedDecimalRange is a power of ten safely outside the format, either way.
	extendedDecimalRange = 5000

	extendedMaxTextBytes  = 5*1024 - 1
	extendedDecimalPlaces = 17
	// invisibleExponent is one below which every printed place is zero.
	invisibleExponent = -64
)

// Extended is an immutable x87 80-bit float, the type in which Redis computes
// INCRBYFLOAT. The zero value is 0. Subnormals keep all 64 bits, which no
// printed sum can reveal.
type Extended struct {
	value *big.Float // nil for zero
}

// ParseExtended is ParseFloat with the wider format's range. It refuses text
// of 5 KiB or more.
func ParseExtended(text []byte) (Extended, bool) {
	if len(text) > extendedMaxTextBytes {
		return Extended{}, false
	}
	lit, ok := scanLiteral(text)
	switch {
	case !ok || lit.isZero():
		return Extended{}, ok
	case lit.infinite:
		return Extended{new(big.Float).SetInf(lit.negative)}, true
	}
	value, ok := lit.extendedMagnitude()
	if !ok {
		return Extended{}, false
	}
	if lit.negative {
		value.Neg(value)
	}
	return Extended{value}, true
}

func (lit *literal) extendedMagnitude() (value *big.Float, inRange bool) {
	digits, exponent := lit.significand(extendedMaxTextBytes)
	if max(exponent, -exponent) > extendedDecimalRange*lit.exponentPerDigit() {
		return nil, false
	}
	exponent -= int64(len(digits)) * lit.exponentPerDigit()
	var roundedDown bool
	if lit.hex {
		n, _ := new(big.Int).SetString(string(digits), 16)
		value = newExtended().SetInt(n)
		roundedDown = value.Acc() == big.Below
		value.SetMantExp(value, int(exponent))
	} else {
		n, _ := new(big.Int).SetString(string(digits), 10)
		value = scaleByTen(n, exponent)
		roundedDown = value.Acc() == big.Below
	}
	binary := value.MantExp(nil)
	if binary == extendedMinExponent-1 {
		// Only what exceeds half of the least subnormal rounds up to it.
		return value, value.MinPrec() > 1 || roundedDown
	}
	return value, extendedMinExponent <= binary && binary <= extendedMaxExponent
}

func newExtended() *big.Float { return new(big.Float).SetPrec(extendedMantissaBits) }

// scaleByTen returns n × 10^exponent, rounded once to 64 bits.
func scaleByTen(n *big.Int, exponent int64) *big.Float {
	power := new(big.Int).Exp(big.NewInt(10), big.NewInt(max(exponent, -exponent)), nil)
	if exponent >= 0 {
		return newExtended().SetInt(power.Mul(power, n))
	}
	return newExtended().Quo(new(big.Float).SetInt(n), new(big.Float).SetInt(power))
}

// IsInf reports whether x is an infinity of either sign.
func (x Extended) IsInf() bool { return x.value != nil && x.value.IsInf() }

// Add returns x + y, unless that is infinite or not a number.
func (x Extended) Add(y Extended) (sum Extended, finite bool) {
	switch {
	case x.IsInf() || y.IsInf():
		return Extended{}, false
	case x.value == nil:
		return y, true
	case y.value == nil:
		return x, true
	}
	value := newExtended().Add(x.value, y.value)
	if value.MantExp(nil) > extendedMaxExponent {
		return Extended{}, false
	}
	return Extended{value}, true
}

// Append appends x rounded to 17 decimal places, without trailing zeros, an
// exponent or a sign on zero.
func (x Extended) Append(dst []byte) []byte {
	switch {
	case x.value == nil || x.value.MantExp(nil) < invisibleExponent:
		return append(dst, '0')
	case x.IsInf() && x.value.Signbit():
		return append(dst, "-inf"...)
	case x.IsInf():
		return append(dst, "inf"...)
	}
	start := len(dst)
	dst = x.value.Append(dst, 'f', extendedDecimalPlaces)
	dst = bytes.TrimSuffix(bytes.TrimRight(dst, "0"), []byte("."))
	if string(dst[start:]) == "-0" {
		return append(dst[:start], '0')
	}
	return dst
}
