package sample

import (
	"iter"
	"math"
	"strconv"
	"testing"

	"redoubt/internal/types/dict"
)

func repeating(source Source, count int) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		draw := Drawer(source, count)
		for range count {
			if !yield(draw()) {
				return
			}
		}
	}
}

func TestSamplesAreCompleteAndFair(t *testing.T) {
	for _, test := range []struct {
		draw           func(Source, int) iter.Seq2[[]byte, []byte]
		entries, count int
		distinct       bool
	}{
		{Distinct, 10, 3, true},
		{Distinct, 10, math.MaxInt, true},
		{Distinct, 600, 50, true},
		{Distinct, 600, 400, true},
		{repeating, 10, 3, false},
		{repeating, 10, 100, false},
		{repeating, 600, 700, false},
	} {
		source, size := dict.New(), test.count
		for i := range test.entries {
			source.Set([]byte(strconv.Itoa(i)), []byte(strconv.Itoa(i)))
		}
		if test.distinct {
			size = min(size, test.entries)
		}
		rounds, total := 300*test.entries/size, map[string]int{}
		for range rounds {
			seen, drawn := map[string]bool{}, 0
			for key, value := range test.draw(source, test.count) {
				if string(key) != string(value) || test.distinct && seen[string(key)] {
					t.Fatalf("%+v: drew %q, %q", test, key, value)
				}
				seen[string(key)] = true
				total[string(key)]++
				drawn++
			}
			if drawn != size {
				t.Fatalf("%+v: drew %d", test, drawn)
			}
		}
		for key := range source.All() {
			if draws := total[string(key)]; draws < 170 || draws > 430 {
				t.Errorf("%+v: %s was drawn %d times, want about 300", test, key, draws)
			}
		}
	}
}
