package lualib

import (
	"strings"

	"redoubt/internal/lua"
)

// leadingNumber reads as much of text as C's strtod would, which may be nothing.
func leadingNumber(text string) (f float64, length int) {
	start := skipSign(text, 0)
	switch rest := text[start:]; {
	case rest == "":
		return 0, 0
	case isDigit(rest[0]) || rest[0] == '.':
		if startsFolded(rest, "0x") {
			length = skipNumeral(text, start+2, isHexDigit, 'p')
		}
		if length == 0 {
			length = skipNumeral(text, start, isDigit, 'e')
		}
	case startsFolded(rest, "infinity"):
		length = start + len("infinity")
	case startsFolded(rest, "inf"):
		length = start + len("inf")
	case startsFolded(rest, "nan"):
		length = skipPayload(text, start+len("nan"))
	}
	f, _ = lua.ParseNumber(text[:length])
	return f, length
}

// skipNumeral returns 0 if there is no digit.
func skipNumeral(text string, start int, isValid func(byte) bool, exponentMark byte) int {
	end := skipWhile(text, start, isValid)
	digits := end - start
	if strings.HasPrefix(text[end:], ".") {
		end = skipWhile(text, end+1, isValid)
		digits = end - start - 1
	}
	if digits == 0 {
		return 0
	}
	if end < len(text) && text[end]|0x20 == exponentMark {
		if exponent := skipSign(text, end+1); exponent < len(text) && isDigit(text[exponent]) {
			return skipWhile(text, exponent, isDigit)
		}
	}
	return end
}

// skipPayload passes the word in brackets that may follow "nan".
func skipPayload(text string, at int) int {
	if strings.HasPrefix(text[at:], "(") {
		end := skipWhile(text, at+1, func(b byte) bool { return isAlphanumeric(b) || b == '_' })
		if strings.HasPrefix(text[end:], ")") {
			return end + 1
		}
	}
	return at
}

func skipSign(text string, at int) int {
	if at < len(text) && (text[at] == '-' || text[at] == '+') {
		return at + 1
	}
	return at
}

func skipWhile(text string, at int, accepts func(byte) bool) int {
	for at < len(text) && accepts(text[at]) {
		at++
	}
	return at
}

func isHexDigit(b byte) bool { return isDigit(b) || 'a' <= b|0x20 && b|0x20 <= 'f' }

func startsFolded(text, prefix string) bool {
	return len(text) >= len(prefix) && strings.EqualFold(text[:len(prefix)], prefix)
}
