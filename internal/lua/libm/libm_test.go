package libm

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

// The comparison with Redis in test/ tries random arguments against glibc itself.
func TestValuesThatGlibcGives(t *testing.T) {
	for i, c := range [][2]float64{
		{Log10(1000), 3}, {Log10(1e-15), -15}, {Log(10), math.Ln10}, {Log(1 + 0x1p-52), 2.2204460492503128e-16}, {Log(5e-324), -744.4400719213812},
		{Exp(1), math.E}, {Exp(709.7), 1.6549840276802644e308}, {Exp(-745), 5e-324}, {Exp(710), math.Inf(1)},
		{Pow(2, 0.5), math.Sqrt2}, {Pow(10, -5), 1e-5}, {Pow(10, 308), 1e308}, {Pow(-2, -3), -0.125}, {Pow(0.5, 1e300), 0},
		{Sin(math.Pi), 1.2246467991473532e-16}, {Cos(math.Pi / 2), 6.123233995736766e-17}, {Tan(math.Pi / 4), 0.9999999999999999},
		{Sin(1e22), -0.8522008497671888}, {Cos(-1e300), -0.5753861119575491},
		{Acos(0.9999999999), 1.4142136208911564e-05}, {Acos(-1), math.Pi}, {Asin(1), math.Pi / 2}, {Atan2(-1e-300, -1e300), -math.Pi},
		{Sinh(1), 1.1752011936438014}, {Cosh(1), 1.5430806348152437}, {Tanh(-800), -1},
		{Mod(-6, 3), math.Copysign(0, -1)}, {Mod(5.5, -2), 1.5},
		{Sqrt(-1), negativeNaN}, {Log(-1), nan}, {Pow(-1, 0.5), negativeNaN}, {Mod(1, 0), negativeNaN}, {Asin(2), nan},
	} {
		if math.Float64bits(c[0]) != math.Float64bits(c[1]) {
			t.Errorf("case %d gives %v, not %v", i, c[0], c[1])
		}
	}
}

func TestWholePowersAreRoundedOnce(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		x, n := rng.Float64()*20-10, rng.IntN(200)-100
		exact := new(big.Float).SetPrec(500).SetInt64(1)
		for range max(n, -n) {
			exact.Mul(exact, big.NewFloat(x))
		}
		if n < 0 {
			exact.Quo(big.NewFloat(1), exact)
		}
		if want, _ := exact.Float64(); Pow(x, float64(n)) != want {
			t.Errorf("%v^%d is %v, not %v", x, n, Pow(x, float64(n)), want)
		}
	}
}
