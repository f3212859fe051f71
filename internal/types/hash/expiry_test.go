package hash

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"redoubt/internal/types"
)

type timedField struct {
	name, value string
	atMs        int64
}

// timedModel is in the order of insertion.
type timedModel []timedField

func (m timedModel) verify(t *testing.T, h *Hash) {
	t.Helper()
	var got timedModel
	for entry := range h.Entries() {
		got = append(got, timedField{string(entry.Field), string(entry.Value), entry.ExpiresAtMs})
	}
	want, nextMs := slices.Clone(m), Never
	if h.table != nil {
		byName := func(a, b timedField) int { return strings.Compare(a.name, b.name) }
		slices.SortFunc(got, byName)
		slices.SortFunc(want, byName)
	}
	for _, f := range m {
		if value, _ := h.Get([]byte(f.name)); string(value) != f.value || h.ExpiresAtMs([]byte(f.name)) != f.atMs {
			t.Fatalf("%+v is %q until %d", f, value, h.ExpiresAtMs([]byte(f.name)))
		}
		if f.atMs != Never && (nextMs == Never || f.atMs < nextMs) {
			nextMs = f.atMs
		}
	}
	_, packed := h.Packed()
	if !slices.Equal(got, want) || h.Len() != len(m) || h.NextExpiryMs() != nextMs || packed != (h.table == nil && nextMs == Never) {
		t.Fatalf("a %s of %d, next due at %d:\n got %v\nwant %v", h.Encoding(), h.Len(), h.NextExpiryMs(), got, want)
	}
}

func (m timedModel) expire(t *testing.T, h *Hash, nowMs int64) timedModel {
	t.Helper()
	var got, want []string
	for _, name := range h.RemoveExpired(nowMs, math.MaxInt) {
		got = append(got, string(name))
	}
	m = slices.DeleteFunc(m, func(f timedField) bool {
		expired := f.atMs != Never && f.atMs < nowMs
		if expired {
			want = append(want, f.name)
		}
		return expired
	})
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Fatalf("at %d, %q expired; want %q", nowMs, got, want)
	}
	return m
}

func (m timedModel) change(random *rand.Rand, h *Hash, f timedField, limits *types.Limits) timedModel {
	i := slices.IndexFunc(m, func(other timedField) bool { return other.name == f.name })
	switch choice := random.IntN(8); {
	case choice == 0:
		if h.Delete([]byte(f.name)); i >= 0 {
			return slices.Delete(m, i, i+1)
		}
	case choice <= 2 && i >= 0:
		h.SetExpiry([]byte(f.name), f.atMs)
		m[i].atMs = f.atMs
	case choice == 3 && i >= 0:
		h.SetUntil([]byte(f.name), []byte(f.value), Unchanged, limits)
		m[i].value = f.value
	default:
		if h.SetUntil([]byte(f.name), []byte(f.value), f.atMs, limits); i < 0 {
			return append(m, f)
		}
		m[i] = f
	}
	return m
}

func TestTimesAgreeWithAList(t *testing.T) {
	for seed := range uint64(8) {
		random := rand.New(rand.NewPCG(seed, 0))
		limits := &types.Limits{HashEntries: [...]int{512, 3}[seed%2], HashValueBytes: 64}
		names := [...]int{2, 6, 40, 300}[seed/2]
		h, m, nowMs := new(Hash), timedModel(nil), LatestMs-10_000
		for range 10 {
			clone, cloned := h.Clone().(*Hash), slices.Clone(m)
			for step := range 150 {
				f := timedField{name: fmt.Sprint(random.IntN(names)), value: strings.Repeat("1", random.IntN(8))}
				if nowMs++; random.IntN(4) > 0 {
					f.atMs = nowMs + random.Int64N(int64(10*names))
				}
				if m = m.change(random, h, f, limits); random.IntN(10) == 0 {
					m = m.expire(t, h, nowMs)
				}
				if names < 100 || step%25 == 0 {
					m.verify(t, h)
				}
			}
			cloned.verify(t, clone)
		}
		m.expire(t, h, LatestMs).verify(t, h)
	}
}

func TestASmallHashWithATimeStaysSmallAndLeavesLentBytes(t *testing.T) {
	var h Hash
	lent := make([]byte, 0, 4096)
	h.Reset(lent)
	for i := range 10 {
		h.Set(fmt.Appendf(nil, "field%d", i), []byte("abc"), &types.DefaultLimits)
	}
	h.SetExpiry([]byte("field3"), 5)
	clear(lent[:cap(lent)])
	if value, _ := h.Get([]byte("field9")); string(value) != "abc" || h.Bytes() > 200 {
		t.Errorf("field9 is %q, in a hash of %d bytes", value, h.Bytes())
	}
}

func TestACloneOfAHugeHashSharesItsTimes(t *testing.T) {
	const fields = 50_000
	var h Hash
	for i := range int64(fields) {
		h.SetUntil(fmt.Append(nil, i), nil, 1+i, &types.DefaultLimits)
	}
	allocations := testing.AllocsPerRun(3, func() {
		if expired := h.Clone().(*Hash).RemoveExpired(2, math.MaxInt); len(expired) != 1 {
			t.Errorf("%d fields expired", len(expired))
		}
	})
	if allocations > 50 || h.Len() != fields {
		t.Errorf("%v allocations, and %d fields are left", allocations, h.Len())
	}
	for i, field := range h.RemoveExpired(LatestMs, math.MaxInt) {
		if string(field) != fmt.Sprint(i) {
			t.Fatalf("field %d expired as %q", i, field)
		}
	}
	timedModel{}.verify(t, &h)
}
