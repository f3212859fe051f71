package syntax

// settle moves e's Position to here. Lua 5.1 reads a global or a field only once
// it knows where the value goes, and a failure is reported on that line.
func (p *parser) settle(e Expr) {
	e.At().Next = p.here().Next
	switch e := e.(type) {
	case *Global:
		e.Line = int32(p.lastLine)
	case *Path:
		if last := e.Last(); !last.IsCall {
			last.KeyLine = int32(p.lastLine)
		}
	}
}

func (p *parser) expressions() []Expr {
	list := []Expr{p.expression()}
	for p.accept(',') {
		p.settle(list[len(list)-1])
		list = append(list, p.expression())
	}
	return list
}

func (p *parser) expression() Expr { return p.operand(0) }

// operand parses an expression whose operators all bind more tightly than power.
func (p *parser) operand(power int) Expr {
	p.descend()
	var e Expr
	if t := p.token.Token; t == Not || t == Minus || t == Hash {
		p.advance()
		e = p.unary(t, p.operand(unaryPower))
	} else {
		e = p.simple()
	}
	for {
		operator := p.token.Token
		left, right := operator.bindingPower()
		if left <= power {
			p.levels--
			return e
		}
		p.advance()
		p.settle(e)
		e = p.binary(e, operator, p.operand(right))
		*e.At() = p.here()
	}
}

func (p *parser) unary(operator Token, operand Expr) Expr {
	if f, ok := NumberIn(operand); ok && operator == Minus {
		return &Constant{p.here(), -f}
	}
	if constant, ok := operand.(*Constant); ok && operator == Not {
		return &Constant{p.here(), !constant.Truthy()}
	}
	return &Unary{p.here(), operator, operand}
}

func (p *parser) binary(left Expr, operator Token, right Expr) Expr {
	if c, ok := left.(*Constant); ok && (operator == And && c.Truthy() || operator == Or && !c.Truthy()) {
		return &Paren{Inner: right}
	}
	if operator == And || operator == Or || operator == Concat {
		if series, ok := left.(*Series); ok && series.Operator == operator {
			series.Operands = append(series.Operands, right)
			return series
		}
		if series, ok := right.(*Series); ok && series.Operator == operator {
			series.Operands = append([]Expr{left}, series.Operands...)
			return series
		}
		return &Series{Operator: operator, Operands: []Expr{left, right}}
	}
	if f, ok := fold(left, operator, right); ok {
		return &Constant{Value: f}
	}
	chain, ok := left.(*Chain)
	if !ok {
		chain = &Chain{First: left}
	}
	chain.Steps = append(chain.Steps, Step{operator, int32(p.lastLine), right})
	return chain
}

func (p *parser) simple() Expr {
	var value any
	switch p.token.Token {
	case wordNil:
	case wordTrue, wordFalse:
		value = p.token.Token == wordTrue
	case numberToken:
		value = p.token.number
	case stringToken:
		value = p.token.contents()
	case dots:
		if !p.function.IsVararg {
			p.reject("cannot use '...' outside a vararg function")
		}
		p.function.UsesDots = true
		p.advance()
		return &Vararg{p.here()}
	case '{':
		return p.constructor()
	case wordFunction:
		p.advance()
		return p.functionBody(false, p.line)
	default:
		return p.path()
	}
	p.advance()
	return &Constant{p.here(), value}
}

func (p *parser) nameConstant() Expr {
	name := p.name()
	return &Constant{p.here(), name}
}

// path parses a name or a parenthesis, and any suffixes.
func (p *parser) path() Expr {
	e := p.primary()
	for {
		var suffix Suffix
		switch t := p.token.Token; {
		case p.accept('.'):
			suffix.Key = p.nameConstant()
		case p.accept('['):
			suffix.Key = p.expression()
			p.expect(']')
		case p.accept(':'):
			suffix.Key = p.nameConstant()
			p.settle(e)
			p.arguments(&suffix)
		case t == '(', t == '{', t == stringToken:
			p.arguments(&suffix)
		default:
			return e
		}
		e = p.extend(e, suffix)
	}
}

func (p *parser) extend(e Expr, suffix Suffix) Expr {
	path, ok := e.(*Path)
	if !ok {
		path = &Path{First: e}
	}
	if !suffix.IsCall {
		suffix.KeyLine = int32(p.lastLine)
	}
	path.Position, path.Suffixes = p.here(), append(path.Suffixes, suffix)
	return path
}

func (p *parser) primary() Expr {
	if p.token.Token == nameToken {
		return p.variable()
	}
	line := p.line
	if !p.accept('(') {
		p.reject("unexpected symbol")
	}
	inner := p.expression()
	p.expectClosing(')', '(', line)
	p.settle(inner)
	if _, isConstant := inner.(*Constant); isConstant {
		return inner
	}
	return &Paren{p.here(), inner}
}

func (p *parser) arguments(call *Suffix) {
	line := p.line
	call.IsCall, call.KeyLine, call.CallLine = true, int32(p.lastLine), int32(line)
	switch p.token.Token {
	case '{', stringToken:
		call.Args = []Expr{p.simple()}
	case '(':
		if line != p.lastLine {
			p.reject("ambiguous syntax (function call x new statement)")
		}
		if p.advance(); !p.accept(')') {
			call.Args = p.expressions()
			p.expectClosing(')', '(', line)
			p.settle(call.Args[len(call.Args)-1])
		}
	default:
		p.reject("function arguments expected")
	}
}

func (p *parser) constructor() Expr {
	line, table := p.line, &Constructor{}
	settleItem := func() {
		if n := len(table.Fields); n > 0 && table.Fields[n-1].Key == nil {
			p.settle(table.Fields[n-1].Value)
		}
	}
	p.expect('{')
	for more := true; more && p.token.Token != '}'; more = p.accept(',') || p.accept(';') {
		settleItem()
		table.Fields = append(table.Fields, p.field())
	}
	p.expectClosing('}', '{', line)
	settleItem()
	table.Position = p.here()
	return table
}

func (p *parser) field() Field {
	var key Expr
	switch {
	case p.token.Token == nameToken && p.lookAhead() == '=':
		key = p.nameConstant()
		p.expect('=')
	case p.accept('['):
		key = p.expression()
		p.expect(']')
		p.expect('=')
	}
	value := p.expression()
	return Field{key, value, int32(p.lastLine)}
}
