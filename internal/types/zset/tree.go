package zset

import "slices"

const (
	maxChildren = 36 // as many as fill branchBytes
	branchBytes = 2048 + 32
)

// owner is an identity. A tree changes in place only the nodes that bear its
// owner, and copies any other first. It has a size so that addresses differ.
type owner struct{ _ byte }

// tree is a counted B+tree of distinct elements. All leaves lie at one depth,
// and only the root may be less than about a quarter full.
type tree struct {
	root  subtree
	owner *owner
	bytes int
}

// subtree is a leaf or a branch as its parent knows it.
type subtree struct {
	// floor is above every element to the left and not above any in here. It
	// need not be in the set. A branch has the floor of its first child.
	floor  element
	count  int
	leaf   *leaf
	branch *branch
}

type branch struct {
	owner    *owner
	children []subtree
}

func newTree() tree {
	t := tree{owner: new(owner)}
	t.root = t.emptyLeaf()
	return t
}

// clone takes the nodes away from t as well, so that neither tree writes to them again.
func (t *tree) clone() tree {
	t.owner = new(owner)
	return tree{root: t.root, owner: new(owner), bytes: t.bytes}
}

func (t *tree) emptyLeaf() subtree {
	t.bytes += leafBytes
	return subtree{leaf: newLeaf(t.owner)}
}

func (t *tree) emptyBranch() subtree {
	t.bytes += branchBytes
	return subtree{branch: newBranch(t.owner)}
}

func newBranch(o *owner, children ...subtree) *branch {
	return &branch{o, append(make([]subtree, 0, maxChildren), children...)}
}

// own makes the top node of s writable. The node that holds s must be so already.
func (t *tree) own(s *subtree) {
	switch {
	case s.leaf != nil && s.leaf.owner != t.owner:
		copied := *s.leaf
		copied.owner, copied.long = t.owner, slices.Clone(copied.long)
		s.leaf = &copied
	case s.branch != nil && s.branch.owner != t.owner:
		s.branch = newBranch(t.owner, s.branch.children...)
	}
}

// search returns the index of the child in which target belongs.
func (b *branch) search(target element) int {
	low, high := 1, len(b.children)
	for low < high {
		middle := int(uint(low+high) >> 1)
		floor := &b.children[middle].floor
		if floor.score < target.score || floor.score == target.score && floor.compare(target) <= 0 {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low - 1
}

// locate returns the index of the child that holds rank, and the rank within it.
func (b *branch) locate(rank int) (index, rest int) {
	for rank >= b.children[index].count {
		rank -= b.children[index].count
		index++
	}
	return index, rank
}

// rank counts the elements below target.
func (t *tree) rank(target element) (rank int) {
	s := &t.root
	for s.branch != nil {
		children, index := s.branch.children, s.branch.search(target)
		for i := range children[:index] {
			rank += children[i].count
		}
		s = &children[index]
	}
	return rank + s.leaf.search(target)
}

func (t *tree) at(rank int) element {
	s := &t.root
	for s.branch != nil {
		var index int
		index, rank = s.branch.locate(rank)
		s = &s.branch.children[index]
	}
	return s.leaf.element(rank)
}

// walk yields the elements of a span that is not empty, and reports whether to go on.
func (s *subtree) walk(span Span, order Order, yield func([]byte, float64) bool) bool {
	if s.leaf != nil {
		for n := range span.Len() {
			i := span.Start + order.nth(n, span.Len())
			if !yield(s.leaf.member(i), s.leaf.score(i)) {
				return false
			}
		}
		return true
	}
	first, start := s.branch.locate(span.Start)
	last, final := s.branch.locate(span.End - 1)
	for n := range last - first + 1 {
		i := first + order.nth(n, last-first+1)
		child := &s.branch.children[i]
		part := Span{0, child.count}
		if i == first {
			part.Start = start
		}
		if i == last {
			part.End = final + 1
		}
		if !child.walk(part, order, yield) {
			return false
		}
	}
	return true
}

// insert adds an element that is absent. It makes room on the way down, so no
// split has to travel back up.
func (t *tree) insert(e element) {
	var scratch [maxEntryBytes]byte
	entry := appendEntry(scratch[:0], e)

	if !t.root.hasRoom(entry) {
		t.growRoot()
	}
	s := &t.root
	for {
		t.own(s)
		s.count++
		if s.leaf != nil {
			break
		}
		b := s.branch
		i := b.search(e)
		if !b.children[i].hasRoom(entry) && t.spill(b, i) {
			i = b.search(e)
		}
		if !b.children[i].hasRoom(entry) {
			t.split(b, i)
			i = b.search(e)
		}
		s = &b.children[i]
	}
	s.leaf.insert(e, entry)
	t.bytes += outOfLineBytes(e.member)
}

// remove drops the elements of span, a leaf's worth at a time.
func (t *tree) remove(span Span) {
	for span.Len() > 0 {
		span.End -= t.removeRun(&t.root, span.Start, span.Len())
		t.shrinkRoot()
	}
}

// removeRun drops up to limit elements from rank on, as far as one leaf holds them.
func (t *tree) removeRun(s *subtree, rank, limit int) (removed int) {
	t.own(s)
	if s.leaf != nil {
		removed = min(limit, s.count-rank)
		t.bytes -= s.leaf.remove(rank, rank+removed)
	} else {
		i, rest := s.branch.locate(rank)
		removed = t.removeRun(&s.branch.children[i], rest, limit)
		t.refill(s.branch, i)
	}
	s.count -= removed
	return removed
}
