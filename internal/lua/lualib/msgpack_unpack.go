package lualib

import (
	"math"

	"redoubt/internal/lua"
)

func msgpackUnpack(l *lua.State) int { return unpackStream(l, 0, 0) }

func msgpackUnpackOne(l *lua.State) int {
	offset := l.OptInteger(2, 0)
	l.SetTop(min(l.Top(), 1))
	return unpackStream(l, 1, offset)
}

func msgpackUnpackLimit(l *lua.State) int {
	limit, offset := l.CheckInteger(2), l.OptInteger(3, 0)
	l.SetTop(1)
	return unpackStream(l, limit, offset)
}

// unpackStream returns the offset to go on from, or -1, and up to limit values.
// With neither a limit nor an offset it returns just the values, all of them.
func unpackStream(l *lua.State, limit, offset int) int {
	data := l.CheckString(1)
	if offset < 0 || limit < 0 {
		// Redis reports the length as the limit.
		l.Errorf("Invalid request to unpack with offset of %d and limit of %d.", int32(offset), len(data))
	}
	if offset > len(data) {
		l.Errorf("Start offset %d greater than input length %d.", int32(offset), len(data))
	}
	u, args := unpacker{l, data[offset:]}, l.Top()
	everything := limit == 0 && offset == 0
	for u.data != "" && (everything || l.Top()-args < limit) {
		u.value(l.Top())
	}
	if everything {
		return l.Top() - args
	}
	l.CheckStack(1, "in function mp_unpack_full")
	if u.data == "" {
		l.SetArg(1, lua.Int(-1))
	} else {
		l.SetArg(1, lua.Int(len(data)-len(u.data)))
	}
	return l.Top()
}

// unpacker builds values on Lua's stack, where they count as memory in use. It
// allocates for the elements that it finds, never for the number that is stated.
type unpacker struct {
	l    *lua.State
	data string // what is left
}

func (u *unpacker) take(size uint64) (taken string) {
	if size > uint64(len(u.data)) {
		u.l.Errorf("Missing bytes in input.")
	}
	taken, u.data = u.data[:size], u.data[size:]
	return taken
}

func (u *unpacker) word(size uint64) uint64 { return readWord(u.take(size), true) }

// checkRoom bounds the depth by the slots that Redis would have on Lua's stack.
func (u *unpacker) checkRoom(slots int, problem string) {
	if slots >= lua.MaxNativeSlots {
		u.l.Errorf("stack overflow (%s)", problem)
	}
}

// value pushes the next value.
func (u *unpacker) value(slots int) {
	u.l.Work(4)
	tag := u.take(1)[0]
	u.checkRoom(slots, "too many return values at once; use unpack_one or unpack_limit instead.")
	switch {
	case tag&0xf0 == packedShortMap:
		u.pairs(uint64(tag-packedShortMap), slots)
	case tag&0xf0 == packedShortArray:
		u.array(uint64(tag-packedShortArray), slots)
	case tag&0xfe == packedMap16:
		u.pairs(u.word(2<<(tag-packedMap16)), slots)
	case tag&0xfe == packedArray16:
		u.array(u.word(2<<(tag-packedArray16)), slots)
	default:
		u.l.Push(u.scalar(tag))
	}
}

func (u *unpacker) scalar(tag byte) lua.Value {
	switch {
	case tag < packedShortMap || tag >= packedNegative:
		return lua.Int(int(int8(tag)))
	case tag < packedNil:
		return u.l.NewString(u.take(uint64(tag - packedShortString)))
	case tag == packedNil:
		return lua.Nil
	case tag == packedFalse || tag == packedTrue:
		return lua.Bool(tag == packedTrue)
	case tag == packedFloat32:
		return lua.Number(float64(math.Float32frombits(uint32(u.word(4)))))
	case tag == packedFloat64:
		return lua.Number(math.Float64frombits(u.word(8)))
	case tag&0xfc == packedUint8: // Redis reads the largest as signed too
		return lua.Number(float64(int64(u.word(1 << (tag - packedUint8)))))
	case tag&0xfc == packedInt8:
		size := 1 << (tag - packedInt8)
		return lua.Number(wordToNumber('i', u.word(uint64(size)), size))
	case tag < packedString8:
		u.l.Errorf("Bad data format in input.")
	}
	return u.l.NewString(u.take(u.word(1 << (tag - packedString8))))
}

func (u *unpacker) array(count uint64, slots int) {
	u.checkRoom(slots+1, "in function mp_decode_to_lua_array")
	for range count {
		u.value(slots + 2)
	}
	gather(u.l, int(count))
}

// key is value, but spares a short string its allocation.
func (u *unpacker) key(slots int) {
	if u.data == "" || u.data[0]&0xe0 != packedShortString || slots >= lua.MaxNativeSlots {
		u.value(slots)
		return
	}
	u.l.Push(u.l.NewKey(u.take(u.word(1) - packedShortString)))
}

func (u *unpacker) pairs(count uint64, slots int) {
	t := u.l.NewTable(0, 0)
	u.l.Push(t.Value())
	for range count {
		u.key(slots + 1)
		u.value(slots + 2)
		storePair(u.l, t)
	}
}
