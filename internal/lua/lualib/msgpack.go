package lualib

import (
	"math"

	"redoubt/internal/lua"
)

// MessagePack's first bytes. Where there are several sizes, these are the
// smallest, and each next byte stands for twice the size.
const (
	packedShortMap    = 0x80
	packedShortArray  = 0x90
	packedShortString = 0xa0
	packedNil         = 0xc0
	packedFalse       = 0xc2
	packedTrue        = 0xc3
	packedFloat32     = 0xca
	packedFloat64     = 0xcb
	packedUint8       = 0xcc
	packedInt8        = 0xd0
	packedString8     = 0xd9
	packedArray16     = 0xdc
	packedMap16       = 0xde
	packedNegative    = 0xe0
)

// maxPackedDepth is where tables become nil, which ends a cycle.
const maxPackedDepth = 16

func newMsgpackLibrary(l *lua.State) *lua.Table {
	library := newLibrary(l, []function{
		{"pack", msgpackPack}, {"unpack", msgpackUnpack}, {"unpack_one", msgpackUnpackOne}, {"unpack_limit", msgpackUnpackLimit},
	})
	library.SetString("_NAME", lua.String("cmsgpack"))
	library.SetString("_VERSION", lua.String("lua-cmsgpack 0.4.0"))
	return library
}

type packer struct {
	l   *lua.State
	out lua.Builder
}

func msgpackPack(l *lua.State) int {
	if l.Top() == 0 {
		l.ArgError(0, "MessagePack pack needs input.")
	}
	if !l.HasRoom(l.Top()) {
		l.ArgError(0, "Too many arguments for MessagePack pack.")
	}
	p := packer{l, l.NewBuilder()}
	for n := 1; n <= l.Top(); n++ {
		p.value(l.Arg(n), 0)
	}
	return l.Return(p.out.Value())
}

func (p *packer) value(v lua.Value, depth int) {
	p.l.Work(4)
	switch kind := v.Type(); {
	case kind == lua.TypeString:
		p.length(len(v.Text()), packedShortString, 32, packedString8, 1)
		p.out.AddString(v.Text())
	case kind == lua.TypeNumber:
		p.number(v.Float())
	case kind == lua.TypeTable && depth < maxPackedDepth:
		p.table(v.Table(), depth+1)
	case kind != lua.TypeBoolean:
		p.out.AddByte(packedNil)
	case v.Truthy():
		p.out.AddByte(packedTrue)
	default:
		p.out.AddByte(packedFalse)
	}
}

func (p *packer) word(tag byte, word uint64, size int) {
	p.out.AddByte(tag)
	addWord(&p.out, word, size, true)
}

// fitted writes word in the first size, from the given one up, that holds magnitude.
func (p *packer) fitted(tag byte, size int, word, magnitude uint64) {
	for magnitude>>(8*size) != 0 {
		tag, size = tag+1, 2*size
	}
	p.word(tag, word, size)
}

// length writes n within the short tag if it is below shortLimit.
func (p *packer) length(n int, shortTag byte, shortLimit int, tag byte, size int) {
	if n < shortLimit {
		p.out.AddByte(shortTag + byte(n))
	} else {
		p.fitted(tag, size, uint64(n), uint64(n))
	}
}

func (p *packer) number(f float64) {
	switch n := lua.Truncate(f); {
	case float64(n) != f && float64(float32(f)) == f:
		p.word(packedFloat32, uint64(math.Float32bits(float32(f))), 4)
	case float64(n) != f:
		p.word(packedFloat64, math.Float64bits(f), 8)
	case -32 <= n && n < 128:
		p.out.AddByte(byte(n))
	case n > 0:
		p.fitted(packedUint8, 1, uint64(n), uint64(n))
	default:
		p.fitted(packedInt8, 1, uint64(n), uint64(^n)<<1)
	}
}

// table writes an array if the keys are exactly those from 1 to their number.
func (p *packer) table(t *lua.Table, depth int) {
	count, last := 0, 0.0
	for key := range t.All() {
		p.l.Work(1)
		count++
		if index := key.Float(); !key.IsNumber() || index < 1 || index != math.Floor(index) {
			last = math.Inf(1)
		} else if index > last {
			last = index
		}
	}
	if last == float64(count) {
		p.length(count, packedShortArray, 16, packedArray16, 2)
		for i := range count {
			p.value(t.GetInt(i+1), depth)
		}
		return
	}
	p.length(count, packedShortMap, 16, packedMap16, 2)
	for key, v := range t.All() {
		p.value(key, depth)
		p.value(v, depth)
	}
}
