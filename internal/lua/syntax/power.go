package syntax

import "math"

// Pow is a ^ b. Go's math.Pow can be wrong in digits that Lua prints, while
// glibc's is all but correctly rounded, so this works in twice the precision.
func Pow(a, b float64) float64 {
	rough := math.Pow(a, b)
	isWhole := b == math.Trunc(b)
	switch {
	case math.IsNaN(rough) && !math.IsNaN(a+b):
		return math.Copysign(rough, -1) // as x86-64 makes them
	case math.IsNaN(rough):
		return a + b
	case rough == 0, math.IsInf(rough, 0), math.IsInf(a+b, 0), a == 0:
		return rough
	case b == 2, b == 0.5, isWhole && (a == 2 || b >= 0 && a == math.Trunc(a) && math.Abs(rough) < 1<<53):
		return rough // one rounding at most
	}
	power, twos := logarithm(math.Abs(a)).times(wide{b, 0}).exp()
	return math.Copysign(math.Ldexp(power.high, twos), rough)
}

// wide is the sum of two numbers, the second too small to change the first.
type wide struct{ high, low float64 }

var ln2 = wide{math.Ln2, math.Ln2 - 0x1.62e42fefa39efp-1}

func exactSum(a, b float64) wide {
	sum := a + b
	fromB := sum - a
	return wide{sum, (a - (sum - fromB)) + (b - fromB)}
}

func (x wide) plus(y wide) wide {
	sum := exactSum(x.high, y.high)
	return exactSum(sum.high, sum.low+x.low+y.low)
}

func (x wide) times(y wide) wide {
	product := float64(x.high * y.high)
	return exactSum(product, math.FMA(x.high, y.high, -product)+x.high*y.low+x.low*y.high)
}

// exp returns e to the x, as a number near 1 and a power of two.
func (x wide) exp() (wide, int) {
	twos := math.Round(x.high / math.Ln2)
	return x.plus(ln2.times(wide{-twos, 0})).expMinusOne().plus(wide{1, 0}), int(twos)
}

// expMinusOne takes a short series at a small fraction of x, which is below 1,
// and doubles the argument back.
func (x wide) expMinusOne() wide {
	const halvings = 10
	x = wide{x.high / (1 << halvings), x.low / (1 << halvings)}
	h := x.high
	tail := h * (1.0/6 + h*(1.0/24+h*(1.0/120+h/720)))
	y := x.plus(x.times(x).times(exactSum(0.5, tail)))
	for range halvings {
		y = y.times(y.plus(wide{2, 0}))
	}
	return y
}

// logarithm improves math.Log by a step of Newton's method.
func logarithm(a float64) wide {
	fraction, twos := math.Frexp(a)
	if fraction < math.Sqrt2/2 {
		fraction, twos = 2*fraction, twos-1
	}
	guess := math.Log(fraction)
	correction := wide{-guess, 0}.expMinusOne().times(wide{fraction, 0}).plus(wide{fraction - 1, 0})
	return ln2.times(wide{float64(twos), 0}).plus(correction.plus(wide{guess, 0}))
}
