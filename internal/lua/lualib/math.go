package lualib

import (
	"math"
	"time"

	"redoubt/internal/lua"
	"redoubt/internal/lua/libm"
)

const (
	radiansPerDegree = math.Pi / 180
	// approximationWork is what a function of libm takes, in the usual case.
	approximationWork = 40
)

func newMathLibrary(l *lua.State, r *randomNumbers) *lua.Table {
	library := newLibrary(l, []function{
		{"abs", mathAbs}, {"acos", unary(libm.Acos)}, {"asin", unary(libm.Asin)}, {"atan2", binaryMath(libm.Atan2)},
		{"atan", unary(libm.Atan)}, {"ceil", mathCeil}, {"cosh", unary(libm.Cosh)}, {"cos", unary(libm.Cos)},
		{"deg", unary(func(x float64) float64 { return x / radiansPerDegree })},
		{"exp", unary(libm.Exp)}, {"floor", mathFloor}, {"fmod", binaryMath(libm.Mod)}, {"frexp", mathFrexp},
		{"ldexp", mathLdexp}, {"log10", unary(libm.Log10)}, {"log", unary(libm.Log)}, {"max", mathMax}, {"min", mathMin},
		{"modf", mathModf}, {"pow", binaryMath(libm.Pow)},
		{"rad", unary(func(x float64) float64 { return x * radiansPerDegree })},
		{"random", r.random}, {"randomseed", r.randomseed}, {"sinh", unary(libm.Sinh)}, {"sin", unary(libm.Sin)},
		{"sqrt", unary(libm.Sqrt)}, {"tanh", unary(libm.Tanh)}, {"tan", unary(libm.Tan)},
	})
	library.SetString("pi", lua.Number(math.Pi))
	library.SetString("huge", lua.Number(math.Inf(1)))
	library.SetString("mod", library.GetString("fmod"))
	return library
}

func unary(f func(float64) float64) lua.Native {
	return func(l *lua.State) int {
		l.Work(approximationWork)
		return l.Return(lua.Number(f(l.CheckNumber(1))))
	}
}

// binaryMath checks the second argument first, as Redis does when built by GCC.
func binaryMath(f func(x, y float64) float64) lua.Native {
	return func(l *lua.State) int {
		l.Work(approximationWork)
		y := l.CheckNumber(2)
		return l.Return(lua.Number(f(l.CheckNumber(1), y)))
	}
}

func mathAbs(l *lua.State) int { return l.Return(lua.Number(math.Abs(l.CheckNumber(1)))) }

func mathCeil(l *lua.State) int { return l.Return(lua.Number(math.Ceil(l.CheckNumber(1)))) }

func mathFloor(l *lua.State) int { return l.Return(lua.Number(math.Floor(l.CheckNumber(1)))) }

func mathMax(l *lua.State) int { return extreme(l, 1) }

func mathMin(l *lua.State) int { return extreme(l, -1) }

// extreme keeps the earlier of two numbers unless the later is further in the
// given direction, which a NaN never is.
func extreme(l *lua.State, direction float64) int {
	l.Work(l.Top())
	best := l.CheckNumber(1)
	for n := 2; n <= l.Top(); n++ {
		if x := l.CheckNumber(n); x*direction > best*direction {
			best = x
		}
	}
	return l.Return(lua.Number(best))
}

func mathModf(l *lua.State) int {
	x := l.CheckNumber(1)
	whole, fraction := math.Trunc(x), 0.0
	if whole != x {
		fraction = x - whole
	}
	l.Push(lua.Number(whole))
	l.Push(lua.Number(math.Copysign(fraction, x)))
	return 2
}

func mathFrexp(l *lua.State) int {
	fraction, exponent := math.Frexp(l.CheckNumber(1))
	l.Push(lua.Number(fraction))
	l.Push(lua.Int(exponent))
	return 2
}

func mathLdexp(l *lua.State) int {
	exponent := l.CheckInt(2)
	return l.Return(lua.Number(math.Ldexp(l.CheckNumber(1), exponent)))
}

var processStart = time.Now()

// osClock counts seconds that have passed. C's processor time would include
// other threads, and scripts use it only to time themselves.
func osClock(l *lua.State) int {
	return l.Return(lua.Number(float64(time.Since(processStart).Microseconds()) / 1e6))
}
