package syntax

import (
	"math"

	"redoubt/internal/lua/libm"
)

// Apply computes one of the six arithmetic operators.
func Apply(a float64, operator Token, b float64) float64 {
	switch operator {
	case Plus:
		return a + b
	case Minus:
		return a - b
	case Times:
		return a * b
	case Divide:
		return a / b
	case Modulo:
		return Mod(a, b)
	default:
		return libm.Pow(a, b)
	}
}

// Mod is Lua's a % b.
func Mod(a, b float64) float64 {
	return a - float64(math.Floor(a/b)*b) // the conversion forbids a fused multiply-add
}

// NumberIn returns the value of e if that is a numeric constant.
func NumberIn(e Expr) (float64, bool) {
	constant, ok := e.(*Constant)
	if !ok {
		return 0, false
	}
	f, ok := constant.Value.(float64)
	return f, ok
}

// fold does arithmetic on constants in the cases where Lua 5.1 does.
func fold(left Expr, operator Token, right Expr) (float64, bool) {
	a, leftIsNumber := NumberIn(left)
	b, rightIsNumber := NumberIn(right)
	if !leftIsNumber || !rightIsNumber || operator.IsComparison() || operator == Divide && b == 0 {
		return 0, false
	}
	f := Apply(a, operator, b)
	return f, !math.IsNaN(f)
}
