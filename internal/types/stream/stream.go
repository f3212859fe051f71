// Package stream is Redis's stream: entries in the order of their IDs, and the
// groups of consumers that read them.
//
// Entries are packed in nodes, which state the usual fields once. One kind of
// B+tree finds nodes by ID, groups and consumers by name, and pending entries
// by ID, for a group and again for each consumer. Every part notes its owner,
// and Clone only changes owners, so it takes constant time and each side later
// copies the paths that it changes. Pending entries hold no pointers.
//
// Redis's radix tree of listpacks was rejected. It spends at least eight bytes
// on framing an entry where three or four do, keeps the bytes of deleted
// entries, and allocates each pending entry alone.
//
// A stream is never packed beside its key: it is made to grow.
package stream

import (
	"iter"
	"math"

	"redoubt/internal/types"
)

// Stream is a types.Collection.
type Stream struct {
	LastID       ID    // at least that of every entry
	MaxDeletedID ID    // the greatest that Delete has removed; trimming does not count
	Added        int64 // how many entries there have ever been; at least Len

	length int
	nodes  tree[ID, Node] // by base
	groups tree[name, *Group]
	owner  *owner
}

// Kind is types.Stream.
func (*Stream) Kind() types.Kind { return types.Stream }

// Encoding is what OBJECT ENCODING shows.
func (*Stream) Encoding() string { return "stream" }

// Len counts the entries.
func (s *Stream) Len() int { return s.length }

// Reset empties the stream, which has no packed form.
func (s *Stream) Reset([]byte) { *s = Stream{} }

// Packed always fails.
func (*Stream) Packed() ([]byte, bool) { return nil, false }

// Clone returns an independent copy in constant time.
func (s *Stream) Clone() types.Collection {
	clone, heldBytes := *s, s.own().heldBytes
	s.owner, clone.owner = &owner{heldBytes}, &owner{heldBytes}
	return &clone
}

// Bytes is the memory held.
func (s *Stream) Bytes() int {
	if s.owner == nil {
		return sizeOf[Stream]()
	}
	return sizeOf[Stream]() + sizeOf[owner]() + s.owner.heldBytes
}

func (s *Stream) own() *owner {
	if s.owner == nil {
		s.owner = new(owner)
	}
	return s.owner
}

// FirstID returns the ID of the first entry, or zero.
func (s *Stream) FirstID() ID {
	if first := s.nodes.first(); first != nil {
		return first.value.spanAt(first.value.start).id
	}
	return ID{}
}

// TopID returns the ID of the last entry, or zero.
func (s *Stream) TopID() ID {
	if last := s.nodes.last(); last != nil {
		return last.value.last
	}
	return ID{}
}

// Shape counts the nodes, and the pages of the tree that finds them.
func (s *Stream) Shape() (nodes, pages int) { return s.nodes.length, s.nodes.pages }

// Nodes yields the nodes in order, each with an ID that is at most its first.
func (s *Stream) Nodes() iter.Seq2[ID, *Node] { return s.nodes.upFrom(ID{}) }

// nodeFor returns the only node that could hold id, or nil.
func (s *Stream) nodeFor(id ID) *Node {
	for _, n := range s.nodes.downFrom(id) {
		return n
	}
	return nil
}

// Get returns the entry with an ID.
func (s *Stream) Get(id ID) (e Entry, found bool) {
	if n := s.nodeFor(id); n != nil {
		if at, found := n.find(id); found {
			return n.entry(at), true
		}
	}
	return e, false
}

// Ascend yields the entries from low up to high, both included.
func (s *Stream) Ascend(low, high ID) iter.Seq[Entry] {
	return func(yield func(Entry) bool) { s.ascend(low, high, yield) }
}

func (s *Stream) ascend(low, high ID, yield func(Entry) bool) {
	base := low
	if n := s.nodeFor(low); n != nil {
		base = n.base
	}
	for _, n := range s.nodes.upFrom(base) {
		if !n.ascend(low, high, yield) {
			return
		}
	}
}

// Descend yields the entries from high down to low, both included.
func (s *Stream) Descend(low, high ID) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for _, n := range s.nodes.downFrom(high) {
			if !n.descend(high, low, yield) {
				return
			}
		}
	}
}

// Append adds an entry whose ID is above LastID. Its fields alternate with their values.
func (s *Stream) Append(id ID, pairs [][]byte, limits *types.Limits) {
	if last := s.nodes.last(); last != nil && last.value.hasRoomFor(pairs, limits) {
		s.AppendToNode(id, pairs)
	} else {
		s.AppendInNewNode(id, pairs, pairs)
	}
}

// AppendToNode is Append to the last node, whatever its size.
func (s *Stream) AppendToNode(id ID, pairs [][]byte) {
	s.nodes.edit(s.owner, s.nodes.last().key).append(s.owner, id, pairs)
	s.length++
	s.LastID, s.Added = id, OneMore(s.Added)
}

// AppendInNewNode is Append to a new node, which expects entries with the fields of usual.
func (s *Stream) AppendInNewNode(id ID, pairs, usual [][]byte) {
	o := s.own()
	var room []byte
	if last := s.nodes.last(); last != nil {
		room = s.nodes.edit(o, last.key).seal(o)
	}
	s.nodes.insert(o, id, newNode(o, room, id, usual))
	s.AppendToNode(id, pairs)
}

// OneMore adds one to a counter. Clients can set counters, so it stops at the greatest.
func OneMore(count int64) int64 { return min(count, math.MaxInt64-1) + 1 }

// Delete removes an entry, and reports whether it was there. It may still be pending.
func (s *Stream) Delete(id ID) bool {
	if _, found := s.Get(id); !found {
		return false
	}
	if n := s.nodeFor(id); n.length == 1 {
		s.drop(n)
	} else {
		s.nodes.edit(s.owner, n.base).remove(s.owner, id)
		s.length--
	}
	if s.MaxDeletedID.Before(id) {
		s.MaxDeletedID = id
	}
	return true
}

func (s *Stream) drop(n *Node) {
	s.length -= n.Len()
	s.owner.heldBytes -= cap(n.data)
	s.nodes.remove(s.owner, n.base)
}
