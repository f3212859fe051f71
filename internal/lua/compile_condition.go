package lua

import "redoubt/internal/lua/syntax"

// jumpIf emits code that jumps if the truth of e is as given, and otherwise goes
// on. It adds the jumps to a list, for land.
func (g *generator) jumpIf(e syntax.Expr, truth bool, jumps []int) []int {
	defer func(free int) { g.free = free }(g.free)
	switch e := e.(type) {
	case *syntax.Paren:
		return g.jumpIf(e.Inner, truth, jumps)
	case *syntax.Constant:
		g.position = e.Position
		if e.Truthy() == truth {
			jumps = append(jumps, g.emit(instruction{op: opJump}))
		}
		return jumps
	case *syntax.Unary:
		if e.Operator == syntax.Not {
			return g.jumpIf(e.Operand, !truth, jumps)
		}
	case *syntax.Series:
		if e.Operator != syntax.Concat {
			return g.jumpIfSeries(e, truth, jumps)
		}
	case *syntax.Chain:
		if last := len(e.Steps) - 1; e.Steps[last].Operator.IsComparison() {
			return append(jumps, g.compare(g.chain(e.First, e.Steps[:last]), e.Steps[last], truth))
		}
	}
	return append(jumps, g.emit(instruction{op: opTest, a: g.evaluate(e).register, c: flag(truth)}))
}

func (g *generator) jumpIfSeries(e *syntax.Series, truth bool, jumps []int) []int {
	decisive := e.Operator == syntax.Or // the truth of an operand that ends the series
	last := len(e.Operands) - 1
	var onwards []int
	for _, part := range e.Operands[:last] {
		if decisive == truth {
			jumps = g.jumpIf(part, decisive, jumps)
		} else {
			onwards = g.jumpIf(part, decisive, onwards)
		}
	}
	jumps = g.jumpIf(e.Operands[last], truth, jumps)
	g.land(onwards...)
	return jumps
}

var comparisons = map[syntax.Token]struct {
	withRegister, withConstant opcode
	swapped, negated           bool
}{
	syntax.Equal:          {opEqual, opEqualK, false, false},
	syntax.NotEqual:       {opEqual, opEqualK, false, true},
	syntax.Less:           {opLess, opLessK, false, false},
	syntax.LessOrEqual:    {opLessEqual, opLessEqualK, false, false},
	syntax.Greater:        {opLess, opGreaterK, true, false},
	syntax.GreaterOrEqual: {opLessEqual, opGreaterEqualK, true, false},
}

// compare emits one jump, taken if the truth of the comparison is as given.
func (g *generator) compare(left operand, step syntax.Step, truth bool) int {
	how := comparisons[step.Operator]
	in := instruction{op: how.withRegister, a: left.register, c: flag(truth != how.negated)}
	_, isNumber := syntax.NumberIn(step.Operand)
	if constant, ok := step.Operand.(*syntax.Constant); isNumber || ok && in.op == opEqual {
		in.op, in.k = how.withConstant, g.constant(constant.Value)
	} else if in.b = g.evaluate(step.Operand).register; how.swapped {
		in.a, in.b = in.b, in.a
	}
	return g.emitOn(step.Line, in)
}

func (g *generator) comparisonValue(left operand, step syntax.Step, target int) {
	holds := g.compare(left, step, true)
	result := g.reuse(target)
	g.emit(instruction{op: opConstant, a: result, k: Bool(false)})
	done := g.emit(instruction{op: opJump})
	g.land(holds)
	g.emit(instruction{op: opConstant, a: result, k: Bool(true)})
	g.land(done)
}
