package lualib

import (
	"slices"
	"strings"

	"redoubt/internal/lua"
)

func newStringLibrary(l *lua.State, p *patterns) *lua.Table {
	p.matcher.Work = l.Work
	library := newLibrary(l, []function{
		{"byte", stringByte}, {"char", stringChar}, {"dump", stringDump}, {"find", p.find},
		{"format", stringFormat}, {"gfind", p.gmatch}, {"gmatch", p.gmatch}, {"gsub", p.gsub},
		{"len", stringLen}, {"lower", changeCase('A', 'Z')}, {"match", p.match}, {"rep", stringRep},
		{"reverse", stringReverse}, {"sub", stringSub}, {"upper", changeCase('a', 'z')},
	})
	library.SetString("gfind", library.GetString("gmatch"))
	meta := l.NewTable(0, 1)
	meta.SetString("__index", library.Value())
	meta.SetReadOnly(true)
	l.SetStringMetatable(meta)
	return library
}

// absolute turns a position that counts back from the end into one that counts from 1.
func absolute(position int, text string) int {
	if position < 0 {
		return max(0, position+len(text)+1)
	}
	return position
}

// between returns the bytes from first to last, as far as there are any.
func between(text string, first, last int) string {
	first, last = max(first, 1), min(last, len(text))
	if first > last {
		return ""
	}
	return text[first-1 : last]
}

func stringLen(l *lua.State) int { return l.Return(lua.Int(len(l.CheckString(1)))) }

func stringSub(l *lua.State) int {
	text := l.CheckString(1)
	part := between(text, absolute(l.CheckInteger(2), text), absolute(l.OptInteger(3, -1), text))
	if len(part) == len(text) {
		return l.Return(l.Arg(1))
	}
	return l.Return(l.NewString(part))
}

func stringByte(l *lua.State) int {
	text := l.CheckString(1)
	first := absolute(l.OptInteger(2, 1), text)
	part := between(text, first, absolute(l.OptInteger(3, first), text))
	l.CheckStack(len(part), "string slice too long")
	for i := range len(part) {
		l.Push(lua.Int(int(part[i])))
	}
	return len(part)
}

func stringChar(l *lua.State) int {
	l.Work(l.Top())
	b := l.NewBuilder()
	for n := 1; n <= l.Top(); n++ {
		code := l.CheckInt(n)
		if code < 0 || code > 255 {
			l.ArgError(n, "invalid value")
		}
		b.AddByte(byte(code))
	}
	return l.Return(b.Value())
}

func stringRep(l *lua.State) int {
	text, count := l.CheckString(1), max(0, l.CheckInt(2))
	if count > 0 && len(text) > lua.MaxStringBytes/count {
		l.Raise(lua.String("not enough memory"))
	}
	l.Charge(len(text) * count)
	l.Work(1) // so that the hook hears of the copying before it is done
	return l.Return(lua.String(strings.Repeat(text, count)))
}

// rewrite returns the first argument as changed in place.
func rewrite(l *lua.State, change func(text []byte)) int {
	text := l.CheckString(1)
	l.Work(len(text) / 2)
	b := l.NewBuilder()
	b.AddString(text)
	change(b.Bytes())
	return l.Return(b.Value())
}

func stringReverse(l *lua.State) int { return rewrite(l, slices.Reverse[[]byte]) }

// changeCase flips the case of the letters from first to last.
func changeCase(first, last byte) lua.Native {
	flip := func(text []byte) {
		for i, c := range text {
			if first <= c && c <= last {
				text[i] ^= 'a' - 'A'
			}
		}
	}
	return func(l *lua.State) int { return rewrite(l, flip) }
}

// stringDump gives only the signature of Lua 5.1's bytecode. Redis refuses to
// load bytecode, so no script can use the rest.
func stringDump(l *lua.State) int {
	if l.CheckFunction(1).IsNative() {
		l.Errorf("unable to dump given function")
	}
	return l.Return(lua.String("\x1bLua\x51"))
}
