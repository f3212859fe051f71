package lua

import (
	"math"

	"redoubt/internal/lua/syntax"
)

// operand is a register with a value in it, and the variable that it came from.
type operand struct {
	register uint8
	kind     nameKind
	name     string
}

// evaluate returns the register of a local. It computes anything else into the
// first free register, which it takes.
func (g *generator) evaluate(e syntax.Expr) operand {
	g.position = *e.At()
	first := g.free
	switch e := e.(type) {
	case *syntax.Local:
		return operand{uint8(e.Variable.Register), localName, e.Variable.Name}
	case *syntax.Upvalue:
		g.emit(instruction{op: opGetUpvalue, a: g.take(1), b: uint8(e.Index)})
		return operand{uint8(first), upvalueName, g.tree.Upvalues[e.Index].Name}
	case *syntax.Global:
		g.emit(instruction{op: opGetGlobal, a: g.take(1), k: g.intern(e.Name)})
		return operand{uint8(first), globalName, e.Name}
	case *syntax.Paren:
		return g.evaluate(e.Inner)
	case *syntax.Path:
		return g.path(e.First, e.Suffixes)
	case *syntax.Chain:
		return g.chain(e.First, e.Steps)
	case *syntax.Constant:
		g.emit(instruction{op: opConstant, a: g.take(1), k: g.constant(e.Value)})
	case *syntax.Vararg:
		g.emit(instruction{op: opVararg, a: g.take(1), b: 1})
	case *syntax.Unary:
		o := g.evaluate(e.Operand)
		g.emitOn(e.Line, instruction{op: unaryOpcodes[e.Operator], a: g.reuse(first), b: o.register}, o)
	case *syntax.Series:
		if e.Operator != syntax.Concat {
			return g.shortCircuit(e)
		}
		g.concatenation(e)
	case *syntax.Constructor:
		g.constructor(e)
	case *syntax.Function:
		g.emit(instruction{op: opClosure, a: g.take(1), n: int32(len(g.proto.children))})
		g.proto.children = append(g.proto.children, g.compileFunction(e, g.tree))
	}
	return operand{register: uint8(first)}
}

var unaryOpcodes = map[syntax.Token]opcode{syntax.Minus: opNegate, syntax.Not: opNot, syntax.Hash: opLength}

var arithmeticOpcodes = map[syntax.Token]opcode{
	syntax.Plus: opAdd, syntax.Minus: opSubtract, syntax.Times: opMultiply,
	syntax.Divide: opDivide, syntax.Modulo: opModulo, syntax.Power: opPower,
}

// push is evaluate, but copies a local too.
func (g *generator) push(e syntax.Expr) operand {
	first := g.free
	return g.place(g.evaluate(e), first)
}

// place leaves o in a given register, the last one taken.
func (g *generator) place(o operand, register int) operand {
	if target := g.reuse(register); target != o.register {
		g.emit(instruction{op: opMove, a: target, b: o.register})
		o.register = target
	}
	return o
}

// pushList pushes values and returns how many, or toTop if the last may be several.
func (g *generator) pushList(list []syntax.Expr) uint8 {
	for _, e := range list {
		g.push(e)
	}
	if g.spreadLast(list, toTop) {
		return toTop
	}
	return uint8(len(list))
}

// pushExactly pushes values, and drops some or adds nils to leave n.
func (g *generator) pushExactly(list []syntax.Expr, n int) uint8 {
	first := g.free
	for _, e := range list {
		g.push(e)
	}
	if missing := n - len(list); missing > 0 {
		next := g.take(missing)
		if !g.spreadLast(list, uint8(missing+1)) {
			g.emit(instruction{op: opNil, a: next, b: uint8(missing)})
		}
	}
	g.free = first + n
	return uint8(first)
}

// spreadLast has a call or "..." that ends a list just pushed give count values.
func (g *generator) spreadLast(list []syntax.Expr, count uint8) bool {
	if len(list) == 0 || !isMultiple(list[len(list)-1]) {
		return false
	}
	if last := &g.proto.code[g.here()-1]; last.op == opCall {
		last.c = count
	} else {
		last.b = count
	}
	return true
}

func isMultiple(e syntax.Expr) bool {
	_, isVararg := e.(*syntax.Vararg)
	return isVararg || isCall(e)
}

func isCall(e syntax.Expr) bool {
	path, ok := e.(*syntax.Path)
	return ok && path.Last().IsCall
}

func textIn(e syntax.Expr) (string, bool) {
	constant, ok := e.(*syntax.Constant)
	if !ok {
		return "", false
	}
	s, ok := constant.Value.(string)
	return s, ok
}

func (g *generator) path(start syntax.Expr, suffixes []syntax.Suffix) operand {
	first := g.free
	o := g.evaluate(start)
	for _, suffix := range suffixes {
		if suffix.IsCall {
			o = g.call(o, suffix, first)
		} else {
			o = g.index(o, suffix, first)
		}
	}
	return o
}

func (g *generator) index(table operand, suffix syntax.Suffix, target int) operand {
	in, name := instruction{b: table.register}, "?"
	if text, ok := textIn(suffix.Key); ok {
		in.op, in.k, name = opGetField, g.intern(text), text
	} else if f, ok := syntax.NumberIn(suffix.Key); ok && f >= 1 && f <= math.MaxInt32 && f == math.Trunc(f) {
		in.op, in.k, in.n = opGetItem, Number(f), int32(f)-1
	} else {
		in.op, in.c = opGetIndex, g.evaluate(suffix.Key).register
	}
	in.a = g.reuse(target)
	g.emitOn(suffix.KeyLine, in, table)
	return operand{in.a, fieldName, name}
}

func (g *generator) call(callee operand, suffix syntax.Suffix, target int) operand {
	if name, isMethod := textIn(suffix.Key); isMethod {
		g.free = target
		g.emitOn(suffix.KeyLine, instruction{op: opMethod, a: g.take(2), b: callee.register, k: g.intern(name)}, callee)
		callee = operand{uint8(target), methodName, name}
	} else {
		callee = g.place(callee, target)
	}
	args := g.pushList(suffix.Args)
	if args != toTop {
		args = uint8(g.free - target - 1)
	}
	g.emitOn(suffix.CallLine, instruction{op: opCall, a: g.reuse(target), b: args, c: 1}, callee)
	return operand{register: callee.register}
}

func (g *generator) chain(start syntax.Expr, steps []syntax.Step) operand {
	first := g.free
	left := g.evaluate(start)
	for _, step := range steps {
		if step.Operator.IsComparison() {
			g.comparisonValue(left, step, first)
		} else {
			g.arithmetic(left, step, first)
		}
		left = operand{register: uint8(first)}
	}
	return left
}

func (g *generator) arithmetic(left operand, step syntax.Step, target int) {
	in := instruction{op: arithmeticOpcodes[step.Operator], b: left.register, n: int32(step.Operator)}
	var right operand
	if f, ok := syntax.NumberIn(step.Operand); ok {
		in.op, in.k = in.op+opAddK-opAdd, g.constant(f)
	} else {
		right = g.evaluate(step.Operand)
		in.c = right.register
	}
	in.a = g.reuse(target)
	g.emitOn(step.Line, in, left, right)
}

func (g *generator) concatenation(e *syntax.Series) {
	first := g.free
	operands := make([]operand, len(e.Operands))
	for i, part := range e.Operands {
		operands[i] = g.push(part)
	}
	last := uint8(g.free - 1)
	g.emitOn(e.Line, instruction{op: opConcat, a: g.reuse(first), b: uint8(first), c: last}, operands...)
}

// itemsPerBatch is how many items of a constructor wait in registers. It shows
// in which of {[1]=a, b} wins, so it is Lua's number.
const itemsPerBatch = 50

func (g *generator) constructor(e *syntax.Constructor) {
	table := g.take(1)
	creation := g.emit(instruction{op: opNewTable, a: table})
	items, stored, keys := 0, 0, 0
	storeBatch := func(count uint8) {
		g.emit(instruction{op: opSetList, a: table, b: count, n: int32(stored)})
		stored, g.free = items, int(table)+1
	}
	for i, field := range e.Fields {
		switch {
		case field.Key != nil:
			free := g.free
			g.store(g.element(operand{register: table}, field.Key), g.evaluate(field.Value), field.Line)
			keys, g.free = keys+1, free
		case i == len(e.Fields)-1 && isMultiple(field.Value):
			storeBatch(g.pushList([]syntax.Expr{field.Value}))
		default:
			g.push(field.Value)
			if items++; items-stored == itemsPerBatch {
				storeBatch(itemsPerBatch)
			}
		}
	}
	if items > stored {
		storeBatch(uint8(items - stored))
	}
	g.proto.code[creation].n, g.proto.code[creation].k = int32(roundSize(items)), Int(roundSize(keys))
}

// roundSize rounds up to four significant bits, as Lua 5.1 does a constructor's sizes.
func roundSize(n int) int {
	shift := 0
	for ; n >= 16; shift++ {
		n = (n + 1) / 2
	}
	return n << shift
}

// shortCircuit computes the value of an "and" or an "or".
func (g *generator) shortCircuit(e *syntax.Series) operand {
	first := g.free
	var decided []int
	for _, part := range e.Operands[:len(e.Operands)-1] {
		decided = append(decided, g.emit(instruction{op: opTest, a: g.push(part).register, c: flag(e.Operator == syntax.Or)}))
		g.free = first
	}
	last := g.push(e.Operands[len(e.Operands)-1])
	g.land(decided...)
	// Lua 5.1 names a value by what it finds if it takes every jump.
	for _, part := range e.Operands[:len(e.Operands)-1] {
		if jumpTruth(part, e.Operator == syntax.Or) == (e.Operator == syntax.Or) {
			return operand{register: last.register}
		}
	}
	return last
}

// jumpTruth returns the truth that e has if every test in it jumps, when a test
// of e as a whole jumps on the given truth.
func jumpTruth(e syntax.Expr, truth bool) bool {
	switch e := e.(type) {
	case *syntax.Paren:
		return jumpTruth(e.Inner, truth)
	case *syntax.Series:
		if e.Operator == syntax.Concat {
			break
		}
		decisive, last := e.Operator == syntax.Or, len(e.Operands)-1
		for _, part := range e.Operands[:last] {
			if jumpTruth(part, decisive) == decisive {
				return decisive
			}
		}
		return jumpTruth(e.Operands[last], truth)
	}
	return truth
}
