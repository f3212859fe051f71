package stream

// Trim says which of the oldest entries to remove.
type Trim struct {
	MaxLen int64
	MinID  ID
	ByID   bool // use MinID, and not MaxLen

	WholeNodes bool
	Limit      int64 // on the entries removed as WholeNodes; zero is none
}

// dooms reports whether an entry goes, given how many would be left after it.
func (t *Trim) dooms(id ID, left int) bool {
	if t.ByID {
		return id.Before(t.MinID)
	}
	return int64(left) >= t.MaxLen
}

// Trim removes old entries, and counts them.
func (s *Stream) Trim(t Trim) (removed int) {
	before := s.length
	for s.length > 0 {
		n := &s.nodes.first().value
		left := s.length - n.Len()
		if t.Limit > 0 && int64(before-left) > t.Limit {
			break
		}
		if !t.dooms(n.last, left) {
			if !t.WholeNodes {
				s.trimWithin(n, &t)
			}
			break
		}
		s.drop(n)
	}
	return before - s.length
}

// trimWithin widens the gap of the first node, whose last entry stays.
func (s *Stream) trimWithin(n *Node, t *Trim) {
	kept, removed := n.spanAt(n.start), 0
	for ; t.dooms(kept.id, s.length-removed-1); removed++ {
		kept = n.spanAt(kept.end)
	}
	if removed == 0 {
		return
	}
	n = s.nodes.edit(s.owner, n.base)
	n.start = kept.start
	n.length -= int32(removed)
	s.length -= removed

	// A capped stream would otherwise copy its node again and again.
	if cap(n.data) > maxRoomBytes {
		n.shrink(s.owner)
	}
}
