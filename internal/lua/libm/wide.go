// Package libm has the functions of C's math library that are approximations.
//
// Each works with about 70 bits and rounds once, so it nearly always gives the
// float nearest to the true value, as glibc does. Package math was rejected
// because scripts would see its errors: its Log10(1000) is below 3, and its
// Pow and Acos can be wrong in the 14 digits that Lua prints.
//
// A NaN has the sign that it has in glibc on x86-64, since Lua prints that too.
package libm

import "math"

var (
	nan         = math.Float64frombits(0x7ff8 << 48)
	negativeNaN = math.Float64frombits(0xfff8 << 48)
)

// wide is the sum of two floats, of which high is the nearest to that sum.
type wide struct{ high, low float64 }

var one = wide{high: 1}

func sum(a, b float64) wide {
	high := a + b
	fromB := high - a
	return wide{high, (a - (high - fromB)) + (b - fromB)}
}

func product(a, b float64) wide {
	high := float64(a * b) // the conversion keeps the compiler from fusing
	return wide{high, math.FMA(a, b, -high)}
}

func (a wide) plus(b wide) wide {
	s := sum(a.high, b.high)
	return sum(s.high, s.low+(a.low+b.low))
}

func (a wide) minus(b wide) wide { return a.plus(b.negated()) }

func (a wide) negated() wide { return wide{-a.high, -a.low} }

func (a wide) times(b wide) wide {
	p := product(a.high, b.high)
	return sum(p.high, p.low+(a.high*b.low+a.low*b.high))
}

func (a wide) over(b wide) wide {
	quotient := a.high / b.high
	return sum(quotient, a.minus(b.times(wide{high: quotient})).high/b.high)
}

func (a wide) sqrt() wide {
	root := math.Sqrt(a.high)
	if root == 0 {
		return a
	}
	return sum(root, a.minus(product(root, root)).high/(2*root))
}

func (a wide) scaled(exponent int) wide {
	return wide{math.Ldexp(a.high, exponent), math.Ldexp(a.low, exponent)}
}

var inverseFactorials = func() (inverses [28]wide) {
	inverses[0] = one
	for n := 1; n < len(inverses); n++ {
		inverses[n] = inverses[n-1].over(wide{high: float64(n)})
	}
	return inverses
}()

// series adds up x^i / (first + i*stride)! for every i below terms.
func series(x wide, first, stride, terms int) (total wide) {
	for i := terms - 1; i >= 0; i-- {
		total = total.times(x).plus(inverseFactorials[first+i*stride])
	}
	return total
}
