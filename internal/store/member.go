package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"redoubt/internal/rdb"
	"redoubt/internal/vfs"
	"redoubt/internal/wal"
)

// This file is for a member of a group, whose log is committed only once the group says so.

// Each epoch is a history, whose ID starts with this and the epoch's number. So the forks say where each began.
const (
	epochPrefix = "e90c0000"
	epochDigits = 10
)

func epochOf(id string) uint64 {
	digits, isEpoch := strings.CutPrefix(id, epochPrefix)
	if !isEpoch || len(digits) < epochDigits {
		return 0
	}
	epoch, _ := strconv.ParseUint(digits[:epochDigits], 16, 64)
	return epoch
}

// BeginEpoch comes, while no command runs, before the first write of a new primary.
func (s *Store) BeginEpoch(epoch uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	id := fmt.Sprintf("%s%0*x", epochPrefix, epochDigits, epoch)
	next := s.History().forked(id+NewID()[len(id):], s.log.Mark())
	next.Shared = true
	s.setHistory(next)
}

// Lineage is every history that a log is a start of, newest first, each with how much of it the log has.
type Lineage []Origin

// Lineage is that of the log.
func (s *Store) Lineage() Lineage { return s.lineageTo(s.log.Appended()) }

// RecentLineage waits for nothing, and so may fall short during a write.
func (s *Store) RecentLineage() Lineage { return s.lineageTo(s.log.RecentEnd()) }

func (s *Store) lineageTo(position wal.Position) Lineage {
	h := s.History()
	end := h.OffsetOf(position)
	if !h.Shared {
		return append(Lineage{{Offset: end}}, h.earlierUpTo(end)...)
	}
	return append(Lineage{{h.ID, end}}, h.earlierUpTo(end)...)
}

// End returns where the log ends, and the epoch of its last byte.
func (l Lineage) End() (epoch uint64, offset int64) {
	last := l[0]
	for _, fork := range l {
		if fork.Offset == last.Offset {
			last = fork
		}
	}
	return epochOf(last.ID), last.Offset
}

// Common returns how far two logs are the same, if they share any history.
func (l Lineage) Common(other Lineage) (offset int64, related bool) {
	for _, ours := range l {
		for _, theirs := range other {
			if ours.ID == theirs.ID && ours.ID != "" {
				offset, related = max(offset, min(ours.Offset, theirs.Offset)), true
			}
		}
	}
	return offset, related
}

// Join comes, while no command runs, before the log copies a primary's, of which it is a start.
func (s *Store) Join(primary Lineage) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.setHistory(&History{ID: primary[0].ID, Shared: true, Shift: s.History().Shift, Earlier: primary[1:]})
}

// FollowAhead is Follow for a member, which is sent the log before that is committed.
func (s *Store) FollowAhead(ctx context.Context, offset int64) (*Feed, error) {
	feed, err := s.tryFollow(ctx, Origin{s.History().ID, offset})
	if err == nil {
		feed.follower.RunAhead()
	}
	return feed, err
}

// ExportAhead is Export for a member.
func (s *Store) ExportAhead(ctx context.Context) (*Export, error) {
	export, err := s.export(ctx, s.wholeIn(rdb.Redis), forMember)
	if err == nil {
		export.Feed.follower.RunAhead()
	}
	return export, err
}

// Held returns the position up to which this copy is as safe as appendfsync asks.
func (s *Store) Held() wal.Position { return s.log.Committed() }

// Release says that the group has committed the log up to a position, and reports whether that is news.
func (s *Store) Release(position wal.Position) bool { return s.log.Allow(position) }

// News returns a channel that is closed when more is next written, held or released.
func (s *Store) News() <-chan struct{} { return s.log.News() }

// awaitGroup keeps a compaction from removing the log that Rewind may need. It gives up soon,
// since the group may be waiting for a replica whose snapshot is next in turn.
func (s *Store) awaitGroup(ctx context.Context, position wal.Position) error {
	const patience = 3 * time.Second
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errors.New("the group has not committed the snapshot's instant"))
	defer cancel()
	return s.log.AwaitLimit(ctx, position)
}

// ErrCannotRewind means that the files do not hold the data as it was at an offset.
var ErrCannotRewind = errors.New("the log does not reach back to where it left the primary's")

// Rewind takes back the log after an offset, by building the data again from the snapshot and
// the log before it. It is otherwise as Replace: the old files stay until the new state is whole.
func (s *Store) Rewind(ctx context.Context, offset int64, clearDataset func() error) error {
	return s.runReplacing(ctx, func(context.Context) error {
		s.mu.Lock()
		h, from, hasLog := s.History(), s.base.position, s.logIsSound()
		s.mu.Unlock()
		leftBytes := offset - h.OffsetOf(from)
		if !hasLog || leftBytes < 0 {
			return ErrCannotRewind
		}
		if err := clearDataset(); err != nil {
			return err
		}
		err := s.loading(s.closing, func(ctx context.Context) error {
			return s.loadLog(ctx, func(ctx context.Context, from wal.Checkpoint, replay func([]byte) error) error {
				return s.log.Replay(ctx, from, func(commands []byte) error {
					commands = commands[:min(int64(len(commands)), leftBytes)]
					leftBytes -= int64(len(commands))
					return replay(commands)
				})
			})
		})
		r, path := Replacement{Origin: Origin{h.ID, offset}, Earlier: h.earlierUpTo(offset)}, s.folder.path(incomingName)
		if err == nil {
			err = vfs.WriteFile(s.closing, s.folder.fs, path, func(w io.Writer) error {
				return s.dataset.WriteSnapshot(s.closing, w, rdb.Redis, func() Origin { return r.Origin })
			})
		}
		if err == nil {
			s.goOnFrom(r, path, true)
		}
		return s.unloadedBy(err)
	})
}
