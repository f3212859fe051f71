package lualib

import (
	"math"
	"strings"

	"redoubt/internal/lua"
)

func newStructLibrary(l *lua.State) *lua.Table {
	return newLibrary(l, []function{{"pack", structPack}, {"unpack", structUnpack}, {"size", structSize}})
}

// layout reads the format that is a struct function's first argument.
type layout struct {
	l         *lua.State
	format    string // what is left of it
	bigEndian bool
	alignment int
}

func newLayout(l *lua.State) layout {
	format := l.CheckString(1)
	l.Work(len(format))
	return layout{l: l, format: lua.BeforeZero(format), alignment: 1}
}

// next reads an option, which at the given offset needs padding before it.
func (y *layout) next(offset int) (option byte, size, padding int) {
	const maxIntegerBytes = 32
	y.l.Work(4)
	option, y.format = y.format[0], y.format[1:]
	switch option {
	case 'c':
		return option, y.number(1), 0
	case 'b', 'B', 'x':
		size = 1
	case 'h', 'H':
		size = 2
	case 'f':
		size = 4
	case 'l', 'L', 'T', 'd':
		size = 8
	case 'i', 'I':
		if size = y.number(4); size > maxIntegerBytes {
			y.l.Errorf("integral size %d is larger than limit of %d", size, maxIntegerBytes)
		}
	}
	mask := max(0, min(size, y.alignment)-1)
	return option, size, (mask + 1 - offset&mask) & mask
}

func (y *layout) number(otherwise int) int {
	if y.format == "" || !isDigit(y.format[0]) {
		return otherwise
	}
	n := 0
	for ; y.format != "" && isDigit(y.format[0]); y.format = y.format[1:] {
		if n = n*10 + int(y.format[0]-'0'); n > math.MaxInt32 {
			y.l.Errorf("integral size overflow")
		}
	}
	return n
}

// set applies an option that stands for no data.
func (y *layout) set(option byte) {
	switch option {
	case ' ':
	case '<', '>':
		y.bigEndian = option == '>'
	case '!':
		if y.alignment = y.number(8); y.alignment == 0 || y.alignment&(y.alignment-1) != 0 {
			y.l.Errorf("alignment %d is not a power of 2", y.alignment)
		}
	default:
		y.l.ArgError(1, "invalid format option '"+string([]byte{option})+"'")
	}
}

// addWord appends the last size bytes of word, with zeros beyond its eight.
func addWord(b *lua.Builder, word uint64, size int, bigEndian bool) {
	for i := range size {
		b.AddByte(byte(word >> bitOffset(i, size, bigEndian)))
	}
}

// readWord keeps the eight least significant bytes of data.
func readWord(data string, bigEndian bool) (word uint64) {
	for i := range len(data) {
		word |= uint64(data[i]) << bitOffset(i, len(data), bigEndian)
	}
	return word
}

func bitOffset(i, size int, bigEndian bool) int {
	if bigEndian {
		return 8 * (size - 1 - i)
	}
	return 8 * i
}

func structPack(l *lua.State) int {
	y, arg := newLayout(l), 1
	l.Push(lua.Nil) // so that a missing argument is reported as nil, as in Redis
	b := l.NewBuilder()
	for y.format != "" {
		option, size, padding := y.next(b.Len())
		addWord(&b, 0, padding, false)
		switch option {
		case 'x':
			b.AddByte(0)
		case 'b', 'B', 'h', 'H', 'i', 'I', 'l', 'L', 'T', 'f', 'd':
			arg++
			addWord(&b, numberToWord(option, l.CheckNumber(arg)), size, y.bigEndian)
		case 's':
			arg++
			b.AddString(l.CheckString(arg))
			b.AddByte(0)
		case 'c':
			arg++
			text := l.CheckString(arg)
			if len(text) < size {
				l.ArgError(arg+1, "string too short") // Redis blames the next one
			}
			if size > 0 {
				text = text[:size]
			}
			b.AddString(text)
		default:
			y.set(option)
		}
	}
	return l.Return(b.Value())
}

func numberToWord(option byte, f float64) uint64 {
	switch option {
	case 'f':
		return uint64(math.Float32bits(float32(f)))
	case 'd':
		return math.Float64bits(f)
	}
	return toUnsigned(f)
}

func wordToNumber(option byte, word uint64, size int) float64 {
	switch option {
	case 'f':
		return float64(math.Float32frombits(uint32(word)))
	case 'd':
		return math.Float64frombits(word)
	case 'b', 'h', 'i', 'l':
		// Past eight bytes the position of the sign wraps round, as x86's shifts do.
		if sign := ^uint64(0) << ((8*size - 1) & 63); word&sign != 0 {
			word |= sign
		}
		return float64(int64(word))
	}
	return float64(word)
}

func structUnpack(l *lua.State) int {
	y, data, offset := newLayout(l), l.CheckString(2), l.OptInteger(3, 1)-1
	if offset == -1 {
		l.ArgError(3, "offset must be 1 or greater")
	}
	field := func(size int) string {
		if offset < 0 || size < 0 || size > len(data)-offset {
			l.ArgError(2, "data string too short")
		}
		return data[offset : offset+size]
	}
	args := l.Top()
	for y.format != "" {
		option, size, padding := y.next(offset)
		offset += padding
		bytes := field(size)
		l.CheckStack(2, "too many results")
		switch option {
		case 'x':
		case 'b', 'B', 'h', 'H', 'i', 'I', 'l', 'L', 'T', 'f', 'd':
			l.Push(lua.Number(wordToNumber(option, readWord(bytes, y.bigEndian), size)))
		case 's':
			text, _, ended := strings.Cut(data[offset:], "\x00")
			if !ended {
				l.Errorf("unfinished string in data")
			}
			size = len(text) + 1
			l.Push(l.NewString(text))
		case 'c':
			if size == 0 {
				size = popSize(l, args)
			}
			l.Push(l.NewString(field(size)))
		default:
			y.set(option)
		}
		offset += size
	}
	l.Push(lua.Int(offset + 1))
	return l.Top() - args
}

// popSize takes back the last result, which is the length for "c0".
func popSize(l *lua.State, args int) int {
	size, isNumber := l.ToNumber(l.Arg(l.Top()))
	if l.Top() == args || !isNumber {
		l.Errorf("format 'c0' needs a previous size")
	}
	l.Pop()
	return int(toUnsigned(size))
}

func structSize(l *lua.State) int {
	y, total := newLayout(l), 0
	for y.format != "" {
		option, size, padding := y.next(total)
		total += padding + size
		switch {
		case option == 's':
			l.ArgError(1, "option 's' has no fixed size")
		case option == 'c' && size == 0:
			l.ArgError(1, "option 'c0' has no fixed size")
		case !isAlphanumeric(option):
			y.set(option)
		}
	}
	return l.Return(lua.Int(total))
}
