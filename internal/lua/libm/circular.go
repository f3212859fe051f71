package libm

import (
	"math"
	"math/big"
	"sync"
)

// halfPi is π/2 as the sum of three floats.
var halfPi = [...]float64{math.Pi / 2, 6.123233995736766e-17, -1.4973849048591698e-33}

// reduce returns x as quarters * π/2 + rest. Only the last two bits of quarters count.
func reduce(x float64) (quarters int64, rest wide) {
	if math.Abs(x) > 1<<30 {
		return reduceHuge(x)
	}
	n := math.RoundToEven(x * (2 / math.Pi))
	rest = wide{high: x}
	for _, part := range halfPi {
		rest = rest.minus(product(n, part))
	}
	return int64(n), rest
}

// fractionBits of π leave 200 bits after the largest float has been reduced.
const fractionBits = 1250

// fixedHalfPi uses Machin's formula: π/2 = 8 atan(1/5) - 2 atan(1/239).
var fixedHalfPi = sync.OnceValue(func() *big.Int {
	total := new(big.Int)
	for _, term := range [][2]int64{{8, 5}, {-2, 239}} {
		power := new(big.Int).Lsh(big.NewInt(term[0]*term[1]), fractionBits)
		for n := int64(1); power.Sign() != 0; n += 2 {
			power.Quo(power, big.NewInt(-term[1]*term[1]))
			total.Sub(total, new(big.Int).Quo(power, big.NewInt(n)))
		}
	}
	return total
})

func reduceHuge(x float64) (quarters int64, rest wide) {
	fixed, _ := new(big.Float).SetMantExp(big.NewFloat(x), fractionBits).Int(nil)
	half := new(big.Int).Rsh(fixedHalfPi(), 1)
	n, remainder := new(big.Int).DivMod(fixed.Add(fixed, half), fixedHalfPi(), new(big.Int))
	exact := new(big.Float).SetInt(remainder.Sub(remainder, half))
	exact.SetMantExp(exact, -fractionBits)
	rest.high, _ = exact.Float64()
	rest.low, _ = exact.Sub(exact, big.NewFloat(rest.high)).Float64()
	return n.And(n, big.NewInt(3)).Int64(), rest
}

// sine returns the sine of quarters * π/2 + rest.
func sine(quarters int64, rest wide) wide {
	const terms = 12
	value := series(rest.times(rest).negated(), int(^quarters&1), 2, terms)
	if quarters&1 == 0 {
		value = value.times(rest)
	}
	if quarters&2 != 0 {
		return value.negated()
	}
	return value
}

// periodic applies f to the reduced x, if that is finite.
func periodic(x float64, f func(quarters int64, rest wide) wide) float64 {
	switch {
	case math.IsNaN(x):
		return x
	case math.IsInf(x, 0):
		return negativeNaN
	}
	return f(reduce(x)).high
}

func cosine(quarters int64, rest wide) wide { return sine(quarters+1, rest) }

// Sin returns the sine.
func Sin(x float64) float64 {
	if math.Abs(x) < negligible {
		return x
	}
	return periodic(x, sine)
}

// Cos returns the cosine.
func Cos(x float64) float64 { return periodic(x, cosine) }

// Tan returns the tangent.
func Tan(x float64) float64 {
	if math.Abs(x) < negligible {
		return x
	}
	return periodic(x, func(quarters int64, rest wide) wide { return sine(quarters, rest).over(cosine(quarters, rest)) })
}

// angle corrects an estimate of the direction of (x, y) by what is left after
// turning the point back by that estimate.
func angle(y, x wide) float64 {
	estimate := math.Copysign(math.Atan2(y.high, x.high), y.high)
	if math.Abs(estimate) < negligible*negligible || math.IsInf(x.high, 0) || math.IsInf(y.high, 0) || y.high == 0 {
		return estimate
	}
	_, exponent := math.Frexp(max(math.Abs(x.high), math.Abs(y.high)))
	x, y = x.scaled(-exponent), y.scaled(-exponent)
	quarters, rest := reduce(estimate)
	sin, cos := sine(quarters, rest), cosine(quarters, rest)
	return estimate + y.times(cos).minus(x.times(sin)).high/(x.high*cos.high+y.high*sin.high)
}

// Atan2 returns the direction of the point (x, y).
func Atan2(y, x float64) float64 {
	switch {
	case math.IsNaN(x):
		return x
	case math.IsNaN(y):
		return y
	}
	return angle(wide{high: y}, wide{high: x})
}

// Atan returns the inverse tangent.
func Atan(x float64) float64 { return Atan2(x, 1) }

// Asin returns the inverse sine.
func Asin(x float64) float64 { return onUnitCircle(x, angle) }

// Acos returns the inverse cosine.
func Acos(x float64) float64 {
	return onUnitCircle(x, func(given, other wide) float64 { return angle(other, given) })
}

// onUnitCircle gives f one coordinate of a point on the circle, and the other.
func onUnitCircle(x float64, f func(given, other wide) float64) float64 {
	switch {
	case math.IsNaN(x):
		return x
	case math.Abs(x) > 1:
		return nan
	}
	return f(wide{high: x}, sum(1, -x).times(sum(1, x)).sqrt())
}
