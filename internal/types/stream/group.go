package stream

import (
	"bytes"
	"iter"
	"slices"
)

type name []byte

func (n name) Compare(other name) int { return bytes.Compare(n, other) }

// Group is a consumer group. Only one from EditGroup or AddGroup may be
// changed, and only until its stream is cloned.
type Group struct {
	Name        []byte
	LastID      ID    // of the last entry delivered
	EntriesRead int64 // how many of the stream's Added are up to LastID, or Unknown

	pending   tree[ID, delivery]
	numbers   tree[name, uint32]
	consumers []*Consumer // by number; nil where vacant
	vacant    []uint32
	owner     *owner
}

// Consumer is a member of a group. Only one from EditConsumer may be changed.
type Consumer struct {
	Name     []byte
	SeenMs   int64 // when it last tried to get entries
	ActiveMs int64 // when it last got some, or Never

	number  uint32
	pending tree[ID, struct{}]
	owner   *owner
}

// Never is the ActiveMs of a consumer that has had no entry.
const Never = -1

// Group returns a group for reading, or nil.
func (s *Stream) Group(name []byte) *Group {
	if g := s.groups.get(name); g != nil {
		return *g
	}
	return nil
}

// GroupCount counts the groups.
func (s *Stream) GroupCount() int { return s.groups.length }

// Groups yields the groups by name.
func (s *Stream) Groups() iter.Seq[*Group] {
	return func(yield func(*Group) bool) {
		for _, g := range s.groups.upFrom(nil) {
			if !yield(*g) {
				return
			}
		}
	}
}

// AddGroup adds a group whose name is new.
func (s *Stream) AddGroup(name []byte, lastID ID, entriesRead int64) *Group {
	g := &Group{Name: bytes.Clone(name), LastID: lastID, EntriesRead: entriesRead, owner: s.own()}
	s.groups.insert(s.owner, g.Name, g)
	s.owner.heldBytes += g.ownBytes()
	return g
}

// EditGroup returns a group to change, or nil.
func (s *Stream) EditGroup(name []byte) *Group {
	shared := s.Group(name)
	if shared == nil || shared.owner == s.owner {
		return shared
	}
	g := *shared
	g.consumers, g.vacant, g.owner = slices.Clone(g.consumers), slices.Clone(g.vacant), s.owner
	s.owner.heldBytes += g.ownBytes() - shared.ownBytes()
	*s.groups.edit(s.owner, name) = &g
	return &g
}

// DeleteGroup removes a group, and reports whether it was there.
func (s *Stream) DeleteGroup(name []byte) bool {
	g := s.Group(name)
	if g == nil {
		return false
	}
	s.owner.heldBytes -= g.ownBytes() + g.pending.heldBytes + g.numbers.heldBytes
	for c := range g.Consumers() {
		s.owner.heldBytes -= c.bytes()
	}
	s.groups.remove(s.owner, name)
	return true
}

func (g *Group) ownBytes() int {
	return sizeOf[Group]() + cap(g.Name) + cap(g.consumers)*sizeOf[*Consumer]() + cap(g.vacant)*sizeOf[uint32]()
}

func (c *Consumer) bytes() int { return sizeOf[Consumer]() + cap(c.Name) + c.pending.heldBytes }

// Consumer returns a consumer for reading, or nil.
func (g *Group) Consumer(name []byte) *Consumer {
	if number := g.numbers.get(name); number != nil {
		return g.consumers[*number]
	}
	return nil
}

// ConsumerCount counts the consumers.
func (g *Group) ConsumerCount() int { return g.numbers.length }

// Consumers yields the consumers by name.
func (g *Group) Consumers() iter.Seq[*Consumer] {
	return func(yield func(*Consumer) bool) {
		for _, number := range g.numbers.upFrom(nil) {
			if !yield(g.consumers[*number]) {
				return
			}
		}
	}
}

// EditConsumer returns a consumer to change, which it adds if the name is new.
func (g *Group) EditConsumer(name []byte) (c *Consumer, isNew bool) {
	if number := g.numbers.get(name); number != nil {
		return g.editConsumer(*number), false
	}
	c = &Consumer{Name: bytes.Clone(name), ActiveMs: Never, number: uint32(len(g.consumers)), owner: g.owner}
	before := g.ownBytes()
	if last := len(g.vacant) - 1; last >= 0 {
		c.number, g.vacant = g.vacant[last], g.vacant[:last]
		g.consumers[c.number] = c
	} else {
		g.consumers = append(g.consumers, c)
	}
	g.numbers.insert(g.owner, c.Name, c.number)
	g.owner.heldBytes += c.bytes() + g.ownBytes() - before
	return c, true
}

func (g *Group) editConsumer(number uint32) *Consumer {
	if shared := g.consumers[number]; shared.owner != g.owner {
		c := *shared
		c.owner, g.consumers[number] = g.owner, &c
	}
	return g.consumers[number]
}

// DeleteConsumer removes a consumer of the group, with its pending entries.
func (g *Group) DeleteConsumer(c *Consumer) {
	for id := range c.pending.upFrom(ID{}) {
		g.pending.remove(g.owner, id)
	}
	before := g.ownBytes()
	g.numbers.remove(g.owner, c.Name)
	g.consumers[c.number], g.vacant = nil, append(g.vacant, c.number)
	g.owner.heldBytes += g.ownBytes() - before - c.bytes()
}
