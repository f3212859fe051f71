package libm

import "math"

const (
	// steps is how many powers of two are tabulated between 1 and 2.
	steps = 64
	// Beyond maxExponent, e^x is infinite or zero.
	maxExponent = 750
	// Below negligible, x² is lost beside 1.
	negligible = 0x1p-28
)

var (
	ln2  = wide{math.Ln2, 2.3190468138462996e-17}
	ln10 = wide{math.Ln10, -2.1707562233822494e-16}

	powersOfTwo = func() (powers [steps]wide) {
		for i := range powers {
			powers[i] = series(ln2.times(wide{high: float64(i) / steps}), 0, 1, len(inverseFactorials))
		}
		return powers
	}()
)

// splitExp returns e^x as base * (1 + excess) * 2^exponent.
func splitExp(x wide) (base, excess wide, exponent int) {
	n := math.RoundToEven(x.high * (steps / math.Ln2))
	rest := x.minus(ln2.times(wide{high: n / steps}))
	r, square := rest.high, rest.times(rest)
	tail := r * square.high * (1.0/6 + r*(1.0/24+r*(1.0/120+r*(1.0/720+r*(1.0/5040+r/40320)))))
	excess = rest.plus(wide{square.high / 2, square.low / 2}).plus(wide{high: tail})
	step := int(n) & (steps - 1)
	return powersOfTwo[step], excess, (int(n) - step) / steps
}

// wideExp returns e^x as mantissa * 2^exponent.
func wideExp(x wide) (mantissa wide, exponent int) {
	base, excess, exponent := splitExp(x)
	return base.plus(base.times(excess)), exponent
}

func roundedExp(x wide) float64 {
	if !(math.Abs(x.high) < maxExponent) {
		return math.Exp(x.high)
	}
	mantissa, exponent := wideExp(x)
	return math.Ldexp(mantissa.high, exponent)
}

// wideLog corrects an estimate by one of Newton's steps. x is positive and finite.
func wideLog(x float64) wide {
	fraction, power := math.Frexp(x)
	if fraction < math.Sqrt2/2 {
		fraction, power = 2*fraction, power-1
	}
	estimate := math.Log(fraction)
	base, excess, exponent := splitExp(wide{high: -estimate})
	nearOne := base.times(wide{high: math.Ldexp(fraction, exponent)})
	correction := nearOne.minus(one).plus(nearOne.times(excess))
	return ln2.times(wide{high: float64(power)}).plus(sum(estimate, correction.high))
}

func isPositiveAndFinite(x float64) bool { return x > 0 && x <= math.MaxFloat64 }

// Exp returns e^x.
func Exp(x float64) float64 { return roundedExp(wide{high: x}) }

// Log returns the natural logarithm.
func Log(x float64) float64 {
	if !isPositiveAndFinite(x) {
		return specialLog(x)
	}
	return wideLog(x).high
}

// Log10 returns the decimal logarithm.
func Log10(x float64) float64 {
	if !isPositiveAndFinite(x) {
		return specialLog(x)
	}
	return wideLog(x).over(ln10).high
}

func specialLog(x float64) float64 {
	switch {
	case x < 0:
		return nan
	case x == 0:
		return math.Inf(-1)
	}
	return x
}

// Pow returns x^y.
func Pow(x, y float64) float64 {
	size, whole := math.Abs(x), y == math.Trunc(y)
	odd := whole && math.Abs(y) < 1<<53 && int64(y)&1 == 1
	switch {
	case whole && 0 <= y && y <= 64 && 0x1p-14 < size && size < 0x1p14:
		return smallPower(x, int(y))
	case x == 1 || y == 0:
		return 1
	case math.IsNaN(x) && odd:
		return size
	case math.IsNaN(x):
		return x
	case math.IsNaN(y):
		return y
	case !isPositiveAndFinite(size) || math.IsInf(y, 0):
		return math.Pow(x, y)
	case x < 0 && !whole:
		return negativeNaN
	}
	// Any greater y gives infinity or zero too, and could overflow on the way.
	power := roundedExp(wideLog(size).times(wide{high: max(-0x1p70, min(y, 0x1p70))}))
	if odd {
		return math.Copysign(power, x)
	}
	return power
}

func smallPower(x float64, n int) float64 {
	power := one
	for square := (wide{high: x}); n > 0; n /= 2 {
		if n%2 == 1 {
			power = power.times(square)
		}
		square = square.times(square)
	}
	return power.high
}

// hyperbolic returns sinh and cosh of |x|, both divided by 2^exponent.
func hyperbolic(x float64) (sinh, cosh wide, exponent int) {
	rising, exponent := wideExp(wide{high: min(math.Abs(x), maxExponent)})
	falling := one.over(rising).scaled(-2 * exponent)
	return rising.minus(falling), rising.plus(falling), exponent - 1
}

// Sinh returns the hyperbolic sine.
func Sinh(x float64) float64 {
	if !(math.Abs(x) > negligible) {
		return x
	}
	sinh, _, exponent := hyperbolic(x)
	return math.Copysign(math.Ldexp(sinh.high, exponent), x)
}

// Cosh returns the hyperbolic cosine.
func Cosh(x float64) float64 {
	if math.IsNaN(x) {
		return x
	}
	_, cosh, exponent := hyperbolic(x)
	return math.Ldexp(cosh.high, exponent)
}

// Tanh returns the hyperbolic tangent.
func Tanh(x float64) float64 {
	if !(math.Abs(x) > negligible) {
		return x
	}
	sinh, cosh, _ := hyperbolic(x)
	return math.Copysign(sinh.over(cosh).high, x)
}

// Mod returns the remainder of x/y, with the sign of x.
func Mod(x, y float64) float64 {
	a, b := int64(x), int64(y)
	switch {
	case math.Abs(x) < 1<<62 && math.Abs(y) < 1<<62 && float64(a) == x && float64(b) == y && b != 0:
		return math.Copysign(float64(a%b), x)
	case math.IsNaN(x):
		return x
	case math.IsNaN(y):
		return y
	case y == 0 || math.IsInf(x, 0):
		return negativeNaN
	}
	return math.Mod(x, y)
}

// Sqrt returns the square root.
func Sqrt(x float64) float64 {
	if x < 0 {
		return negativeNaN
	}
	return math.Sqrt(x)
}
