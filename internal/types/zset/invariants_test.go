package zset

import (
	"bytes"
	"math"
	"testing"
)

// checker walks a tree from left to right and fails the test at the first broken invariant.
type checker struct {
	t         *testing.T
	previous  *element
	leafDepth int
	bytes     int
}

func checkInvariants(t *testing.T, z *SortedSet) {
	t.Helper()
	if z.large == nil {
		if count, first := z.packed.header(); z.packed.skip(first, count) != len(z.packed) || count == 0 && len(z.packed) > 0 {
			t.Fatalf("%d packed elements do not fill %d bytes", count, len(z.packed))
		}
		return
	}
	c := checker{t: t, leafDepth: -1}
	c.subtree(&z.large.tree.root, 0)
	c.require(c.bytes == z.large.tree.bytes, "the tree's memory is miscounted")
	c.require(z.large.scores.Len() == z.Len(), "the dict and the tree differ in length")
	for member, score := range z.All() {
		indexed, found := z.Score(member)
		c.require(found && math.Float64bits(indexed) == math.Float64bits(score), "the dict and the tree differ in a score")
	}
}

func (c *checker) require(holds bool, fault string) {
	if !holds {
		c.t.Fatal(fault)
	}
}

func (c *checker) subtree(s *subtree, depth int) {
	c.require((s.leaf == nil) != (s.branch == nil), "a subtree is not either leaf or branch")
	c.require(depth == 0 || s.fill() >= minFill, "a node is nearly empty")
	if s.leaf != nil {
		c.leaf(s, depth)
		return
	}
	children := s.branch.children
	c.require(len(children) >= 2 && cap(children) == maxChildren, "a branch has the wrong size")
	c.require(s.floor.compare(children[0].floor) == 0, "a branch lacks its first child's floor")
	count := 0
	for i := range children {
		c.subtree(&children[i], depth+1)
		count += children[i].count
	}
	c.require(count == s.count, "a branch is miscounted")
	c.bytes += branchBytes
}

func (c *checker) leaf(s *subtree, depth int) {
	l := s.leaf
	c.require(c.leafDepth < 0 || c.leafDepth == depth, "leaves lie at different depths")
	c.leafDepth = depth
	c.require(l.count == s.count, "a leaf is miscounted")
	c.require(l.freeBytes() >= 0 && l.start(l.count) == leafCapacity, "a leaf's entries are out of bounds")
	if c.previous != nil {
		c.require(c.previous.compare(s.floor) < 0 && s.floor.compare(l.element(0)) <= 0, "a floor does not separate its leaves")
	}
	c.bytes += leafBytes + len(s.floor.member)
	held := 0
	for _, member := range l.long {
		held += outOfLineBytes(member)
	}
	c.bytes += held
	for i := range l.count {
		e := l.element(i)
		c.require(c.previous == nil || c.previous.compare(e) < 0, "elements are out of order")
		c.previous = &e
		entry, want := l.data[l.start(i):l.start(i+1)], appendEntry(nil, e)
		c.require(len(entry) == len(want) && (len(e.member) > maxInlineBytes || bytes.Equal(entry, want)), "an entry is malformed")
		held -= outOfLineBytes(e.member)
	}
	c.require(held == 0, "a leaf holds a long member that it does not use")
}
