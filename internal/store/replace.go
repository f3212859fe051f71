package store

import (
	"context"
	"fmt"
	"io"

	"redoubt/internal/vfs"
	"redoubt/internal/wal"
)

const incomingName = "incoming.tmp"

// Replacement is a snapshot from elsewhere, that is to take the place of the data.
type Replacement struct {
	// Origin is where the log goes on from. Without an ID, it starts a history of the server's own.
	Origin  Origin
	Earlier []Origin
	Primary string

	// Receive reads the whole snapshot and copies it to w. It loads it as well if
	// Direct, which suits an empty dataset. Otherwise it checks that it would load.
	Receive func(ctx context.Context, w io.Writer) error
	Direct  bool

	// Clear stops commands on the data, for as long as Replace runs, and empties the dataset.
	// It may refuse only if that has not been done yet.
	Clear func() error
}

// Replace leaves the old data, in memory and on disk, until the new is whole.
// If it fails, the dataset is as it was; or else the error wraps ErrNotLoaded, and Reload makes it so.
func (s *Store) Replace(ctx context.Context, r Replacement) error {
	return s.runReplacing(ctx, func(ctx context.Context) error { return s.replace(ctx, r) })
}

func (s *Store) runReplacing(ctx context.Context, work func(context.Context) error) error {
	j := &job{kind: replacing, work: func(jobCtx context.Context) error {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(jobCtx, cancel)()
		return work(ctx)
	}}
	return s.runInTurn(j, always, func(running *job) error {
		if !running.foreground {
			running.cancel() // its data is about to be out of date
		}
		return ctx.Err()
	})
}

func (s *Store) replace(ctx context.Context, r Replacement) (err error) {
	s.mu.Lock()
	keepsLog := s.options.AppendOnly || s.Logging()
	s.mu.Unlock()
	if r.Direct {
		if err := r.Clear(); err != nil {
			return err
		}
	}
	path := s.folder.path(incomingName)
	if r.Direct && !keepsLog {
		err = r.Receive(ctx, io.Discard)
	} else {
		err = vfs.WriteFile(ctx, s.folder.fs, path, func(w io.Writer) error { return r.Receive(ctx, w) })
	}
	if r.Direct && err != nil {
		_ = r.Clear()
	} else if err == nil && !r.Direct {
		err = s.loadIncoming(path, r.Clear)
	}
	if err == nil {
		s.goOnFrom(r, path, keepsLog)
	}
	return err
}

func (s *Store) loadIncoming(path string, clearDataset func() error) error {
	if err := clearDataset(); err != nil {
		return err
	}
	err := s.loading(s.closing, func(ctx context.Context) error {
		_, _, err := s.loadSnapshot(ctx, path)
		return err
	})
	return s.unloadedBy(err)
}

// unloadedBy notes that a failure, if there is one, has left the dataset neither old nor new.
func (s *Store) unloadedBy(err error) error {
	if err == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.loaded = false
	return fmt.Errorf("%w: %w", ErrNotLoaded, err)
}

// goOnFrom makes the snapshot that the dataset now holds the start of the log.
// If the disk refuses that, a seeding takes over, as after any failure of the log.
func (s *Store) goOnFrom(r Replacement, incomingPath string, keepsLog bool) {
	s.filesMu.Lock()
	defer s.filesMu.Unlock()
	_ = s.log.Detach() // the old log must never be told of the new history
	s.log.Leap()
	s.mu.Lock()
	h := &History{ID: NewID(), Primary: r.Primary}
	if r.Origin.ID != "" {
		h.ID, h.Shared, h.Earlier, h.Shift = r.Origin.ID, true, r.Earlier, r.Origin.Offset-int64(s.log.Appended())
	}
	s.logIsTruth = false
	s.setHistory(h)
	s.mu.Unlock()
	if !keepsLog {
		s.log.End()
		return
	}
	s.log.Begin()
	s.logging.Store(true)
	f := s.folder
	f.lastSnapshot++
	err := f.fs.Rename(incomingPath, f.snapshotPath(f.lastSnapshot))
	if err == nil {
		err = s.log.Attach(s.closing, func(from wal.Checkpoint) error { return s.adoptBase(f.lastSnapshot, from) })
	}
	if err != nil {
		s.logger.Error("Cannot start the log from the primary's snapshot", "cause", err)
	}
}
