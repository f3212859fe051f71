package dict

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
)

type model map[string]string

// verify checks the invariants of d, and that it holds exactly want.
func verify(t *testing.T, d *Dict, want model) {
	t.Helper()
	segments, entries, held := 0, 0, 0
	for first, s := range d.directory.All() {
		_, depth := d.directory.At(first)
		if s.first != first || s.depth != depth || depth > d.deepest || d.segments[s.rank] != s {
			t.Errorf("segment at %x is misplaced", first)
		}
		verifySegment(t, d, s)
		segments, entries, held = segments+1, entries+int(s.load.entries), held+s.bytes()
	}
	if segments != len(d.segments) || entries != d.Len() || held != d.bytes {
		t.Errorf("counted %d segments, %d entries, %d bytes; recorded %d, %d, %d",
			segments, entries, held, len(d.segments), d.Len(), d.bytes)
	}
	got := model{}
	for key, value := range d.All() {
		got[string(key)] = string(value)
	}
	if d.Len() != len(want) || !maps.Equal(got, want) {
		t.Errorf("the dict's %d entries differ from the model's %d", d.Len(), len(want))
	}
}

func verifySegment(t *testing.T, d *Dict, s *segment) {
	t.Helper()
	var counted load
	payload := 0
	for at, slot := range s.slots {
		if slot == vacant {
			continue
		}
		key, value := s.entry(slot)
		counted = counted.plus(loadOf(key, value))
		if slot.isLong() {
			payload += longEntry{key, value}.payload()
		}
		home, _ := d.directory.At(d.hash(key))
		if found, _, ok := s.find(d.hash(key), key); home != s || !ok || found != at {
			t.Errorf("%q cannot be found", key)
		}
	}
	if counted != s.load || payload != s.longPayload || len(s.long) != int(counted.longs) {
		t.Errorf("counted %+v and %d long bytes; recorded %+v and %d", counted, payload, s.load, s.longPayload)
	}
	if !s.slots.holds(int(counted.entries)) || len(s.slots) > d.widest ||
		counted.weight() > maxWeight || cap(s.inline) > maxBufferBytes {
		t.Errorf("%+v in %d slots and %d bytes is out of bounds", counted, len(s.slots), cap(s.inline))
	}
}

// churn makes random changes to d and its model, of which setPercent are writes.
func churn(t *testing.T, random *rand.Rand, d *Dict, want model, steps, setPercent int) {
	t.Helper()
	for range steps {
		n := random.IntN(2000)
		key := fmt.Sprint(n, strings.Repeat("k", [...]int{0, 0, 0, 5, 5, 40, 250, 300}[n%8]))
		if n == 0 {
			key = ""
		}
		old, present := want[key]
		if got, ok := d.Get([]byte(key)); ok != present || string(got) != old {
			t.Fatalf("Get(%q) = %q, %v; want %q, %v", key, got, ok, old, present)
		}
		if random.IntN(100) >= setPercent {
			if d.Delete([]byte(key)) != present {
				t.Fatalf("Delete(%q) = %v", key, !present)
			}
			delete(want, key)
			continue
		}
		value := bytes.Repeat([]byte{byte(random.Uint32())}, [...]int{0, 1, 3, 3, 3, 20, 252, 400}[random.IntN(8)])
		if d.Set([]byte(key), value) == present {
			t.Fatalf("Set(%q) = %v", key, present)
		}
		want[key] = string(value)
		clear(value)
	}
}

func numbered(i int) []byte { return fmt.Appendf(nil, "value:%03d", i) }

func filled(entries int) *Dict {
	d := New()
	for i := range entries {
		d.Set(numbered(i), []byte("abc"))
	}
	return d
}

func TestAgreesWithAMap(t *testing.T) {
	for seed := range uint64(4) {
		random := rand.New(rand.NewPCG(seed, 0))
		d, want := New(), model{}
		for _, setPercent := range []int{90, 50, 5, 0, 60, 0} {
			for range 5 {
				churn(t, random, d, want, 1500, setPercent)
				verify(t, d, want)
			}
		}
	}
}

func TestClonesAreIndependent(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	d, want := New(), model{}
	for round := range 30 {
		clone, cloneWant := d.Clone(), maps.Clone(want)
		var reader sync.WaitGroup
		reader.Go(func() { verify(t, clone, cloneWant) })
		churn(t, random, d, want, 1500, [...]int{90, 50, 0, 0, 0}[round%5])
		reader.Wait()
		verify(t, clone, cloneWant)
		churn(t, random, clone, cloneWant, 1500, 100*(round%2))
		verify(t, clone, cloneWant)
		verify(t, d, want)
	}
}

func TestLongEntriesStayInPlace(t *testing.T) {
	d, key := New(), bytes.Repeat([]byte("k"), 1000)
	d.Set(key, []byte("old"))
	before, _ := d.Random()
	d.Clone()
	for i := range 5000 {
		d.Set(numbered(i), nil)
	}
	d.Set(key, []byte("newer"))
	for i := range 5000 {
		d.Delete(numbered(i))
	}
	if after, _ := d.Random(); &after[0] != &before[0] {
		t.Error("a long key was copied")
	}
}
