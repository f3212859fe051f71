package zset

import (
	"bytes"
	"slices"
)

// How full nodes are kept, in percent. The gaps between the figures stop a
// node from being split and merged over and over by one element.
const (
	minFill   = 25 // a node below this is merged or levelled with a neighbour
	spillFill = 75 // a neighbour up to this takes a full node's surplus, which saves a split
	mergeFill = 85 // neighbours that hold no more than this together become one
)

func (s *subtree) fill() (percent int) {
	if s.leaf != nil {
		return 100 * s.leaf.usedBytes() / leafCapacity
	}
	return 100 * len(s.branch.children) / maxChildren
}

// hasRoom reports whether the top node of s can take what inserting entry may add to it.
func (s *subtree) hasRoom(entry []byte) bool {
	if s.leaf != nil {
		return s.leaf.fits(entry)
	}
	return len(s.branch.children) < maxChildren
}

func (s *subtree) recount() {
	if s.leaf != nil {
		s.count = s.leaf.count
		return
	}
	s.count = 0
	for i := range s.branch.children {
		s.count += s.branch.children[i].count
	}
}

// growRoot puts a branch above the root and splits the old one.
func (t *tree) growRoot() {
	top := t.emptyBranch()
	top.branch.children = append(top.branch.children, t.root)
	top.count = t.root.count
	t.root = top
	t.split(top.branch, 0)
}

func (t *tree) shrinkRoot() {
	if b := t.root.branch; b != nil && len(b.children) == 1 {
		t.root = b.children[0]
		t.bytes -= branchBytes
	}
}

// spill levels child i with a neighbour that has room to spare, if there is one.
func (t *tree) spill(b *branch, i int) bool {
	switch {
	case i > 0 && b.children[i-1].fill() <= spillFill:
		t.level(b, i-1)
	case i+1 < len(b.children) && b.children[i+1].fill() <= spillFill:
		t.level(b, i)
	default:
		return false
	}
	return true
}

// split gives half of child i to a new neighbour on its right.
func (t *tree) split(b *branch, i int) {
	if b.children[i].leaf != nil {
		b.children = slices.Insert(b.children, i+1, t.emptyLeaf())
	} else {
		b.children = slices.Insert(b.children, i+1, t.emptyBranch())
	}
	t.level(b, i)
}

// refill restores minFill in child i.
func (t *tree) refill(b *branch, i int) {
	if b.children[i].fill() >= minFill {
		return
	}
	i = min(i, len(b.children)-2)
	if b.children[i].fill()+b.children[i+1].fill() <= mergeFill {
		t.merge(b, i)
	} else {
		t.level(b, i)
	}
}

// ownPair makes children i and i+1 writable.
func (t *tree) ownPair(b *branch, i int) (left, right *subtree) {
	left, right = &b.children[i], &b.children[i+1]
	t.own(left)
	t.own(right)
	return left, right
}

// merge moves everything in child i+1 to child i.
func (t *tree) merge(b *branch, i int) {
	left, right := t.ownPair(b, i)
	if left.leaf != nil {
		left.leaf.take(left.count, right.leaf, 0, right.count)
		t.bytes -= leafBytes + len(right.floor.member)
	} else {
		left.branch.children = append(left.branch.children, right.branch.children...)
		t.bytes -= branchBytes
	}
	left.count += right.count
	b.children = slices.Delete(b.children, i+1, i+2)
}

// level makes children i and i+1 about equally full.
func (t *tree) level(b *branch, i int) {
	left, right := t.ownPair(b, i)
	if left.leaf != nil {
		left.leaf.level(right.leaf)
		floor := separator(left.leaf.element(left.leaf.count-1), right.leaf.element(0))
		t.bytes += len(floor.member) - len(right.floor.member)
		right.floor = floor
	} else {
		left.branch.level(right.branch)
		right.floor = right.branch.children[0].floor
	}
	left.recount()
	right.recount()
}

func (b *branch) level(right *branch) {
	half := (len(b.children) + len(right.children)) / 2
	if len(b.children) > half {
		right.children = slices.Insert(right.children, 0, b.children[half:]...)
		b.children = slices.Delete(b.children, half, len(b.children))
		return
	}
	moved := half - len(b.children)
	b.children = append(b.children, right.children[:moved]...)
	right.children = slices.Delete(right.children, 0, moved)
}

// separator returns the shortest element that is above low and not above high.
func separator(low, high element) element {
	if low.score != high.score {
		return element{score: high.score}
	}
	shared := 0
	for shared < len(low.member) && low.member[shared] == high.member[shared] {
		shared++
	}
	return element{high.score, bytes.Clone(high.member[:shared+1])}
}
