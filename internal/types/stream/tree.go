package stream

import "iter"

// An owner stands for one stream between two calls of Clone. The stream may
// change in place only the parts that point to its present owner.
type owner struct {
	heldBytes int
}

type ordered[K any] interface{ Compare(K) int }

// tree is a B+tree that is copied on write, a path at a time.
type tree[K ordered[K], V any] struct {
	root      *page[K, V]
	length    int
	pages     int
	heldBytes int
}

// page is a leaf, with items, or else has children. Only a root is ever empty.
type page[K ordered[K], V any] struct {
	owner *owner
	items []item[K, V]

	// A child's key parts it from the child before, so the first means nothing.
	children []item[K, *page[K, V]]
}

type item[K, V any] struct {
	value V // first, since Go pads a last field that takes no room
	key   K
}

func (p *page[K, V]) isLeaf() bool { return p.children == nil }
func (p *page[K, V]) size() int    { return len(p.items) + len(p.children) }

func search[K ordered[K], V any](items []item[K, V], key K) (at int, found bool) {
	for end := len(items); at < end; {
		middle := (at + end) / 2
		switch order := items[middle].key.Compare(key); {
		case order == 0:
			return middle, true
		case order < 0:
			at = middle + 1
		default:
			end = middle
		}
	}
	return at, false
}

// childFor returns the index of the child in which key belongs.
func (p *page[K, V]) childFor(key K) int {
	at, found := search(p.children[1:], key)
	if found {
		at++
	}
	return at
}

// get returns a key's value for reading, or nil.
func (t *tree[K, V]) get(key K) *V {
	p := t.root
	if p == nil {
		return nil
	}
	for !p.isLeaf() {
		p = p.children[p.childFor(key)].value
	}
	if at, found := search(p.items, key); found {
		return &p.items[at].value
	}
	return nil
}

// first returns the least item for reading, or nil.
func (t *tree[K, V]) first() *item[K, V] {
	if t.length == 0 {
		return nil
	}
	p := t.root
	for !p.isLeaf() {
		p = p.children[0].value
	}
	return &p.items[0]
}

// last returns the greatest item for reading, or nil.
func (t *tree[K, V]) last() *item[K, V] {
	if t.length == 0 {
		return nil
	}
	p := t.root
	for !p.isLeaf() {
		p = p.children[len(p.children)-1].value
	}
	return &p.items[len(p.items)-1]
}

// upFrom yields, in order, the items whose keys are at least from.
func (t *tree[K, V]) upFrom(from K) iter.Seq2[K, *V] {
	return func(yield func(K, *V) bool) { _ = t.length > 0 && t.root.ascend(from, yield) }
}

// downFrom yields, in reverse order, the items whose keys are at most from.
func (t *tree[K, V]) downFrom(from K) iter.Seq2[K, *V] {
	return func(yield func(K, *V) bool) { _ = t.length > 0 && t.root.descend(from, yield) }
}

func (p *page[K, V]) ascend(from K, yield func(K, *V) bool) (more bool) {
	if !p.isLeaf() {
		for _, child := range p.children[p.childFor(from):] {
			if !child.value.ascend(from, yield) {
				return false
			}
		}
		return true
	}
	for at, _ := search(p.items, from); at < len(p.items); at++ {
		if !yield(p.items[at].key, &p.items[at].value) {
			return false
		}
	}
	return true
}

func (p *page[K, V]) descend(from K, yield func(K, *V) bool) (more bool) {
	if !p.isLeaf() {
		for at := p.childFor(from); at >= 0; at-- {
			if !p.children[at].value.descend(from, yield) {
				return false
			}
		}
		return true
	}
	at, found := search(p.items, from)
	if !found {
		at--
	}
	for ; at >= 0; at-- {
		if !yield(p.items[at].key, &p.items[at].value) {
			return false
		}
	}
	return true
}
