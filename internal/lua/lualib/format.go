package lualib

import (
	"strings"

	"redoubt/internal/lua"
	"redoubt/internal/lua/lualib/printf"
)

func stringFormat(l *lua.State) int {
	format, arg := l.CheckString(1), 1
	b := l.NewBuilder()
	var scratch [printf.MaxBytes]byte
	for {
		text, rest, found := strings.Cut(format, "%")
		b.AddString(text)
		if !found {
			return l.Return(b.Value())
		}
		l.Work(8)
		if format, found = strings.CutPrefix(rest, "%"); found {
			b.AddByte('%')
			continue
		}
		if arg++; arg > l.Top() {
			l.ArgError(arg, "no value")
		}
		spec, rest, err := printf.Parse(rest)
		raiseIf(l, err)
		addConversion(l, &b, spec, arg, scratch[:0])
		format = rest
	}
}

func addConversion(l *lua.State, b *lua.Builder, spec printf.Spec, arg int, scratch []byte) {
	switch spec.Verb {
	case 'd', 'i':
		b.AddBytes(spec.AppendSigned(scratch, lua.Truncate(l.CheckNumber(arg))))
	case 'o', 'u', 'x', 'X':
		b.AddBytes(spec.AppendUnsigned(scratch, toUnsigned(l.CheckNumber(arg))))
	case 'e', 'E', 'f', 'g', 'G':
		converted := spec.AppendFloat(scratch, l.CheckNumber(arg))
		l.Work(8 * len(converted))
		b.AddBytes(converted)
	case 'c':
		character := []byte{byte(toInt(l.CheckNumber(arg)))}
		b.AddString(lua.BeforeZero(string(spec.AppendText(scratch, string(character)))))
	case 's':
		const longText = 100 // is copied whole, zeros and all
		text := l.CheckString(arg)
		if spec.Precision >= 0 {
			text = text[:min(len(text), spec.Precision)]
		}
		if len(text) >= longText {
			b.AddString(text)
		} else {
			b.AddBytes(spec.AppendText(scratch, lua.BeforeZero(text)))
		}
	case 'q':
		addQuoted(l, b, l.CheckString(arg), &luaEscapes)
	default:
		l.Errorf("invalid option '%%%s' to 'format'", lua.BeforeZero(string([]byte{spec.Verb})))
	}
}

var luaEscapes = [256]string{0: `\000`, '\n': "\\\n", '\r': `\r`, '"': `\"`, '\\': `\\`}

// addQuoted appends text in double quotes, replacing the bytes that have an escape.
func addQuoted(l *lua.State, b *lua.Builder, text string, escapes *[256]string) {
	l.Work(len(text) / 4)
	b.AddByte('"')
	start := 0
	for i := range len(text) {
		if escape := escapes[text[i]]; escape != "" {
			l.Work(1)
			b.AddString(text[start:i])
			b.AddString(escape)
			start = i + 1
		}
	}
	b.AddString(text[start:])
	b.AddByte('"')
}
