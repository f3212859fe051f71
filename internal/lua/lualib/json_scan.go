package lualib

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"redoubt/internal/lua"
)

type jsonToken uint8

const (
	invalidToken jsonToken = iota
	invalidNumber
	invalidEscape
	invalidUnicode
	unfinishedString
	stringToken
	numberToken
	booleanToken
	nullToken
	arrayBegin
	arrayEnd
	objectBegin
	objectEnd
	colonToken
	commaToken
	endToken
)

var jsonTokenNames = [...]string{
	invalidToken: "invalid token", invalidNumber: "invalid number", invalidEscape: "invalid escape code",
	invalidUnicode: "invalid unicode escape code", unfinishedString: "unexpected end of string",
	stringToken: "T_STRING", numberToken: "T_NUMBER", booleanToken: "T_BOOLEAN", nullToken: "T_NULL",
	arrayBegin: "T_ARR_BEGIN", arrayEnd: "T_ARR_END", objectBegin: "T_OBJ_BEGIN", objectEnd: "T_OBJ_END",
	colonToken: "T_COLON", commaToken: "T_COMMA", endToken: "T_END",
}

var (
	jsonPunctuation = [256]jsonToken{'[': arrayBegin, ']': arrayEnd, '{': objectBegin, '}': objectEnd, ':': colonToken, ',': commaToken}
	jsonUnescaped   = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}
)

// jsonScanner cuts text, which has no zero byte, into tokens.
type jsonScanner struct {
	l      *lua.State
	text   string
	at     int
	strict bool // refuses the numbers that only C knows

	token  jsonToken
	start  int       // of the token, or of what is wrong with it
	scalar lua.Value // its value, if it has one
}

// peek returns a byte ahead, or zero past the end.
func (s *jsonScanner) peek(ahead int) byte {
	if s.at+ahead >= len(s.text) {
		return 0
	}
	return s.text[s.at+ahead]
}

func (s *jsonScanner) scan() {
	from, c := s.at, s.peek(0)
	for ; c == ' ' || c == '\n' || c == '\t' || c == '\r'; c = s.peek(0) {
		s.at++
	}
	s.start = s.at
	switch {
	case jsonPunctuation[c] != invalidToken:
		s.token = jsonPunctuation[c]
		s.at++
	case c == '"':
		if s.token = s.scanString(); s.token != stringToken {
			s.start = s.at
		}
	case c == '-' || isDigit(c):
		s.token = s.scanNumber()
	case c == 0:
		s.token = endToken
	default:
		s.token = s.scanWord()
	}
	s.l.Work(2 + (s.at-from)/4)
}

func (s *jsonScanner) skip(word string) bool {
	found := strings.HasPrefix(s.text[s.at:], word)
	if found {
		s.at += len(word)
	}
	return found
}

func (s *jsonScanner) scanWord() jsonToken {
	switch {
	case s.skip("true"):
		s.scalar = lua.Bool(true)
		return booleanToken
	case s.skip("false"):
		s.scalar = lua.Bool(false)
		return booleanToken
	case s.skip("null"):
		s.scalar = jsonNull
		return nullToken
	case !s.strict && isForeignNumber(s.text[s.at:]):
		return s.scanNumber()
	}
	return invalidToken
}

// isForeignNumber reports whether text starts as C allows a number to, and JSON does not.
func isForeignNumber(text string) bool {
	unsigned := strings.TrimPrefix(text, "-")
	leadingZero := len(unsigned) > 1 && unsigned[0] == '0' && (isDigit(unsigned[1]) || unsigned[1]|0x20 == 'x')
	return text[0] == '+' || leadingZero || startsFolded(unsigned, "inf") || startsFolded(unsigned, "nan")
}

func (s *jsonScanner) scanNumber() jsonToken {
	rest := s.text[s.at:]
	f, length := leadingNumber(rest)
	if length == 0 || s.strict && isForeignNumber(rest) {
		return invalidNumber
	}
	s.scalar = lua.Number(f)
	s.at += length
	return numberToken
}

// plainRun scans up to a quote, a backslash or the end.
func (s *jsonScanner) plainRun() string {
	rest, length := s.text[s.at:], 0
	for length < len(rest) && rest[length] != '"' && rest[length] != '\\' {
		length++
	}
	s.at += length
	return rest[:length]
}

func (s *jsonScanner) scanString() jsonToken {
	s.at++
	run := s.plainRun()
	if s.skip(`"`) {
		if s.peek(0) == ':' {
			s.scalar = s.l.NewKey(run)
		} else {
			s.scalar = s.l.NewString(run)
		}
		return stringToken
	}
	b := s.l.NewBuilder() // every other token ends in an error, which discards it
	for b.AddString(run); !s.skip(`"`); b.AddString(s.plainRun()) {
		s.l.Work(4)
		switch escaped := s.peek(1); {
		case s.peek(0) == 0:
			return unfinishedString
		case jsonUnescaped[escaped] != 0:
			b.AddByte(jsonUnescaped[escaped])
			s.at += 2
		case escaped != 'u':
			return invalidEscape
		default:
			r, length := unicodeEscape(s.text[s.at:])
			if length == 0 {
				return invalidUnicode
			}
			b.AddBytes(utf8.AppendRune(make([]byte, 0, utf8.UTFMax), r))
			s.at += length
		}
	}
	s.scalar = b.Value()
	return stringToken
}

const codeUnitBytes = len(`\u0000`)

// unicodeEscape reads one code unit or a pair of surrogates. It returns a length
// of zero for anything else.
func unicodeEscape(text string) (r rune, length int) {
	r = codeUnit(text)
	if r < 0 {
		return 0, 0
	}
	if !utf16.IsSurrogate(r) {
		return r, codeUnitBytes
	}
	if r = utf16.DecodeRune(r, codeUnit(text[codeUnitBytes:])); r == utf8.RuneError {
		return 0, 0
	}
	return r, 2 * codeUnitBytes
}

func codeUnit(text string) rune {
	if len(text) < codeUnitBytes || text[:2] != `\u` {
		return -1
	}
	unit, err := strconv.ParseUint(text[2:codeUnitBytes], 16, 16)
	if err != nil {
		return -1
	}
	return rune(unit)
}
