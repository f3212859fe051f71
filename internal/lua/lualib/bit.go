package lualib

import (
	"fmt"
	"math"
	"math/bits"

	"redoubt/internal/lua"
)

func newBitLibrary(l *lua.State) *lua.Table {
	return newLibrary(l, []function{
		{"tobit", onWord(func(x uint32) uint32 { return x })},
		{"bnot", onWord(func(x uint32) uint32 { return ^x })},
		{"band", onWords(func(x, y uint32) uint32 { return x & y })},
		{"bor", onWords(func(x, y uint32) uint32 { return x | y })},
		{"bxor", onWords(func(x, y uint32) uint32 { return x ^ y })},
		{"lshift", shift(func(x uint32, n int) uint32 { return x << n })},
		{"rshift", shift(func(x uint32, n int) uint32 { return x >> n })},
		{"arshift", shift(func(x uint32, n int) uint32 { return uint32(int32(x) >> n) })},
		{"rol", shift(bits.RotateLeft32)},
		{"ror", shift(func(x uint32, n int) uint32 { return bits.RotateLeft32(x, -n) })},
		{"bswap", onWord(bits.ReverseBytes32)},
		{"tohex", bitToHex},
	})
}

// checkWord rounds argument n to even and keeps its last 32 bits. The addition
// moves them to the end of the float, and is how Redis treats huge numbers too.
func checkWord(l *lua.State, n int) uint32 {
	return uint32(math.Float64bits(l.CheckNumber(n) + (1<<52 + 1<<51)))
}

func returnWord(l *lua.State, x uint32) int { return l.Return(lua.Int(int(int32(x)))) }

func onWord(f func(uint32) uint32) lua.Native {
	return func(l *lua.State) int { return returnWord(l, f(checkWord(l, 1))) }
}

func onWords(f func(x, y uint32) uint32) lua.Native {
	return func(l *lua.State) int {
		l.Work(l.Top())
		x := checkWord(l, 1)
		for n := l.Top(); n > 1; n-- {
			x = f(x, checkWord(l, n))
		}
		return returnWord(l, x)
	}
}

func shift(f func(x uint32, n int) uint32) lua.Native {
	return func(l *lua.State) int { return returnWord(l, f(checkWord(l, 1), int(checkWord(l, 2)%32))) }
}

func bitToHex(l *lua.State) int {
	x, digits, format := checkWord(l, 1), 8, "%08x"
	if l.Top() > 1 {
		digits = int(int32(checkWord(l, 2)))
	}
	if digits < 0 {
		digits, format = -digits, "%08X"
	}
	return l.Return(l.NewString(fmt.Sprintf(format, x)[8-min(digits, 8):]))
}
