package stream

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

// check verifies the tree's order and counts, and returns the bytes that it holds.
func (t *tree[K, V]) check(tb testing.TB) (heldBytes int) {
	tb.Helper()
	pages, length, leafDepth := 0, 0, -1
	var walk func(p *page[K, V], depth int)
	walk = func(p *page[K, V], depth int) {
		pages, length, heldBytes = pages+1, length+len(p.items), heldBytes+p.bytes()
		if p.size() > maxPageSize || p.size() == 0 && depth > 0 || p.isLeaf() && leafDepth >= 0 && depth != leafDepth {
			tb.Fatalf("a page at depth %d has the size %d", depth, p.size())
		}
		if p.isLeaf() {
			leafDepth = depth
		}
		for i := range p.items {
			if t.get(p.items[i].key) != &p.items[i].value {
				tb.Fatalf("%v is not where a search leads", p.items[i].key)
			}
		}
		for _, child := range p.children {
			walk(child.value, depth+1)
		}
	}
	if t.root != nil {
		walk(t.root, 0)
	}
	if pages != t.pages || length != t.length || heldBytes != t.heldBytes {
		tb.Fatalf("%d pages, %d items and %d bytes are counted as %d, %d and %d", pages, length, heldBytes, t.pages, t.length, t.heldBytes)
	}
	return heldBytes
}

func expectTree(t *testing.T, got *tree[ID, int], want map[ID]int, from ID) {
	t.Helper()
	got.check(t)
	var up, down []ID
	for id, value := range got.upFrom(from) {
		if up = append(up, id); *value != want[id] {
			t.Fatalf("%v is %d, want %d", id, *value, want[id])
		}
	}
	for id := range got.downFrom(from) {
		down = append(down, id)
	}
	slices.Reverse(down)
	keys := slices.SortedFunc(maps.Keys(want), ID.Compare)
	at, found := slices.BinarySearchFunc(keys, from, ID.Compare)
	if !slices.Equal(up, keys[at:]) {
		t.Fatalf("%d keys from %v up, want %d", len(up), from, len(keys)-at)
	}
	if found {
		at++
	}
	if !slices.Equal(down, keys[:at]) {
		t.Fatalf("%d keys from %v down, want %d", len(down), from, at)
	}
}

func TestTreeEqualsAMap(t *testing.T) {
	const keys = 12_000 // three levels
	rng := rand.New(rand.NewPCG(1, 0))
	got, o, want := tree[ID, int]{}, new(owner), map[ID]int{}
	orders := []func(step int) int{
		func(step int) int { return step },
		func(step int) int { return keys - 1 - step },
		func(int) int { return rng.IntN(keys) },
		func(step int) int { return step * 7919 % keys },
	}
	for round := range 16 {
		frozen, frozenWant := got, maps.Clone(want)
		o = &owner{o.heldBytes}
		order, adds, share := orders[rng.IntN(len(orders))], round%4 < 2, 1-rng.Float64()*float64(rng.IntN(2))
		for step := range keys {
			id := ID{Ms: uint64(order(step))}
			switch _, has := want[id]; {
			case rng.Float64() > share:
			case adds && has:
				*got.edit(o, id), want[id] = step, step
			case adds:
				got.insert(o, id, step)
				want[id] = step
			case has:
				got.remove(o, id)
				delete(want, id)
			}
		}
		from := ID{Ms: rng.Uint64N(keys)}
		expectTree(t, &got, want, from)
		expectTree(t, &frozen, frozenWant, from)
		if got.pages > 3+got.length/6 {
			t.Fatalf("%d pages hold only %d items", got.pages, got.length)
		}
	}
}
