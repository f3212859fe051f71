package bitmap

import (
	"bytes"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

// randomString has long stretches of equal bits, which the word loops skip.
func randomString(rng *rand.Rand) []byte {
	b := bytes.Repeat([]byte{byte(-rng.IntN(2))}, rng.IntN(40))
	for range rng.IntN(1 + len(b)) {
		b[rng.IntN(len(b))] = byte(rng.Uint32())
	}
	return b
}

func bitAt(b []byte, at int64) int64 {
	if at/8 >= int64(len(b)) {
		return 0
	}
	return int64(b[at/8] >> (7 - at%8) & 1)
}

func TestCountAndFindEqualAWalk(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	for range 20_000 {
		b, wanted := randomString(rng), rng.Int64N(2)
		to := rng.Int64N(int64(len(b))*8 + 1)
		from := rng.Int64N(to + 1)
		count, first := int64(0), int64(-1)
		for at := to - 1; at >= from; at-- {
			if count += bitAt(b, at); bitAt(b, at) == wanted {
				first = at
			}
		}
		if got := Count(b, from, to); got != count {
			t.Fatalf("Count(%x, %d, %d) = %d, want %d", b, from, to, got, count)
		}
		if got, found := Find(b, wanted == 1, from, to); found != (first >= 0) || found && got != first {
			t.Fatalf("Find(%x, %d, %d, %d) = %d, %v, want %d", b, wanted, from, to, got, found, first)
		}
	}
}

func TestCombiningEqualsAWalk(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 0))
	for range 2000 {
		a, b := randomString(rng), randomString(rng)
		and, or, xor, not := And(bytes.Clone(a), b), Or(bytes.Clone(a), b), Xor(bytes.Clone(a), b), bytes.Clone(a)
		Invert(not)
		for at := range int64(max(len(a), len(b)) * 8) {
			x, y := bitAt(a, at), bitAt(b, at)
			if bitAt(and, at) != x&y || bitAt(or, at) != x|y || bitAt(xor, at) != x^y || at/8 < int64(len(a)) && bitAt(not, at) == x {
				t.Fatalf("bit %d of %x and %x: and %x, or %x, xor %x, not %x", at, a, b, and, or, xor, not)
			}
		}
	}
}

func randomField(rng *rand.Rand) Field {
	f := Field{Offset: rng.Int64N(300), Width: 1 + rng.Int64N(64), Signed: rng.IntN(2) == 0}
	f.Signed = f.Signed || f.Width == 64
	return f
}

func TestAFieldHoldsItsValueAndTouchesNothingElse(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 0))
	for range 5000 {
		old, f := randomString(rng), randomField(rng)
		value, _ := f.Fit(int64(rng.Uint64()), Wrap)
		b := append(bytes.Clone(old), make([]byte, max(0, int(f.EndByte())-len(old)))...)
		copy(b[f.FirstByte():], f.With(old, value, new(Window)))
		for at := range int64(len(b) * 8) {
			want := bitAt(old, at)
			if fromEnd := f.Offset + f.Width - 1 - at; at >= f.Offset && fromEnd >= 0 {
				want = value >> fromEnd & 1
			}
			if bitAt(b, at) != want {
				t.Fatalf("%+v = %d turns %x into %x: bit %d is wrong", f, value, old, b, at)
			}
		}
		if got := f.Get(b); got != value {
			t.Fatalf("%+v of %x = %d, want %d", f, b, got, value)
		}
	}
}

func TestAddEqualsExactArithmetic(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 0))
	for range 20_000 {
		f, overflow := randomField(rng), Overflow(rng.IntN(3))
		value, _ := f.Fit(int64(rng.Uint64()), Wrap)
		increment := []int64{int64(rng.Uint64()) >> rng.IntN(64), 0, math.MinInt64, math.MaxInt64}[rng.IntN(4)]

		size, least := new(big.Int).Lsh(big.NewInt(1), uint(f.Width)), new(big.Int)
		if f.Signed {
			least.Rsh(size, 1).Neg(least)
		}
		above := big.NewInt(value) // the sum, counted from the least value
		above.Add(above, big.NewInt(increment)).Sub(above, least)
		fits := above.Sign() >= 0 && above.Cmp(size) < 0
		switch {
		case fits || overflow != Saturate:
			above.Mod(above, size)
		case above.Sign() < 0:
			above.SetInt64(0)
		default:
			above.Sub(size, big.NewInt(1))
		}
		want := above.Add(above, least).Int64()
		if got, ok := f.Add(value, increment, overflow); ok != (fits || overflow != Fail) || ok && got != want {
			t.Fatalf("%+v: %d + %d with overflow %d = %d, %v, want %d", f, value, increment, overflow, got, ok, want)
		}
	}
}
