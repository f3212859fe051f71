// Package printf writes one value as glibc's printf does.
//
// Package fmt was rejected: it differs in the flags that it ignores, in "%#x"
// of zero and "%#g", in padding by runes, and in its words for infinity.
package printf

import (
	"bytes"
	"errors"
	"math"
	"strconv"
	"strings"
)

// MaxBytes bounds a converted number, the longest being "%.99f" of -1e308.
const MaxBytes = 512

var (
	errFlags = errors.New("invalid format (repeated flags)")
	errWidth = errors.New("invalid format (width or precision too long)")
)

// Spec is a conversion, such as "%-8.3f".
type Spec struct {
	Verb      byte // zero if the text ended first
	Width     int
	Precision int // negative if there is none

	left, plus, space, alternate, zeros bool
}

// Parse reads what follows a percent sign, within Lua's limits of five flags
// and two digits to a number.
func Parse(text string) (spec Spec, rest string, err error) {
	rest = text
	for rest != "" && spec.setFlag(rest[0]) {
		rest = rest[1:]
	}
	if len(text)-len(rest) > 5 {
		return spec, "", errFlags
	}
	spec.Width, rest = cutNumber(rest)
	spec.Precision = -1
	if digits, found := strings.CutPrefix(rest, "."); found {
		spec.Precision, rest = cutNumber(digits)
	}
	switch {
	case rest == "":
		return spec, "", nil
	case isDigit(rest[0]):
		return spec, "", errWidth
	}
	spec.Verb = rest[0]
	return spec, rest[1:], nil
}

func (s *Spec) setFlag(flag byte) bool {
	switch flag {
	case '-':
		s.left = true
	case '+':
		s.plus = true
	case ' ':
		s.space = true
	case '#':
		s.alternate = true
	case '0':
		s.zeros = true
	default:
		return false
	}
	return true
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func cutNumber(text string) (n int, rest string) {
	for i := 0; i < 2 && text != "" && isDigit(text[0]); i++ {
		n, text = n*10+int(text[0]-'0'), text[1:]
	}
	return n, text
}

// AppendText pads text with spaces. It leaves the precision to the caller.
func (s Spec) AppendText(dst []byte, text string) []byte {
	return s.pad(append(dst, text...), len(dst))
}

// AppendSigned converts for the verbs d and i.
func (s Spec) AppendSigned(dst []byte, n int64) []byte {
	magnitude := uint64(n)
	if n < 0 {
		magnitude = -magnitude
	}
	return s.appendDigits(s.appendSign(dst, n < 0), len(dst), magnitude, 10)
}

// AppendUnsigned converts for the verbs o, u, x and X.
func (s Spec) AppendUnsigned(dst []byte, n uint64) []byte {
	start, base := len(dst), 10
	switch s.Verb {
	case 'o':
		base = 8
	case 'x', 'X':
		base = 16
		if s.alternate && n != 0 {
			dst = append(dst, "0x"...)
		}
	}
	return s.applyCase(s.appendDigits(dst, start, n, base), start)
}

// appendDigits finishes a field whose sign or prefix is already at dst[start:].
func (s Spec) appendDigits(dst []byte, start int, n uint64, base int) []byte {
	digits := len(dst)
	if n != 0 || s.Precision != 0 {
		dst = strconv.AppendUint(dst, n, base)
	}
	dst = insert(dst, digits, '0', s.Precision-(len(dst)-digits))
	if base == 8 && s.alternate && (len(dst) == digits || dst[digits] != '0') {
		dst = insert(dst, digits, '0', 1)
	}
	s.zeros = s.zeros && s.Precision < 0
	return s.padNumber(dst, start, digits)
}

// AppendFloat converts for the verbs e, E, f, g and G.
func (s Spec) AppendFloat(dst []byte, f float64) []byte {
	start := len(dst)
	dst = s.appendSign(dst, math.Signbit(f))
	digits := len(dst)
	switch {
	case math.IsNaN(f):
		dst, s.zeros = append(dst, "nan"...), false
	case math.IsInf(f, 0):
		dst, s.zeros = append(dst, "inf"...), false
	default:
		dst = s.appendMagnitude(dst, math.Abs(f))
	}
	return s.applyCase(s.padNumber(dst, start, digits), start)
}

func (s Spec) appendMagnitude(dst []byte, f float64) []byte {
	start, style, precision := len(dst), s.Verb|0x20, s.Precision
	if precision < 0 {
		precision = 6
	}
	if style == 'g' {
		precision = max(precision, 1)
		if s.alternate {
			style, precision = styleWithZeros(f, precision)
		}
	}
	dst = strconv.AppendFloat(dst, f, style, precision, 64)
	if s.alternate && precision == 0 {
		mantissa, _, _ := bytes.Cut(dst[start:], []byte("e"))
		dst = insert(dst, start+len(mantissa), '.', 1)
	}
	return dst
}

// styleWithZeros turns "%#g" into the "%e" or "%f" that shows as many digits.
func styleWithZeros(f float64, significant int) (style byte, precision int) {
	_, power, _ := strings.Cut(strconv.FormatFloat(f, 'e', significant-1, 64), "e")
	exponent, _ := strconv.Atoi(power)
	if exponent < -4 || exponent >= significant {
		return 'e', significant - 1
	}
	return 'f', significant - 1 - exponent
}

func (s Spec) appendSign(dst []byte, negative bool) []byte {
	switch {
	case negative:
		return append(dst, '-')
	case s.plus:
		return append(dst, '+')
	case s.space:
		return append(dst, ' ')
	}
	return dst
}

func (s Spec) applyCase(dst []byte, start int) []byte {
	if s.Verb < 'a' {
		copy(dst[start:], bytes.ToUpper(dst[start:]))
	}
	return dst
}

func (s Spec) padNumber(dst []byte, start, digits int) []byte {
	if s.zeros && !s.left {
		return insert(dst, digits, '0', s.Width-(len(dst)-start))
	}
	return s.pad(dst, start)
}

func (s Spec) pad(dst []byte, start int) []byte {
	missing := s.Width - (len(dst) - start)
	if s.left {
		return insert(dst, len(dst), ' ', missing)
	}
	return insert(dst, start, ' ', missing)
}

func insert(dst []byte, at int, filler byte, count int) []byte {
	if count <= 0 {
		return dst
	}
	dst = append(dst, make([]byte, count)...)
	copy(dst[at+count:], dst[at:])
	for i := range count {
		dst[at+i] = filler
	}
	return dst
}
