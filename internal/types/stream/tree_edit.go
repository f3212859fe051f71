package stream

import (
	"reflect"
	"slices"
)

const maxPageSize = 64

func sizeOf[T any]() int { return int(reflect.TypeFor[T]().Size()) }

func (t *tree[K, V]) charge(o *owner, bytes int) {
	t.heldBytes += bytes
	o.heldBytes += bytes
}

func (p *page[K, V]) bytes() int {
	return sizeOf[page[K, V]]() + cap(p.items)*sizeOf[item[K, V]]() + cap(p.children)*sizeOf[item[K, *page[K, V]]]()
}

func (t *tree[K, V]) adopt(o *owner, p *page[K, V]) *page[K, V] {
	t.pages++
	t.charge(o, p.bytes())
	return p
}

func (t *tree[K, V]) discard(o *owner, p *page[K, V]) {
	t.pages--
	t.charge(o, -p.bytes())
}

// own makes the page at link one that o may change.
func (t *tree[K, V]) own(o *owner, link **page[K, V]) *page[K, V] {
	if shared := *link; shared.owner != o {
		t.discard(o, shared)
		*link = t.adopt(o, &page[K, V]{o, slices.Clone(shared.items), slices.Clone(shared.children)})
	}
	return *link
}

// edit returns the value of a key that is there, to change until the tree next does.
func (t *tree[K, V]) edit(o *owner, key K) *V {
	p := t.own(o, &t.root)
	for !p.isLeaf() {
		p = t.own(o, &p.children[p.childFor(key)].value)
	}
	at, _ := search(p.items, key)
	return &p.items[at].value
}

// insert adds a key that is not there.
func (t *tree[K, V]) insert(o *owner, key K, value V) {
	if t.root == nil {
		t.root = t.adopt(o, &page[K, V]{owner: o})
	}
	t.length++
	if split := t.insertBelow(o, t.own(o, &t.root), item[K, V]{value, key}, true); split.value != nil {
		t.root = t.adopt(o, &page[K, V]{owner: o, children: []item[K, *page[K, V]]{{value: t.root}, split}})
	}
}

// insertBelow returns the new right half of p, if p had to split.
func (t *tree[K, V]) insertBelow(o *owner, p *page[K, V], added item[K, V], isLast bool) (split item[K, *page[K, V]]) {
	var right page[K, V]
	before := p.bytes()
	if p.isLeaf() {
		at, _ := search(p.items, added.key)
		if p.items, right.items = insertOrSplit(p.items, at, added, isLast); right.items != nil {
			split.key = right.items[0].key
		}
	} else {
		at := p.childFor(added.key)
		child := t.insertBelow(o, t.own(o, &p.children[at].value), added, isLast && at == len(p.children)-1)
		if child.value == nil {
			return split
		}
		if p.children, right.children = insertOrSplit(p.children, at+1, child, isLast); right.children != nil {
			split.key = right.children[0].key
		}
	}
	t.charge(o, p.bytes()-before)
	if right.size() > 0 {
		split.value = t.adopt(o, &page[K, V]{o, right.items, right.children})
	}
	return split
}

// insertOrSplit leaves a page full when the tree grows at its end, as IDs nearly always do.
func insertOrSplit[T any](all []T, at int, added T, isLast bool) (left, right []T) {
	switch {
	case len(all) < maxPageSize:
		return slices.Insert(all, at, added), nil
	case isLast && at == len(all):
		return all, append(make([]T, 0, maxPageSize), added)
	}
	const half = maxPageSize / 2
	left, right = all[:half], append(make([]T, 0, maxPageSize), all[half:]...)
	clear(all[half:])
	if at <= half {
		return slices.Insert(left, at, added), right
	}
	return left, slices.Insert(right, at-half, added)
}

// remove deletes a key that is there. The last leaf stays, so a queue that is
// often empty does not allocate.
func (t *tree[K, V]) remove(o *owner, key K) {
	t.length--
	t.removeBelow(o, t.own(o, &t.root), key)
	for len(t.root.children) == 1 {
		t.discard(o, t.root)
		t.root = t.root.children[0].value
	}
}

func (t *tree[K, V]) removeBelow(o *owner, p *page[K, V], key K) {
	if p.isLeaf() {
		at, _ := search(p.items, key)
		p.items = slices.Delete(p.items, at, at+1)
		return
	}
	at := p.childFor(key)
	child := t.own(o, &p.children[at].value)
	switch t.removeBelow(o, child, key); {
	case child.size() == 0:
		t.discard(o, child)
		p.children = slices.Delete(p.children, at, at+1)
	case child.size() < maxPageSize/4:
		_ = t.merge(o, p, at-1) || t.merge(o, p, at)
	}
}

// merge joins a child with the next, if they exist and fit in one page. If they
// do not fit they are half full on average, so pages need never be evened out.
func (t *tree[K, V]) merge(o *owner, parent *page[K, V], at int) bool {
	if at < 0 || at+1 >= len(parent.children) {
		return false
	}
	right := parent.children[at+1]
	if parent.children[at].value.size()+right.value.size() > maxPageSize {
		return false
	}
	left := t.own(o, &parent.children[at].value)
	before, seam := left.bytes(), len(left.children)
	if left.isLeaf() {
		left.items = append(left.items, right.value.items...)
	} else {
		left.children = append(left.children, right.value.children...)
		left.children[seam].key = right.key
	}
	t.charge(o, left.bytes()-before)
	t.discard(o, right.value)
	parent.children = slices.Delete(parent.children, at+1, at+2)
	return true
}
