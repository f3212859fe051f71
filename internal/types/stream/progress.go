package stream

// A group's progress is a count of entries, which IDs do not give. It is kept
// by counting deliveries, and is lost when an entry ahead of the group is
// deleted, until the group reaches an end of the stream. Clients see exactly
// when, so the cases here are Redis's.

// Unknown is a count of entries that deletions have hidden.
const Unknown = -1

// Advance moves a group on to the next entry, whose ID is given.
func (s *Stream) Advance(g *Group, to ID) {
	if g.EntriesRead != Unknown && !g.LastID.Before(s.FirstID()) && !s.hasGapFrom(g.LastID) {
		g.EntriesRead = OneMore(g.EntriesRead)
	} else {
		g.EntriesRead = s.AddedUpTo(to)
	}
	g.LastID = to
}

// Lag counts the entries that a group has yet to be given.
func (s *Stream) Lag(g *Group) (lag int64, known bool) {
	read := g.EntriesRead
	switch {
	case s.Added == 0 || s.length == 0:
		return 0, true
	case g.LastID.Before(s.FirstID()) && !s.hasGapFrom(ID{}):
		return int64(s.length), true
	case read == Unknown || s.hasGapFrom(g.LastID):
		read = s.AddedUpTo(g.LastID)
	}
	return s.Added - read, read != Unknown
}

// AddedUpTo counts the entries that there have ever been up to an ID, or gives Unknown.
func (s *Stream) AddedUpTo(id ID) int64 {
	first, gone := s.FirstID(), s.Added-int64(s.length)
	switch {
	case s.Added == 0:
		return 0
	case s.LastID.Before(id):
		return Unknown
	case s.length == 0 || id == s.LastID:
		return s.Added
	case s.hasGapFrom(ID{}) || first.Before(id):
		return Unknown
	case id == first:
		return gone + 1
	}
	return gone
}

// hasGapFrom reports whether an entry at or above id was deleted from after the first.
func (s *Stream) hasGapFrom(id ID) bool {
	return s.length > 0 && !s.MaxDeletedID.Before(id) && !s.MaxDeletedID.Before(s.FirstID())
}
