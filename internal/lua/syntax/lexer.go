package syntax

import (
	"fmt"
	"strings"
)

// Error is a syntax error.
type Error struct {
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("%d: %s", e.Line, e.Message) }

// ErrorAt makes an error near the token at a Position in source, which has been parsed.
func ErrorAt(source string, at Position, message string) *Error {
	x := lexer{source: source, line: 1}
	t := x.scan()
	for t.offset < int(at.Next) {
		t = x.scan()
	}
	return x.errorNear(t, message)
}

// lexeme is a token as it was found.
type lexeme struct {
	Token
	offset int
	text   string // a name, a numeral, or a string with its delimiters and without escapes
	quotes int    // the length of each of a string's delimiters
	number float64
}

func (t lexeme) contents() string { return t.text[t.quotes : len(t.text)-t.quotes] }

// lexer panics with an *Error.
type lexer struct {
	source       string
	offset, line int
}

func (x *lexer) errorNear(t lexeme, message string) *Error {
	near, _, _ := strings.Cut(t.text, "\x00")
	if near == "" {
		near = t.String()
	}
	if t.Token != 0 {
		message += " near '" + near + "'"
	}
	return &Error{x.line, message}
}

func (x *lexer) fail(message, near string) {
	panic(x.errorNear(lexeme{Token: endOfSource, text: near}, message))
}

func (x *lexer) atEnd() bool { return x.offset >= len(x.source) }

// peek returns the byte that far ahead, or zero past the end.
func (x *lexer) peek(ahead int) byte {
	if x.offset+ahead >= len(x.source) {
		return 0
	}
	return x.source[x.offset+ahead]
}

func isNewline(c byte) bool { return c == '\n' || c == '\r' }

// skipNewline passes one of \n, \r, \n\r and \r\n.
func (x *lexer) skipNewline() {
	if isNewline(x.peek(1)) && x.peek(1) != x.peek(0) {
		x.offset++
	}
	x.offset++
	x.line++
}

func (x *lexer) skipWhile(accept func(byte) bool) {
	for !x.atEnd() && accept(x.peek(0)) {
		x.offset++
	}
}

func (x *lexer) skipSpaceAndComments() {
	for {
		switch c := x.peek(0); {
		case isNewline(c):
			x.skipNewline()
		case strings.IndexByte(Spaces, c) >= 0:
			x.offset++
		case c == '-' && x.peek(1) == '-':
			x.offset += 2
			if width, ok := x.longBracket('['); ok {
				x.scanLongText(width, "comment")
			} else {
				x.skipWhile(func(c byte) bool { return !isNewline(c) })
			}
		default:
			return
		}
	}
}

func (x *lexer) scan() lexeme {
	x.skipSpaceAndComments()
	t := lexeme{offset: x.offset}
	c := x.peek(0)
	width, isLongString := x.longBracket('[')
	switch {
	case x.atEnd():
		t.Token = endOfSource
	case isLetter(c):
		x.skipWhile(isWordByte)
		t.text = x.source[t.offset:x.offset]
		if t.Token = tokenSpelt[t.text]; t.Token == 0 {
			t.Token = nameToken
		}
	case isDigit(c), c == '.' && isDigit(x.peek(1)):
		t.Token = numberToken
		t.text, t.number = x.scanNumber()
	case c == '"', c == '\'':
		t.Token, t.text, t.quotes = stringToken, x.scanQuoted(), 1
	case isLongString:
		t.Token, t.text, t.quotes = stringToken, x.scanLongText(width, "string"), width
	case width > 1:
		x.fail("invalid long string delimiter", x.source[x.offset:x.offset+width])
	default:
		t.Token = x.scanSymbol()
	}
	return t
}

func isWordByte(c byte) bool { return isLetter(c) || isDigit(c) }

func (x *lexer) scanSymbol() Token {
	if next := x.peek(1); next == '.' || next == '=' {
		for width := min(3, len(x.source)-x.offset); width > 1; width-- {
			if t, ok := tokenSpelt[x.source[x.offset:x.offset+width]]; ok {
				x.offset += width
				return t
			}
		}
	}
	x.offset++
	return Token(x.source[x.offset-1])
}

func (x *lexer) scanNumber() (string, float64) {
	start := x.offset
	x.skipWhile(func(c byte) bool { return isDigit(c) || c == '.' })
	if x.peek(0)|0x20 == 'e' && (x.peek(1) == '+' || x.peek(1) == '-') {
		x.offset += 2
	}
	x.skipWhile(isWordByte)
	numeral := x.source[start:x.offset]
	f, ok := ParseNumber(numeral)
	if !ok {
		x.fail("malformed number", numeral)
	}
	return numeral, f
}

func (x *lexer) scanQuoted() string {
	quote := x.peek(0)
	text := []byte{quote}
	for x.offset++; ; {
		c := x.peek(0)
		switch {
		case x.atEnd():
			x.fail("unfinished string", "")
		case isNewline(c):
			x.fail("unfinished string", string(text))
		}
		x.offset++
		switch c {
		case quote:
			return string(append(text, quote))
		case '\\':
			c = x.scanEscape(text)
		}
		text = append(text, c)
	}
}

func (x *lexer) scanEscape(textSoFar []byte) byte {
	c := x.peek(0)
	if isNewline(c) {
		x.skipNewline()
		return '\n'
	}
	if !isDigit(c) {
		x.offset++
		if i := strings.IndexByte("abfnrtv", c); i >= 0 {
			return "\a\b\f\n\r\t\v"[i]
		}
		return c
	}
	code := 0
	for end := x.offset + 3; x.offset < end && isDigit(x.peek(0)); x.offset++ {
		code = code*10 + int(x.peek(0)-'0')
	}
	if code > 0xff {
		x.fail("escape sequence too large", string(textSoFar))
	}
	return byte(code)
}

// longBracket measures a bracket, any equals signs, and the same bracket again.
// If the second is missing it measures what there is.
func (x *lexer) longBracket(bracket byte) (width int, complete bool) {
	if x.peek(0) != bracket {
		return 0, false
	}
	for width = 1; x.peek(width) == '='; {
		width++
	}
	if x.peek(width) != bracket {
		return width, false
	}
	return width + 1, true
}

func (x *lexer) scanLongText(width int, what string) string {
	text := []byte(x.source[x.offset : x.offset+width])
	if x.offset += width; isNewline(x.peek(0)) {
		x.skipNewline()
	}
	for {
		if closing, ok := x.longBracket(']'); ok && closing == width {
			x.offset += width
			return string(text) + x.source[x.offset-width:x.offset]
		}
		switch c := x.peek(0); {
		case x.atEnd():
			x.fail("unfinished long "+what, "")
		case isNewline(c):
			x.skipNewline()
			text = append(text, '\n')
		default:
			x.offset++
			text = append(text, c)
		}
	}
}
