package store

import (
	"context"
	"errors"
	"math"
	"time"

	"redoubt/internal/wal"
)

// ErrUnknownHistory means that the log has not grown out of the place asked for.
var ErrUnknownHistory = errors.New("the place is in another history than the log's")

// Feed is the committed log from some place on, for a replica or a backup.
// While it is open, compaction keeps what it has yet to read, within a bound.
type Feed struct {
	// Start is where the feed began, by the ID of all that it gives.
	Start Origin

	store    *Store
	follower *wal.Follower
	shift    int64
	ctx      context.Context
	end      context.CancelCauseFunc
}

// Piece is whole commands, with no transaction cut short.
type Piece struct {
	Offset int64 // of its first byte
	Time   time.Time
	Bytes  []byte
}

// Follow returns the log after a place, until ctx ends. It may fail with ErrUnknownHistory or wal.ErrGone.
func (s *Store) Follow(ctx context.Context, after Origin) (*Feed, error) {
	feed, err := s.tryFollow(ctx, after)
	if err == nil {
		s.saveSharedHistory()
	}
	return feed, err
}

func (s *Store) tryFollow(ctx context.Context, after Origin) (*Feed, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.available(); err != nil {
		return nil, err
	}
	h := s.History()
	if !h.Includes(after) {
		return nil, ErrUnknownHistory
	}
	return s.openFeed(ctx, wal.Position(after.Offset-h.Shift))
}

// FollowFromNow returns the log after its present end. It is called while no command runs.
func (s *Store) FollowFromNow(ctx context.Context) *Feed {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.share()
	feed, _ := s.openFeed(ctx, s.log.Mark()) // the end can always be followed
	return feed
}

// openFeed is called with mu held.
func (s *Store) openFeed(ctx context.Context, from wal.Position) (*Feed, error) {
	follower, err := s.log.Follow(from)
	if err != nil {
		return nil, err
	}
	h := s.share()
	feed := &Feed{Start: Origin{h.ID, h.OffsetOf(from)}, store: s, follower: follower, shift: h.Shift}
	feed.ctx, feed.end = context.WithCancelCause(ctx)
	s.feeds[feed] = struct{}{}
	return feed, nil
}

// saveSharedHistory lets a replica continue after a restart even if nothing is
// written before it. A failure costs only that.
func (s *Store) saveSharedHistory() {
	s.filesMu.Lock()
	defer s.filesMu.Unlock()
	s.mu.Lock()
	hasLog := s.logIsTruth
	s.mu.Unlock()
	if hasLog {
		_ = s.saveHistory()
	}
}

// Next waits for the next piece, which is valid until the following call.
// After ErrHistoryChanged, Follow goes on if the new history includes this one.
func (f *Feed) Next() (Piece, error) {
	piece, err := f.follower.Next(f.ctx)
	// Checked afterwards, as the piece may be the first of another history.
	if cause := context.Cause(f.ctx); cause != nil {
		return Piece{}, cause
	}
	return Piece{int64(piece.Position) + f.shift, piece.Time, piece.Bytes}, err
}

// Ready reports that Next would not wait for a write.
func (f *Feed) Ready() bool { return f.follower.Ready() }

// Committed returns the offset up to which Next would not wait. Any goroutine may ask.
func (f *Feed) Committed() int64 { return int64(f.store.log.Released()) + f.shift }

// HeldBytes is the memory that the feed keeps in use while the log is off. Any goroutine may ask.
func (f *Feed) HeldBytes() int64 { return f.follower.HeldBytes() }

// Close must not be concurrent with Next.
func (f *Feed) Close() {
	f.end(ErrClosed)
	f.follower.Release()
	f.store.mu.Lock()
	defer f.store.mu.Unlock()
	delete(f.store.feeds, f)
}

// retainedFrom returns the position from which the log is kept for followers.
//
// An open feed may hold on to more than is kept for those who are absent, since
// it may first have a whole snapshot to send. One that falls further behind than
// a few snapshots is slower than the writes, and no retention would save it.
func (s *Store) retainedFrom() wal.Position {
	const snapshotsOfGrace = 4
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.replicated.Load() || s.log.Fault() != nil { // the disk's room is for writes first
		return math.MaxInt64
	}
	from := s.base.position - wal.Position(s.options.RetainedLogBytes)
	bound := from - wal.Position(max(snapshotsOfGrace*s.base.sizeBytes, s.options.CompactMinBytes))
	for feed := range s.feeds {
		from = min(from, max(feed.follower.Position(), bound))
	}
	return from
}

// makeRoom gives up the retained log while the disk refuses writes.
func (s *Store) makeRoom() {
	if s.replicated.Load() && s.log.Fault() != nil && s.filesMu.TryLock() {
		defer s.filesMu.Unlock()
		if f := s.folder; f.manifest.hasLog() && !f.inDoubt {
			_ = s.log.Prune(f.manifest.checkpoint(), math.MaxInt64) // the next sweep reports a failure
		}
	}
}
