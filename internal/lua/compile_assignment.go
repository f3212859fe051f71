package lua

import (
	"slices"

	"redoubt/internal/lua/syntax"
)

// destination is an instruction that stores a value, lacking only its register.
type destination struct {
	instruction
	table operand
}

// destinationOf evaluates the table and the key of an assignment's target.
func (g *generator) destinationOf(target syntax.Expr) destination {
	var d destination
	switch target := target.(type) {
	case *syntax.Local:
		d.op, d.a = opMove, uint8(target.Variable.Register)
	case *syntax.Upvalue:
		d.op, d.b = opSetUpvalue, uint8(target.Index)
	case *syntax.Global:
		d.op, d.k = opSetGlobal, g.intern(target.Name)
	case *syntax.Path:
		d = g.element(g.path(target.First, target.Suffixes[:len(target.Suffixes)-1]), target.Last().Key)
	}
	return d
}

func (g *generator) element(table operand, key syntax.Expr) destination {
	if name, ok := textIn(key); ok {
		return destination{instruction{op: opSetField, a: table.register, k: g.intern(name)}, table}
	}
	return destination{instruction{op: opSetIndex, a: table.register, b: g.evaluate(key).register}, table}
}

func (g *generator) store(d destination, value operand, line int32) {
	switch d.op {
	case opMove:
		d.b = value.register
	case opSetUpvalue, opSetGlobal:
		d.a = value.register
	default:
		d.c = value.register
	}
	g.emitOn(line, d.instruction, d.table)
}

func (g *generator) assignment(s *syntax.Assign) {
	defer func(free int) { g.free = free }(g.free)
	destinations := make([]destination, 0, len(s.Targets))
	for _, target := range s.Targets {
		d := g.destinationOf(target)
		if d.op == opMove {
			g.preserve(d.a, destinations)
		}
		destinations = append(destinations, d)
	}
	// The stores go from right to left, which shows in the order of a table's keys.
	last := len(destinations) - 1
	first := g.free
	if len(s.Values) == len(destinations) {
		g.pushExactly(s.Values[:last], last)
		g.assign(destinations[last], s.Values[last], s.Line)
		destinations = destinations[:last]
	} else {
		g.pushExactly(s.Values, len(destinations))
	}
	for i, d := range slices.Backward(destinations) {
		g.store(d, operand{register: uint8(first + i)}, s.Line)
	}
}

// assign stores the value of e, computing it straight into a local if it can.
func (g *generator) assign(d destination, e syntax.Expr, line int32) {
	first := g.free
	value := g.evaluate(e)
	if d.op == opMove && int(value.register) == first && g.landing != g.here() {
		if last := &g.proto.code[g.here()-1]; last.op.onlyWritesA() && last.a == value.register {
			last.a = d.a
			return
		}
	}
	g.store(d, value, line)
}

// preserve gives the earlier targets of an assignment a copy of a local that
// will have changed before their turn: in t[i], i = 1, 2 the key is the old i.
func (g *generator) preserve(local uint8, earlier []destination) {
	spare, needed := uint8(g.free), false
	for i := range earlier {
		d := &earlier[i]
		if (d.op == opSetIndex || d.op == opSetField) && d.a == local {
			d.a, d.table.register, needed = spare, spare, true
		}
		if d.op == opSetIndex && d.b == local {
			d.b, needed = spare, true
		}
	}
	if needed {
		g.emit(instruction{op: opMove, a: g.take(1), b: local})
	}
}
