package flat

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// The lengths and the count cross the sizes at which a varint gains a byte.
func TestAgreesWithASlice(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var packed Strings
	var want []string
	for step := 0; step < 1000 || len(want) > 0; step++ {
		text := strings.Repeat(string(rune('a'+random.IntN(3))), [...]int{0, 1, 2, 127, 128, 16383, 16384}[random.IntN(7)])
		i := random.IntN(max(len(want), 1))
		offset := packed.Skip(packed.First(), i)
		switch choice := random.IntN(4); {
		case len(want) == 0 || choice < 2 && step < 1000:
			packed.Append([]byte(text))
			want = append(want, text)
		case choice == 2:
			packed.Replace(offset, []byte(text))
			want[i] = text
		default:
			packed.Delete(offset, 1)
			want = slices.Delete(want, i, i+1)
		}
		offset = packed.First()
		for i := range want {
			got, next := packed.At(offset)
			if string(got) != want[i] {
				t.Fatalf("step %d: string %d differs", step, i)
			}
			offset = next
		}
		if packed.Len() != len(want) || offset != len(packed) {
			t.Fatalf("step %d: %d strings end at %d of %d; want %d", step, packed.Len(), offset, len(packed), len(want))
		}
		i = slices.Index(want, text)
		if offset, found := packed.Find([]byte(text), 1); found != (i >= 0) || found && offset != packed.Skip(packed.First(), i) {
			t.Fatalf("step %d: Find = %d, %v; want string %d", step, offset, found, i)
		}
	}
	if len(packed) > 0 {
		t.Errorf("the empty sequence is %q", packed)
	}
}
