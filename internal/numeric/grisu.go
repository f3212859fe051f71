package numeric

import (
	"math"
	"math/big"
	"math/bits"
)

// The choice of powers decides the last digit of some results, so it is
// Redis's: every eighth, and the lowest that leaves at most 60 fraction bits.
const (
	lowestPower     = -348
	powerStep       = 8
	powerCount      = 87
	maxFractionBits = 60
)

// powerOfTen is 10^decimal, rounded to mantissa × 2^binary.
type powerOfTen struct {
	mantissa        uint64
	binary, decimal int
}

var powersOfTen = func() (table [powerCount]powerOfTen) {
	for i := range table {
		decimal := lowestPower + i*powerStep
		power := scaleByTen(big.NewInt(1), int64(decimal))
		binary := power.MantExp(power) - 64
		mantissa, _ := power.SetMantExp(power, 64).Uint64()
		table[i] = powerOfTen{mantissa, binary, decimal}
	}
	return table
}()

// powerFor picks the power that brings a 64-bit mantissa × 2^exponent near 1.
func powerFor(exponent int) (power *powerOfTen, fractionBits uint) {
	// The estimate is never too high, and at most one step too low.
	i := int(float64(-exponent-maxFractionBits-2)*(math.Ln2/math.Ln10)-lowestPower) / powerStep
	for -(exponent + powersOfTen[i].binary + 64) > maxFractionBits {
		i++
	}
	return &powersOfTen[i], uint(-(exponent + powersOfTen[i].binary + 64))
}

// times returns the rounded upper half of the product.
func (p *powerOfTen) times(mantissa uint64) uint64 {
	high, low := bits.Mul64(p.mantissa, mantissa)
	return high + low>>63
}

// neighborhood returns f and the midpoints to the floats on either side of it,
// as multiples of 2^exponent, with high filling 64 bits.
func neighborhood(f float64) (low, value, high uint64, exponent int) {
	const hiddenBit = 1 << 52
	raw := math.Float64bits(f)
	mantissa, biased := raw%hiddenBit, int(raw/hiddenBit)
	if biased > 0 {
		mantissa += hiddenBit
	}
	value = mantissa * 4
	low, high = value-2, value+2
	if mantissa == hiddenBit {
		low++ // floats are twice as dense below a power of two
	}
	shift := bits.LeadingZeros64(high)
	return low << shift, value << shift, high << shift, max(biased, 1) - 1075 - 2 - shift
}

// grisu2 writes a positive finite f as significand × 10^exponent by Loitsch's
// Grisu2. It scales f's neighborhood to fixed point, narrows it by the error
// of doing so, and cuts the upper end at the first digit that stays inside.
// The narrowing is why the result is at times not the shortest.
func grisu2(f float64) (significand uint64, exponent int) {
	low, value, high, binary := neighborhood(f)
	power, fractionBits := powerFor(binary)
	low, value, high = power.times(low)+1, power.times(value), power.times(high)-1
	width, toValue := high-low, high-value
	exponent = -power.decimal

	// cut is what dropping the digits after the significand takes off high, and
	// unit is the worth of the significand's last digit.
	unit := uint64(1) << fractionBits
	significand, cut := high>>fractionBits, high&(unit-1)
	if cut <= width {
		for significand >= 10 && cut+significand%10*unit <= width {
			cut += significand % 10 * unit
			significand, unit, exponent = significand/10, unit*10, exponent+1
		}
	} else {
		for more := true; more; more = cut >= width {
			cut, width, toValue = cut*10, width*10, toValue*10
			significand, cut, exponent = significand*10+cut>>fractionBits, cut&(unit-1), exponent-1
		}
	}

	// Of the candidates of this length, take the nearest to f.
	for cut < toValue && width-cut >= unit && (cut+unit < toValue || cut+unit-toValue < toValue-cut) {
		significand, cut = significand-1, cut+unit
	}
	return significand, exponent
}
