package keyspace

import (
	"strconv"
	"testing"

	"redoubt/internal/types"
	"redoubt/internal/types/hash"
)

func TestSweepExpiresAHugeHashInSteps(t *testing.T) {
	const fields, budget = 2000, 100
	h := new(hash.Hash)
	for i := range fields {
		h.Set([]byte(strconv.Itoa(i)), nil, &types.DefaultLimits)
		h.SetExpiry([]byte(strconv.Itoa(i)), 1)
	}
	space := New(1, 1)
	view, removed := space.NewView(nil), 0
	view.OnElementsExpired = func(_ int, _ []byte, names [][]byte, _ bool) { removed += len(names) }
	view.Put([]byte("key"), Value{Kind: types.Hash, Large: h})
	view.NowMs = 2
	for more, before := true, 0; more; before = removed {
		if more = view.Sweep(space.AllStripes(), budget); removed-before > budget {
			t.Fatalf("one step removed %d fields", removed-before)
		}
	}
	if removed != fields || view.Len() != 0 {
		t.Errorf("%d fields were removed, and %d keys are left", removed, view.Len())
	}
}
