package syntax

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// Spaces are the bytes that C's isspace accepts.
const Spaces = " \t\n\v\f\r"

// ParseNumber reads what C's strtod accepts, with white space around it, up to
// the end or a zero byte.
func ParseNumber(s string) (float64, bool) {
	if n, ok := parseSmallInteger(s); ok {
		return float64(n), true
	}
	s, _, _ = strings.Cut(s, "\x00")
	s = strings.Trim(s, Spaces)
	sign := 1.0
	if s != "" && (s[0] == '-' || s[0] == '+') {
		if s[0] == '-' {
			sign = -1
		}
		s = s[1:]
	}
	f, ok := parseUnsigned(s)
	return math.Copysign(f, sign), ok
}

func parseSmallInteger(s string) (n int64, ok bool) {
	const exactDigits = 15
	if s == "" || len(s) > exactDigits {
		return 0, false
	}
	for i := range len(s) {
		if !isDigit(s[i]) {
			return 0, false
		}
		n = n*10 + int64(s[i]-'0')
	}
	return n, true
}

func parseUnsigned(s string) (float64, bool) {
	switch {
	case s == "":
		return 0, false
	case strings.EqualFold(s, "inf"), strings.EqualFold(s, "infinity"):
		return math.Inf(1), true
	case len(s) >= 3 && strings.EqualFold(s[:3], "nan"):
		payload, _ := strconv.ParseUint(strings.Trim(s[3:], "()"), 0, 64)
		return math.Float64frombits(0x7ff8<<48 | payload%(1<<51)), isNaNSuffix(s[3:])
	case !isDigit(s[0]) && s[0] != '.', strings.Contains(s, "_"):
		return 0, false
	case len(s) > 2 && s[1]|0x20 == 'x' && !strings.ContainsAny(s, "pP"):
		s += "p0" // Go insists on an exponent
	}
	f, err := strconv.ParseFloat(s, 64)
	return f, err == nil || errors.Is(err, strconv.ErrRange)
}

// isNaNSuffix accepts nothing, or letters and digits in parentheses.
func isNaNSuffix(s string) bool {
	if len(s) < 2 || s[0] != '(' || s[len(s)-1] != ')' {
		return s == ""
	}
	for i := 1; i < len(s)-1; i++ {
		if !isLetter(s[i]) && !isDigit(s[i]) {
			return false
		}
	}
	return true
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' }
