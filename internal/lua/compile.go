package lua

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"redoubt/internal/lua/syntax"
)

// Chunk is compiled source. It is immutable, and any State can load it.
type Chunk struct {
	name  string
	main  *prototype
	bytes int
}

// Bytes is the memory that the chunk takes.
func (c *Chunk) Bytes() int { return c.bytes }

// Compile compiles source, within the State's bounds on work and memory. The
// name is as for luaL_loadbuffer: "@user_script" appears in messages as
// "user_script". A syntax error is an *Error with Lua's message.
func (l *State) Compile(source, name string) (*Chunk, error) {
	name = BeforeZero(name)
	chunk := &Chunk{name: strings.Clone(name), bytes: len(name)}
	levels, held := l.nesting, l.memory.held
	err := l.Protect(func() {
		defer func() { l.memory.held = held }()
		l.chargeString(len(source))
		l.hold(len(source) + len(name))
		tree, err := syntax.Parse(source, levels, l.chargeToken)
		c := &compilation{state: l, source: source, chunk: chunk, texts: map[string]Value{}}
		if failure, ok := errors.AsType[*syntax.Error](err); ok {
			c.fail(failure)
		}
		chunk.main = c.compileFunction(tree, nil)
	})
	if err != nil {
		return nil, err
	}
	return chunk, nil
}

// chargeToken pays for a token's share of the tree and of the code.
func (l *State) chargeToken() {
	const tokenBytes, tokenWork = 128, 32
	l.hold(tokenBytes)
	l.Work(tokenWork)
}

// compilation is what the functions of a chunk share while they are compiled.
type compilation struct {
	state  *State
	source string
	chunk  *Chunk
	texts  map[string]Value
}

func (c *compilation) fail(err *syntax.Error) {
	const nameBytes = 80
	c.state.Raise(c.state.NewString(fmt.Sprintf("%s:%v", shortName(c.chunk.name, nameBytes), err)))
}

// intern returns the chunk's one copy of s: equal constants then compare by
// address, and nothing keeps the source alive.
func (c *compilation) intern(s string) Value {
	v, ok := c.texts[s]
	if !ok {
		v = Key(strings.Clone(s))
		c.texts[s] = v
		c.chunk.bytes += len(s)
	}
	return v
}

const maxRegisters = 250

// generator compiles one function. Registers are taken and released as a stack,
// with the locals at the bottom.
type generator struct {
	*compilation
	proto *prototype
	tree  *syntax.Function

	free     int // the first free register
	locals   []*syntax.Variable
	loop     *loop
	landing  int             // the last instruction that a jump has been aimed at
	position syntax.Position // that of the expression in hand
	zero     Value           // the first zero among the constants
}

func (c *compilation) compileFunction(tree *syntax.Function, parent *syntax.Function) *prototype {
	p := &prototype{
		chunk: c.chunk, parameters: len(tree.Parameters), isVararg: tree.IsVararg,
		hasArg: tree.Arg != nil, fillsArg: tree.Arg != nil && !tree.UsesDots,
	}
	for _, v := range tree.Upvalues {
		if i := slices.Index(parent.Upvalues, v); i >= 0 {
			p.captures = append(p.captures, capture{index: uint8(i)})
		} else {
			p.captures = append(p.captures, capture{isRegister: true, index: uint8(v.Register)})
		}
	}
	g := generator{compilation: c, proto: p, tree: tree}
	g.bind(g.take(p.parameters), tree.Parameters...)
	if p.hasArg {
		g.bind(g.take(1), tree.Arg)
	}
	g.statements(tree.Body)
	g.emit(instruction{op: opReturn})
	p.code, p.lines, p.names = slices.Clone(p.code), slices.Clone(p.lines), slices.Clone(p.names)
	c.chunk.bytes += p.bytes()
	return p
}

// take reserves n registers and returns the first.
func (g *generator) take(n int) uint8 {
	if g.free += n; g.free >= maxRegisters {
		g.fail(syntax.ErrorAt(g.source, g.position, "function or expression too complex"))
	}
	g.proto.registers = max(g.proto.registers, g.free)
	return uint8(g.free - n)
}

// reuse releases the registers from first on, and takes first again.
func (g *generator) reuse(first int) uint8 {
	g.free = first
	return g.take(1)
}

// bind makes locals of the registers from first on.
func (g *generator) bind(first uint8, variables ...*syntax.Variable) {
	for i, v := range variables {
		v.Register = int(first) + i
	}
	g.locals = append(g.locals, variables...)
}

func (g *generator) here() int { return len(g.proto.code) }

// emit adds an instruction on the current line, with the operands that an error in it could blame.
func (g *generator) emit(in instruction, operands ...operand) int {
	const instructionWork = 16
	g.state.Work(instructionWork)
	p, pc := g.proto, g.here()
	p.code, p.lines = append(p.code, in), append(p.lines, g.position.Line)
	for _, o := range operands {
		if o.kind != unnamed {
			p.names = append(p.names, operandName{int32(pc), o.register, o.kind, g.intern(o.name).text()})
		}
	}
	return pc
}

func (g *generator) emitOn(line int32, in instruction, operands ...operand) int {
	g.position.Line = line
	return g.emit(in, operands...)
}

// land aims jumps at the next instruction.
func (g *generator) land(jumps ...int) {
	for _, pc := range jumps {
		g.proto.code[pc].n, g.landing = int32(g.here()), g.here()
	}
}

func (g *generator) constant(value any) Value {
	switch value := value.(type) {
	case bool:
		return Bool(value)
	case string:
		return g.intern(value)
	case float64:
		if value != 0 {
			return Number(value)
		}
		// Lua 5.1 takes 0 and -0 for one constant, so a function has whichever came first.
		if g.zero.IsNil() {
			g.zero = Number(value)
		}
		return g.zero
	}
	return Nil
}

func flag(b bool) uint8 {
	if b {
		return 1
	}
	return 0
}
