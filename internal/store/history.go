package store

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"slices"

	"redoubt/internal/wal"
)

// maxEarlier bounds the restarts and promotions across which a replica can continue.
const maxEarlier = 32

// ErrHistoryChanged ends a Feed whose reader must learn the history's new ID.
var ErrHistoryChanged = errors.New("the log has gone on under another replication ID")

// Origin is a place in a history: so many bytes into the stream that has this ID.
type Origin struct {
	ID     string `json:"id"`
	Offset int64  `json:"offset"`
}

// History says which stream of writes the log holds. Two logs with the same ID
// have the same bytes at the same offsets. So whoever is about to write bytes
// of its own after an ID has left the server takes a new one: a promoted
// replica, and a primary at each start, as a power cut may have taken from it
// what a replica still has.
type History struct {
	ID     string `json:"id"`
	Shared bool   `json:"shared"` // another server, a backup or a dump may know the ID
	// Shift turns a position into an offset. Positions never go back, but the
	// offset does when a replica takes on another history.
	Shift int64 `json:"shift"`
	// Earlier are the histories that this one forked from, newest first, each with the offset of the fork.
	Earlier []Origin `json:"earlier,omitempty"`
	// Primary is the address that the server last followed.
	Primary string `json:"primary,omitempty"`
}

// NewID returns 40 random hexadecimal digits.
func NewID() string {
	var random [20]byte
	_, _ = rand.Read(random[:]) // documented never to fail
	return hex.EncodeToString(random[:])
}

// IsID reports whether text has the form of a history's ID.
func IsID(text string) bool {
	decoded, err := hex.DecodeString(text)
	return err == nil && len(decoded) == 20
}

// IsReplicated reports whether the history has ever left the server.
func (h *History) IsReplicated() bool { return h.Shared || len(h.Earlier) > 0 }

// OffsetOf converts a position in the log.
func (h *History) OffsetOf(position wal.Position) int64 { return int64(position) + h.Shift }

// Includes reports whether all before a place is also the start of this history.
func (h *History) Includes(place Origin) bool {
	return h.Shared && place.ID == h.ID ||
		slices.ContainsFunc(h.Earlier, func(fork Origin) bool { return fork.ID == place.ID && place.Offset <= fork.Offset })
}

// originAt names a position as others know it, or returns the zero Origin if nobody does.
func (h *History) originAt(position wal.Position) Origin {
	switch offset := h.OffsetOf(position); {
	case h.Shared:
		return Origin{h.ID, offset}
	case len(h.Earlier) > 0 && h.Earlier[0].Offset == offset:
		return h.Earlier[0]
	}
	return Origin{}
}

// forked returns the history that goes on under another ID from a position.
func (h History) forked(id string, at wal.Position) *History {
	h.Earlier = h.earlierUpTo(h.OffsetOf(at))
	if h.Shared {
		h.Earlier = slices.Insert(h.Earlier, 0, Origin{h.ID, h.OffsetOf(at)})
	}
	h.Earlier = slices.DeleteFunc(h.Earlier, func(fork Origin) bool { return fork.ID == id })
	h.ID, h.Shared, h.Earlier = id, false, h.Earlier[:min(len(h.Earlier), maxEarlier)]
	return &h
}

// earlierUpTo returns the forks as they hold for a log that ends at an offset, perhaps before them.
func (h *History) earlierUpTo(end int64) []Origin {
	forks := slices.Clone(h.Earlier)
	for i := range forks {
		forks[i].Offset = min(forks[i].Offset, end)
	}
	return forks
}

// History returns the log's history, which must not be changed.
func (s *Store) History() *History { return s.history.Load() }

// End returns where the log ends, as a primary may know it, or the zero Origin.
func (s *Store) End() Origin { return s.History().originAt(s.log.Appended()) }

// Diverge comes, while no command runs, before a replica accepts writes of its own.
func (s *Store) Diverge() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if h := s.History(); h.Shared {
		s.setHistory(h.forked(NewID(), s.log.Mark()))
	}
}

// Continue comes, while no command runs, before the log copies a primary's stream
// from its End on. Given the log's own ID, it notes whom the server follows.
func (s *Store) Continue(id, primary string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if h := s.History(); h.ID != id || h.Primary != primary {
		next := h.forked(id, s.log.Appended())
		next.Shared, next.Primary = true, primary
		s.setHistory(next)
	}
}

// setHistory does not wait for the disk. Instead the log writes nothing more until
// the MANIFEST has the history, so no byte is ever found under the wrong ID. The caller holds mu.
func (s *Store) setHistory(next *History) {
	if previous := s.history.Swap(next); previous.ID != next.ID || previous.Shift != next.Shift {
		for feed := range s.feeds {
			feed.end(ErrHistoryChanged)
		}
	}
	if next.IsReplicated() {
		s.log.KeepInMemory(max(s.options.MemoryBacklogBytes, 1))
		s.log.Require(s.saveHistory)
		s.replicated.Store(true)
	}
}

func (s *Store) saveHistory() error { return s.folder.saveHistory(s.History) }

// share lets the history's ID leave the server. The caller holds mu.
func (s *Store) share() *History {
	if h := *s.History(); !h.Shared {
		h.Shared = true
		s.setHistory(&h)
	}
	return s.History()
}

// recoverHistory follows a load. The caller holds mu.
func (s *Store) recoverHistory(hasLog bool, ofDump Origin) {
	end := s.log.Appended()
	h := History{ID: NewID()}
	switch stored := s.folder.history; {
	case hasLog && stored != nil:
		h = *stored
		h.Earlier = h.earlierUpTo(h.OffsetOf(end)) // a power cut may have taken the fork
	case !hasLog && IsID(ofDump.ID) && (s.options.CopiesPrimary || !s.options.AppendOnly):
		h = History{ID: ofDump.ID, Shared: true, Shift: ofDump.Offset - int64(end)}
	}
	if s.options.CopiesPrimary && h.Shared {
		s.setHistory(&h)
	} else {
		s.setHistory(h.forked(NewID(), end))
	}
}
