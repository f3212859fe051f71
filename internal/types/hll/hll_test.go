package hll

import (
	"bytes"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

func registersOf(t *testing.T, s *Sketch) *Registers {
	t.Helper()
	var r Registers
	if err := r.Merge(s); err != nil {
		t.Fatalf("%v: %x", err, s.Bytes())
	}
	return &r
}

func TestRaisingEqualsAnArray(t *testing.T) {
	for seed := range uint64(60) {
		rng := rand.New(rand.NewPCG(seed, 0))
		// A narrow stretch and few values make runs that must be split and joined.
		width, values := []int{12, 300, RegisterCount}[seed%3], []int{2, 2, 32, 51}[seed%4]
		start, limit := rng.IntN(2)*(RegisterCount-width), []int{0, 100, 3000}[rng.IntN(3)]
		s, model := Empty(nil), Registers{}
		for step := range 400 {
			index, value := start+rng.IntN(width), uint8(1+rng.IntN(values))
			if raised, err := s.raise(index, value, limit); err != nil || raised != (value > model[index]) {
				t.Fatalf("seed %d: raising register %d from %d to %d: %v, %v", seed, index, model[index], value, raised, err)
			}
			if model[index] = max(model[index], value); step%10 == 9 && *registersOf(t, &s) != model {
				t.Fatalf("seed %d: the registers are wrong by step %d", seed, step)
			}
			if !s.IsDense() && len(s.Bytes()) > limit {
				t.Fatalf("seed %d: %d sparse bytes under a limit of %d", seed, len(s.Bytes()), limit)
			}
		}
	}
}

func filled(t *testing.T, from, to, maxSparseBytes int) *Sketch {
	t.Helper()
	s := Empty(nil)
	for i := from; i < to; i++ {
		if _, err := s.Add([]byte("element "+strconv.Itoa(i)), maxSparseBytes); err != nil {
			t.Fatal(err)
		}
	}
	return &s
}

func TestAUnionIsTheSketchOfAllElements(t *testing.T) {
	for _, size := range []int{3, 900, 30_000} {
		for _, limit := range []int{0, 3000} {
			left, right, whole := filled(t, 0, size, limit), filled(t, size/2, 2*size, 3000), filled(t, 0, 2*size, 0)
			union := registersOf(t, right)
			if err := union.Merge(left); err != nil || *union != *registersOf(t, whole) {
				t.Errorf("size %d, limit %d: Merge is wrong: %v", size, limit, err)
			}
			if err := left.Absorb(registersOf(t, right), 3000); err != nil || *registersOf(t, left) != *union {
				t.Errorf("size %d, limit %d: Absorb is wrong: %v", size, limit, err)
			}
		}
	}
}

func TestEstimatesAreCloseAndRememberedRightly(t *testing.T) {
	memo := new(Memo)
	for size := 1; size < 300_000; size *= 3 {
		s := filled(t, 0, size, 3000)
		want := registersOf(t, s).Estimate()
		if math.Abs(float64(want)/float64(size)-1) > 0.03 {
			t.Errorf("%d elements were estimated as %d", size, want)
		}
		for range 2 {
			if got, err := memo.Count(s); got != want || err != nil {
				t.Errorf("the memo counts %d elements as %d, %v, want %d", size, got, err, want)
			}
		}
	}
}

func TestDamageNeverPanicsOrWritesToTheOriginal(t *testing.T) {
	rng, refusals := rand.New(rand.NewPCG(1, 0)), 0
	sound := [][]byte{filled(t, 0, 0, 3000).Bytes(), filled(t, 0, 40, 3000).Bytes(), filled(t, 0, 40, 0).Bytes()}
	for range 3000 {
		value := bytes.Clone(sound[rng.IntN(len(sound))])
		if rng.IntN(2) == 0 {
			value = append(value[:rng.IntN(len(value)+1)], byte(rng.Uint32()))
		}
		value[rng.IntN(len(value))] = byte(rng.Uint32())
		original := bytes.Clone(value)
		s, err := Open(value, nil)
		if err != nil {
			continue
		}
		var r Registers
		corrupt := r.Merge(&s) != nil
		r.Estimate()
		for i := 0; i < 20 && err == nil; i++ {
			_, err = s.Add([]byte{byte(rng.Uint32())}, 130)
		}
		if err != nil {
			refusals++
		}
		if err != nil && !corrupt || !bytes.Equal(value, original) {
			t.Fatalf("%x became %x, with the error %v", original, value, err)
		}
	}
	if refusals == 0 {
		t.Error("no damage was ever noticed")
	}
}
