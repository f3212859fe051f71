package lualib

import (
	"math"
	"math/rand/v2"

	"redoubt/internal/lua"
)

// rand48 is the state of POSIX's lrand48.
type rand48 uint64

func seedRand48(seed uint32) rand48 { return rand48(seed)<<16 | 0x330e }

func (r rand48) next() rand48 { return (r*0x5deece66d + 11) % (1 << 48) }

// randomNumbers gives Redis's sequence for a seed. Without one it starts anywhere:
// a sequence that scripts shared would let each move and foresee another's numbers.
type randomNumbers struct {
	state  rand48
	seeded bool
}

// draw returns a number that is at least 0 and less than 1.
func (r *randomNumbers) draw() float64 {
	if !r.seeded {
		*r = randomNumbers{rand48(rand.Uint64()), true} //nolint:gosec // Lua promises no secrecy
	}
	r.state = r.state.next()
	return float64(r.state>>17%math.MaxInt32) / math.MaxInt32
}

func (r *randomNumbers) random(l *lua.State) int {
	fraction, low := r.draw(), 1
	switch l.Top() {
	case 0:
		return l.Return(lua.Number(fraction))
	case 1:
	case 2:
		low = l.CheckInt(1)
	default:
		l.Errorf("wrong number of arguments")
	}
	high := l.CheckInt(l.Top())
	if low > high {
		l.ArgError(l.Top(), "interval is empty")
	}
	return l.Return(lua.Number(math.Floor(fraction*float64(int32(high-low+1))) + float64(low)))
}

func (r *randomNumbers) randomseed(l *lua.State) int {
	*r = randomNumbers{seedRand48(uint32(l.CheckInt(1))), true}
	return 0
}
