package lua

import "redoubt/internal/lua/syntax"

// scope remembers how many registers and locals were in use when a block began.
type scope struct{ free, locals int }

// loop is a loop being compiled.
type loop struct {
	scope
	outer *loop
	start int
	exits []int
}

func (g *generator) openScope() scope { return scope{g.free, len(g.locals)} }

// closeUpvalues detaches from the stack any captured locals declared since s.
func (g *generator) closeUpvalues(s scope) {
	for _, v := range g.locals[s.locals:] {
		if v.Captured {
			g.emit(instruction{op: opClose, a: uint8(v.Register)})
			return
		}
	}
}

func (g *generator) closeScope(s scope) {
	g.closeUpvalues(s)
	g.free, g.locals = s.free, g.locals[:s.locals]
}

func (g *generator) block(body []syntax.Stat, variables ...*syntax.Variable) {
	s := g.openScope()
	g.bind(g.take(len(variables)), variables...)
	g.statements(body)
	g.closeScope(s)
}

func (g *generator) statements(list []syntax.Stat) {
	for _, s := range list {
		g.statement(s)
	}
}

func (g *generator) statement(s syntax.Stat) {
	switch s := s.(type) {
	case *syntax.Path:
		g.free = int(g.evaluate(s).register)
		g.proto.code[g.here()-1].c = 0
	case *syntax.Declare:
		g.bind(g.pushExactly(s.Values, len(s.Variables)), s.Variables...)
	case *syntax.Assign:
		g.assignment(s)
	case *syntax.Do:
		g.block(s.Body)
	case *syntax.If:
		g.ifStatement(s)
	case *syntax.While:
		g.openLoop()
		g.loop.exits = g.jumpIf(s.Condition, false, nil)
		g.block(s.Body)
		g.closeLoop(instruction{op: opLoop})
	case *syntax.Repeat:
		g.repeatStatement(s)
	case *syntax.NumericFor:
		g.numericFor(s)
	case *syntax.GenericFor:
		g.genericFor(s)
	case *syntax.Return:
		g.returnStatement(s.Values)
	case *syntax.Break:
		g.breakLoop()
	}
}

func (g *generator) ifStatement(s *syntax.If) {
	var done []int
	for i, clause := range s.Clauses {
		otherwise := g.jumpIf(clause.Condition, false, nil)
		g.block(clause.Body)
		if i < len(s.Clauses)-1 || len(s.Else) > 0 {
			done = append(done, g.emit(instruction{op: opJump}))
		}
		g.land(otherwise...)
	}
	g.block(s.Else)
	g.land(done...)
}

func (g *generator) openLoop() { g.loop = &loop{scope: g.openScope(), outer: g.loop, start: g.here()} }

// closeLoop ends a loop with the instruction that goes back to its start.
func (g *generator) closeLoop(back instruction, operands ...operand) {
	back.n = int32(g.loop.start)
	g.emit(back, operands...)
	g.land(g.loop.exits...)
	g.loop = g.loop.outer
}

func (g *generator) breakLoop() {
	g.closeUpvalues(g.loop.scope)
	g.loop.exits = append(g.loop.exits, g.emit(instruction{op: opJump}))
}

func (g *generator) repeatStatement(s *syntax.Repeat) {
	g.openLoop()
	g.statements(s.Body)
	again := g.jumpIf(s.Condition, false, nil)
	g.breakLoop()
	g.land(again...)
	g.closeScope(g.loop.scope)
	g.closeLoop(instruction{op: opLoop})
}

func (g *generator) numericFor(s *syntax.NumericFor) {
	first := g.pushExactly(s.Range, len(s.Range))
	prepare := g.emitOn(s.Line, instruction{op: opForPrepare, a: first})
	g.openLoop()
	g.block(s.Body, s.Variable)
	g.land(prepare)
	g.closeLoop(instruction{op: opForLoop, a: first})
	g.free = int(first)
}

func (g *generator) genericFor(s *syntax.GenericFor) {
	first := g.pushExactly(s.Values, iteratorSlots-1)
	g.take(1)
	enter := g.emit(instruction{op: opJump})
	g.openLoop()
	g.block(s.Body, s.Variables...)
	g.land(enter)
	g.position.Line = s.Line
	g.closeLoop(instruction{op: opForIterate, a: first, b: uint8(len(s.Variables))},
		operand{first, iteratorName, "(for generator)"})
	g.free = int(first)
}

func (g *generator) returnStatement(values []syntax.Expr) {
	first := g.free
	if len(values) == 1 && !isMultiple(values[0]) {
		g.emit(instruction{op: opReturn, a: g.evaluate(values[0]).register, b: 1})
	} else {
		count := g.pushList(values)
		if len(values) == 1 && isCall(values[0]) {
			g.proto.code[g.here()-1].op = opTailCall
		}
		g.emit(instruction{op: opReturn, a: uint8(first), b: count})
	}
	g.free = first
}
