// Package lualib has the libraries that Redis gives to scripts: string, table,
// math, os.clock, bit, struct, cjson and cmsgpack. Their results and the texts of
// their errors are those of Redis on x86-64, C's integer conversions included.
//
// A function charges memory before it allocates, and counts work in every loop
// whose length a script chooses. Only the encoders and decoders recurse on their
// input, and they stop where Lua's stack of 8000 values would be full.
//
// Redis lets a script's cjson settings and random seed reach every later
// script. That was rejected: here Reset undoes both.
package lualib

import "redoubt/internal/lua"

// Libraries is what the libraries of one State remember between calls.
type Libraries struct {
	json     jsonSettings
	random   randomNumbers
	patterns patterns
}

// Open adds the libraries to the globals of l, and gives strings their methods.
// The strings' metatable is read-only; the libraries' tables are not yet.
func Open(l *lua.State) *Libraries {
	libs := &Libraries{}
	libs.Reset()
	globals := l.Globals()
	globals.SetString("table", newTableLibrary(l).Value())
	globals.SetString("string", newStringLibrary(l, &libs.patterns).Value())
	globals.SetString("math", newMathLibrary(l, &libs.random).Value())
	globals.SetString("os", newLibrary(l, []function{{"clock", osClock}}).Value())
	globals.SetString("cjson", newJSONLibrary(l, &libs.json).Value())
	globals.SetString("struct", newStructLibrary(l).Value())
	globals.SetString("cmsgpack", newMsgpackLibrary(l).Value())
	globals.SetString("bit", newBitLibrary(l).Value())
	return libs
}

// Reset undoes whatever a script has set. Call it before each run.
func (libs *Libraries) Reset() {
	libs.json = defaultJSONSettings
	libs.random = randomNumbers{}
}

type function struct {
	name   string
	native lua.Native
}

func newLibrary(l *lua.State, functions []function) *lua.Table {
	library := l.NewTable(0, len(functions))
	for _, f := range functions {
		library.Register(f.name, f.native)
	}
	return library
}

func raiseIf(l *lua.State, err error) {
	if err != nil {
		l.Errorf("%s", err)
	}
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func isAlphanumeric(b byte) bool { return isDigit(b) || 'a' <= b|0x20 && b|0x20 <= 'z' }

// toUnsigned converts as C does on x86-64.
func toUnsigned(f float64) uint64 {
	if f >= 1<<63 {
		return uint64(lua.Truncate(f-(1<<63))) ^ 1<<63
	}
	return uint64(lua.Truncate(f))
}

// toInt converts as C does on x86-64.
func toInt(f float64) int {
	const least = -1 << 31
	if f > least && f < -least {
		return int(f)
	}
	return least
}

// addText appends v if it is a string or a number.
func addText(b *lua.Builder, v lua.Value) bool {
	if v.IsNumber() {
		b.AddNumber(v.Float())
		return true
	}
	b.AddString(v.Text())
	return v.IsString()
}
