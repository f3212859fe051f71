package syntax

import "strconv"

// Token is a kind of token. One of a single byte has that byte as its value.
type Token int16

// The operators of a single byte.
const (
	Plus    Token = '+'
	Minus   Token = '-'
	Times   Token = '*'
	Divide  Token = '/'
	Modulo  Token = '%'
	Power   Token = '^'
	Hash    Token = '#'
	Less    Token = '<'
	Greater Token = '>'
)

// The longer tokens, reserved words first.
const (
	And Token = 256 + iota
	Or
	Not
	wordBreak
	wordDo
	wordElse
	wordElseif
	wordEnd
	wordFalse
	wordFor
	wordFunction
	wordIf
	wordIn
	wordLocal
	wordNil
	wordRepeat
	wordReturn
	wordThen
	wordTrue
	wordUntil
	wordWhile
	Concat
	Equal
	NotEqual
	LessOrEqual
	GreaterOrEqual
	dots
	numberToken
	nameToken
	stringToken
	endOfSource
)

var spellings = [...]string{
	"and", "or", "not", "break", "do", "else", "elseif", "end", "false", "for", "function",
	"if", "in", "local", "nil", "repeat", "return", "then", "true", "until", "while",
	"..", "==", "~=", "<=", ">=", "...", "<number>", "<name>", "<string>", "<eof>",
}

var tokenSpelt = func() map[string]Token {
	tokens := map[string]Token{}
	for t := And; t <= dots; t++ {
		tokens[t.String()] = t
	}
	return tokens
}()

func (t Token) String() string {
	switch {
	case t >= And:
		return spellings[t-And]
	case t < ' ' || t == 0x7f:
		return "char(" + strconv.Itoa(int(t)) + ")"
	}
	return string([]byte{byte(t)})
}

// IsComparison reports whether t is one of the six relational operators.
func (t Token) IsComparison() bool {
	return t == Less || t == Greater || Equal <= t && t <= GreaterOrEqual
}

const unaryPower = 8

// bindingPower says how tightly a binary operator holds the operands on its
// left and on its right. It is zero for other tokens.
func (t Token) bindingPower() (left, right int) {
	switch t {
	case Or:
		return 1, 1
	case And:
		return 2, 2
	case Less, Greater, LessOrEqual, GreaterOrEqual, Equal, NotEqual:
		return 3, 3
	case Concat:
		return 5, 4
	case Plus, Minus:
		return 6, 6
	case Times, Divide, Modulo:
		return 7, 7
	case Power:
		return 10, 9
	}
	return 0, 0
}
