package syntax

func (p *parser) atBlockEnd() bool {
	t := p.token.Token
	return t == wordEnd || t == wordElse || t == wordElseif || t == wordUntil || t == endOfSource
}

// statements parses a block, and leaves its locals in scope.
func (p *parser) statements() []Stat {
	p.descend()
	var list []Stat
	for isLast := false; !isLast && !p.atBlockEnd(); p.accept(';') {
		isLast = p.token.Token == wordReturn || p.token.Token == wordBreak
		list = p.appendStatement(list)
	}
	p.levels--
	return list
}

// block parses a block that starts with some variables in scope.
func (p *parser) block(variables ...*Variable) []Stat {
	defer p.closeScope(len(p.scope))
	p.reveal(variables)
	return p.statements()
}

func (p *parser) loopBody(variables ...*Variable) []Stat {
	p.function.loops++
	body := p.block(variables...)
	p.function.loops--
	return body
}

func (p *parser) appendStatement(list []Stat) []Stat {
	var s Stat
	switch line := p.line; {
	case p.accept(wordIf):
		s = p.ifStatement(line)
	case p.accept(wordWhile):
		condition := p.expression()
		p.expect(wordDo)
		s = &While{condition, p.loopBody()}
		p.expectClosing(wordEnd, wordWhile, line)
	case p.accept(wordDo):
		s = &Do{p.block()}
		p.expectClosing(wordEnd, wordDo, line)
	case p.accept(wordFor):
		s = p.forStatement()
		p.expectClosing(wordEnd, wordFor, line)
	case p.accept(wordRepeat):
		s = p.repeatStatement(line)
	case p.accept(wordFunction):
		s = p.functionStatement(line)
	case p.accept(wordLocal):
		if p.accept(wordFunction) {
			return p.appendLocalFunction(list)
		}
		s = p.localStatement()
	case p.accept(wordReturn):
		s = p.returnStatement()
	case p.accept(wordBreak):
		if p.function.loops == 0 {
			p.reject("no loop to break")
		}
		s = &Break{}
	default:
		s = p.callOrAssignment()
	}
	return append(list, s)
}

func (p *parser) ifStatement(line int) Stat {
	s := &If{}
	for more := true; more; more = p.accept(wordElseif) {
		condition := p.expression()
		p.expect(wordThen)
		s.Clauses = append(s.Clauses, Clause{condition, p.block()})
	}
	if p.accept(wordElse) {
		s.Else = p.block()
	}
	p.expectClosing(wordEnd, wordIf, line)
	return s
}

func (p *parser) repeatStatement(line int) Stat {
	defer p.closeScope(len(p.scope))
	p.function.loops++
	body := p.statements()
	p.function.loops--
	p.expectClosing(wordUntil, wordRepeat, line)
	return &Repeat{p.expression(), body}
}

// hiddenLocals is how many of a function's locals a for loop takes for itself.
const hiddenLocals = 3

func (p *parser) forStatement() Stat {
	name := p.name()
	if t := p.token.Token; t != '=' && t != ',' && t != wordIn {
		p.reject("'=' or 'in' expected")
	}
	f := p.function
	f.locals += hiddenLocals
	defer func() { f.locals -= hiddenLocals }()
	variables := p.declare(nil, name)
	if p.accept('=') {
		return p.numericFor(variables[0])
	}
	for p.accept(',') {
		variables = p.declare(variables, p.name())
	}
	p.expect(wordIn)
	s := &GenericFor{Variables: variables, Line: int32(p.line)}
	s.Values = p.expressions()
	p.expect(wordDo)
	s.Body = p.loopBody(variables...)
	return s
}

func (p *parser) numericFor(v *Variable) Stat {
	start := p.expression()
	p.expect(',')
	limit := p.expression()
	var step Expr = &Constant{p.here(), 1.0}
	if p.accept(',') {
		step = p.expression()
	}
	p.expect(wordDo)
	s := &NumericFor{Variable: v, Range: []Expr{start, limit, step}, Line: int32(p.lastLine)}
	s.Body = p.loopBody(v)
	return s
}

func (p *parser) functionStatement(line int) Stat {
	target, isMethod := p.variable(), false
	for !isMethod && (p.token.Token == '.' || p.token.Token == ':') {
		isMethod = p.token.Token == ':'
		p.advance()
		target = p.extend(target, Suffix{Key: p.nameConstant()})
	}
	return &Assign{[]Expr{target}, []Expr{p.functionBody(isMethod, line)}, int32(line)}
}

// appendLocalFunction declares the name first, so that the function can call itself.
func (p *parser) appendLocalFunction(list []Stat) []Stat {
	variables := p.declare(nil, p.name())
	p.reveal(variables)
	target := &Local{p.here(), variables[0]}
	f := p.functionBody(false, p.line)
	return append(list, &Declare{Variables: variables}, &Assign{[]Expr{target}, []Expr{f}, f.Line})
}

func (p *parser) localStatement() Stat {
	s := &Declare{}
	for more := true; more; more = p.accept(',') {
		s.Variables = p.declare(s.Variables, p.name())
	}
	if p.accept('=') {
		s.Values = p.expressions()
	}
	p.reveal(s.Variables)
	return s
}

func (p *parser) returnStatement() Stat {
	if p.atBlockEnd() || p.token.Token == ';' {
		return &Return{}
	}
	return &Return{p.expressions()}
}

func (p *parser) callOrAssignment() Stat {
	target := p.path()
	if path, ok := target.(*Path); ok && path.Last().IsCall {
		return path
	}
	s := &Assign{}
	for {
		if !isAssignable(target) {
			p.reject("syntax error")
		}
		s.Targets = append(s.Targets, target)
		if !p.accept(',') {
			break
		}
		target = p.path()
		p.checkLimit(p.function, len(s.Targets), maxLevels-p.levels, "variables in assignment")
	}
	p.expect('=')
	s.Values = p.expressions()
	s.Line = int32(p.lastLine)
	return s
}

func isAssignable(e Expr) bool {
	switch e := e.(type) {
	case *Local, *Upvalue, *Global:
		return true
	case *Path:
		return !e.Last().IsCall
	}
	return false
}
