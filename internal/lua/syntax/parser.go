package syntax

import (
	"fmt"
	"slices"
)

const (
	maxLevels   = 200
	maxLocals   = 200
	maxUpvalues = 60
)

// parser panics with an *Error.
type parser struct {
	lexer
	token    lexeme
	ahead    lexeme
	hasAhead bool
	lastLine int // the line that the lexer was on before token
	onToken  func()

	levels   int
	function *Function
	scope    []*Variable          // the locals in scope, in order of declaration
	visible  map[string]*Variable // the innermost of each name
}

// Parse parses a chunk, or returns an *Error. The caller has already used some
// levels of the 200 that may nest. onToken is called for each token, and may
// panic to stop the parse.
func Parse(source string, levels int, onToken func()) (chunk *Function, err error) {
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case *Error:
			chunk, err = nil, failure
		default:
			panic(failure)
		}
	}()
	chunk = &Function{IsVararg: true}
	p := parser{
		lexer: lexer{source: source, line: 1}, onToken: onToken,
		levels: levels, function: chunk, visible: map[string]*Variable{},
	}
	p.advance()
	chunk.Body = p.statements()
	p.require(endOfSource)
	return chunk, nil
}

func (p *parser) advance() {
	p.onToken()
	p.lastLine = p.line
	if p.hasAhead {
		p.token, p.hasAhead = p.ahead, false
	} else {
		p.token = p.scan()
	}
}

func (p *parser) lookAhead() Token {
	p.ahead, p.hasAhead = p.scan(), true
	return p.ahead.Token
}

func (p *parser) here() Position { return Position{int32(p.lastLine), int32(p.token.offset)} }

func (p *parser) reject(message string) { panic(p.errorNear(p.token, message)) }

func (p *parser) accept(t Token) bool {
	if p.token.Token != t {
		return false
	}
	p.advance()
	return true
}

func (p *parser) require(t Token) {
	if p.token.Token != t {
		p.reject("'" + t.String() + "' expected")
	}
}

func (p *parser) expect(t Token) {
	p.require(t)
	p.advance()
}

// expectClosing is expect for the end of what was opened on an earlier line.
func (p *parser) expectClosing(closing, opening Token, line int) {
	if p.token.Token != closing && line != p.line {
		p.reject(fmt.Sprintf("'%s' expected (to close '%s' at line %d)", closing, opening, line))
	}
	p.expect(closing)
}

func (p *parser) name() string {
	name := p.token.text
	p.expect(nameToken)
	return name
}

func (p *parser) descend() {
	if p.levels++; p.levels > maxLevels {
		panic(&Error{p.line, "chunk has too many syntax levels"})
	}
}

func (p *parser) checkLimit(f *Function, count, limit int, what string) {
	if count <= limit {
		return
	}
	who := "main function"
	if f.parent != nil {
		who = fmt.Sprintf("function at line %d", f.firstLine)
	}
	panic(&Error{p.line, fmt.Sprintf("%s has more than %d %s", who, limit, what)})
}

// declare adds a variable to some that are about to come into scope.
func (p *parser) declare(pending []*Variable, name string) []*Variable {
	p.checkLimit(p.function, p.function.locals+len(pending)+1, maxLocals, "local variables")
	return append(pending, &Variable{Name: name, owner: p.function})
}

func (p *parser) reveal(variables []*Variable) {
	for _, v := range variables {
		v.shadowed, p.visible[v.Name] = p.visible[v.Name], v
	}
	p.scope = append(p.scope, variables...)
	p.function.locals += len(variables)
}

// closeScope hides all but the first so many locals.
func (p *parser) closeScope(kept int) {
	for _, v := range slices.Backward(p.scope[kept:]) {
		p.visible[v.Name] = v.shadowed
		v.owner.locals--
	}
	p.scope = p.scope[:kept]
}

func (p *parser) variable() Expr {
	name := p.name()
	switch v := p.visible[name]; {
	case v == nil:
		return &Global{p.here(), name}
	case v.owner == p.function:
		return &Local{p.here(), v}
	default:
		return &Upvalue{p.here(), p.capture(p.function, v)}
	}
}

// capture makes v an upvalue of f, and of the functions between f and its owner.
func (p *parser) capture(f *Function, v *Variable) int {
	if i := slices.Index(f.Upvalues, v); i >= 0 {
		return i
	}
	if f.parent != v.owner {
		p.capture(f.parent, v)
	}
	v.Captured = true
	f.Upvalues = append(f.Upvalues, v)
	p.checkLimit(f, len(f.Upvalues), maxUpvalues, "upvalues")
	return len(f.Upvalues) - 1
}

// functionBody parses from the parameters to the "end".
func (p *parser) functionBody(isMethod bool, line int) *Function {
	f := &Function{parent: p.function, firstLine: line}
	p.function = f
	defer p.closeScope(len(p.scope))
	p.expect('(')
	if isMethod {
		f.Parameters = p.declare(nil, "self")
	}
	for more := p.token.Token != ')'; more; more = !f.IsVararg && p.accept(',') {
		switch {
		case p.token.Token == nameToken:
			f.Parameters = p.declare(f.Parameters, p.name())
		case p.accept(dots):
			f.IsVararg = true
		default:
			p.reject("<name> or '...' expected")
		}
	}
	p.reveal(f.Parameters)
	if f.IsVararg {
		arg := p.declare(nil, "arg")
		p.reveal(arg)
		f.Arg = arg[0]
	}
	p.expect(')')
	f.Body = p.statements()
	p.expectClosing(wordEnd, wordFunction, line)
	p.function, f.Position = f.parent, p.here()
	return f
}
