package geo

import (
	"math"
	"math/big"
	"sync"
)

// STOREDIST shows every bit of a distance. Package math is often wrong in the
// last one, and differently on each processor, while the C library under Redis
// nearly always rounds correctly. So do these functions, for angles within ±π:
// they start from a table of twice the precision, and round once.

const knotsPerRadian = 64

// wide is the sum of a number and its rounding error.
type wide struct{ high, low float64 }

type knot struct{ sin, cos wide }

var knots = sync.OnceValue(func() (table []knot) {
	const precision, terms = 160, 48
	for k := 0.0; k <= math.Pi*knotsPerRadian+1; k++ {
		var sums [4]big.Float // of the terms xⁿ/n!, by n modulo 4
		term := big.NewFloat(1).SetPrec(precision)
		for n := range terms {
			sums[n%4].Add(&sums[n%4], term)
			term.Mul(term, big.NewFloat(k/knotsPerRadian)).Quo(term, big.NewFloat(float64(n+1)))
		}
		table = append(table, knot{sin: difference(&sums[1], &sums[3]), cos: difference(&sums[0], &sums[2])})
	}
	return table
})

func difference(a, b *big.Float) (w wide) {
	w.high, _ = a.Sub(a, b).Float64()
	w.low, _ = a.Sub(a, big.NewFloat(w.high)).Float64()
	return w
}

// nearestKnot splits an angle that is not negative, exactly.
func nearestKnot(x float64) (k *knot, rest float64) {
	index := int(x*knotsPerRadian + 0.5)
	return &knots()[index], x - float64(index)/knotsPerRadian
}

// rotate returns a·cos r + b·sin r, for a small r.
func rotate(a, b wide, r float64) wide {
	square := r * r
	cosLessOne := square * (-1.0/2 + square*(1.0/24-square/720))
	sinLessR := r * square * (-1.0/6 + square*(1.0/120-square/5040))

	product := float64(b.high * r)
	sum := a.high + product
	absorbed := sum - a.high
	roundings := (a.high - (sum - absorbed)) + (product - absorbed) + math.FMA(b.high, r, -product)
	return wide{sum, roundings + a.low + b.low*r + b.high*sinLessR + a.high*cosLessOne}
}

func wideSin(x float64) wide {
	k, rest := nearestKnot(x)
	return rotate(k.sin, k.cos, rest)
}

func sin(x float64) float64 {
	w := wideSin(math.Abs(x))
	return math.Copysign(1, x) * (w.high + w.low)
}

func cos(x float64) float64 {
	k, rest := nearestKnot(math.Abs(x))
	w := rotate(k.cos, k.sin, -rest)
	return w.high + w.low
}

// asin refines a guess by a step of Newton's method. x is not negative.
func asin(x float64) float64 {
	if x >= 1 {
		return math.Pi / 2
	}
	guess := math.Asin(x)
	w := wideSin(guess)
	return guess - (w.high-x+w.low)/math.Sqrt((1-x)*(1+x))
}
