package hash

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"redoubt/internal/types"
)

type pair struct{ field, value string }

// model is a hash as a list, in the order of insertion.
type model struct {
	pairs    []pair
	outgrown bool
}

func (m *model) index(field string) int {
	return slices.IndexFunc(m.pairs, func(p pair) bool { return p.field == field })
}

func (m *model) set(p pair, limits *types.Limits) {
	if i := m.index(p.field); i >= 0 {
		m.pairs[i] = p
	} else {
		m.pairs = append(m.pairs, p)
	}
	if len(m.pairs) > limits.HashEntries || max(len(p.field), len(p.value)) > limits.HashValueBytes {
		m.outgrown = true
	}
}

func (m *model) verify(t *testing.T, h *Hash) {
	t.Helper()
	var all, scanned []pair
	for field, value := range h.All() {
		all = append(all, pair{string(field), string(value)})
	}
	visit := func(field, value []byte) { scanned = append(scanned, pair{string(field), string(value)}) }
	for cursor := h.Scan(0, 20, visit); cursor != 0; {
		cursor = h.Scan(cursor, 20, visit)
	}
	want := slices.Clone(m.pairs)
	if m.outgrown {
		for _, pairs := range [][]pair{all, scanned, want} {
			slices.SortFunc(pairs, func(a, b pair) int { return strings.Compare(a.field, b.field) })
		}
	}
	_, packed := h.Packed()
	if packed == m.outgrown || h.Len() != len(want) || !slices.Equal(all, want) || !slices.Equal(scanned, want) {
		t.Fatalf("a %s of %d: %q, scanned as %q; want %+v", h.Encoding(), h.Len(), all, scanned, m)
	}
	if len(want) > 0 {
		if field, value := h.Random(); !slices.Contains(want, pair{string(field), string(value)}) {
			t.Fatalf("Random() = %q, %q", field, value)
		}
	}
}

func step(t *testing.T, random *rand.Rand, h *Hash, m *model, limits *types.Limits, setPercent int) {
	t.Helper()
	// Values look like fields, which a lookup must not take them for.
	name := func() string { return strings.TrimPrefix(fmt.Sprint(random.IntN(100)), "0") }
	p := pair{name(), name()}
	if random.IntN(50) == 0 {
		p.value = strings.Repeat("v", [...]int{64, 65, 127, 128, 300}[random.IntN(5)])
	}
	i := m.index(p.field)
	if value, ok := h.Get([]byte(p.field)); ok != (i >= 0) || ok && string(value) != m.pairs[i].value {
		t.Fatalf("Get(%q) = %q, %v; want %+v", p.field, value, ok, m)
	}
	var found bool
	if random.IntN(100) < setPercent {
		found = !h.Set([]byte(p.field), []byte(p.value), limits)
		m.set(p, limits)
	} else if found = h.Delete([]byte(p.field)); i >= 0 {
		m.pairs = slices.Delete(m.pairs, i, i+1)
	}
	if found != (i >= 0) {
		t.Fatalf("a change of %q reports found = %v", p.field, found)
	}
}

func TestAgreesWithAList(t *testing.T) {
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 0))
		limits := &types.Limits{HashEntries: [...]int{0, 30, 512}[seed%3], HashValueBytes: [...]int{64, 1000}[seed%2]}
		h, m := new(Hash), new(model)
		for _, setPercent := range []int{90, 0, 50} {
			clone, cloned := h.Clone().(*Hash), model{slices.Clone(m.pairs), m.outgrown}
			for range 500 {
				step(t, random, h, m, limits, setPercent)
				if packed, ok := h.Packed(); ok && random.IntN(2) == 0 {
					h = new(Hash)
					h.Reset(slices.Clip(slices.Clone(packed)))
				}
				m.verify(t, h)
			}
			cloned.verify(t, clone)
		}
	}
}

func TestShortFieldsCostOneByteEach(t *testing.T) {
	var h Hash
	for i := range 10 {
		h.Set(fmt.Appendf(nil, "field%d", i), []byte("abc"), &types.DefaultLimits)
	}
	if want := 1 + 10*(1+6+1+3); h.Bytes() != want {
		t.Errorf("Bytes() = %d, want %d", h.Bytes(), want)
	}
}

func TestPackedChangesDoNotAllocate(t *testing.T) {
	var h Hash
	buffer, field := make([]byte, 0, 64), []byte("field")
	allocations := testing.AllocsPerRun(10, func() {
		h.Reset(buffer)
		h.Set(field, []byte("short"), &types.DefaultLimits)
		h.Set([]byte("other"), nil, &types.DefaultLimits)
		h.Set(field, []byte("rather longer"), &types.DefaultLimits)
		h.Delete(field)
	})
	if allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}
