package store

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"sync"

	"redoubt/internal/rdb"
	"redoubt/internal/vfs"
	"redoubt/internal/wal"
)

// perform writes a job's snapshot and puts it to use.
func (s *Store) perform(ctx context.Context, j *job) error {
	defer func() {
		s.filesMu.Lock()
		defer s.filesMu.Unlock()
		s.sweep()
	}()
	if err := s.prepare(j); err != nil {
		return err
	}
	switch j.kind {
	case compaction:
		return s.compact(ctx, j)
	case seeding:
		return s.seed(ctx)
	case exporting, replacing:
		return j.work(ctx)
	default:
		return s.save(ctx, j)
	}
}

// prepare clears up after failed jobs.
func (s *Store) prepare(j *job) error {
	s.filesMu.Lock()
	defer s.filesMu.Unlock()
	f := s.folder
	if f.inDoubt {
		// Nothing is removed while in doubt, so each try would leave one more snapshot.
		if err := f.replaceManifest(f.manifest); err != nil {
			return err
		}
		s.sweep()
	}
	if j.kind == retirement && !f.manifest.hasLog() {
		// A log that never started has promised nothing, and its end must not wait for room on the disk.
		s.endLog()
	}
	return nil
}

func (s *Store) endLog() {
	s.logging.Store(false)
	s.log.End()
}

// sweep removes what is no longer needed. The caller holds filesMu.
func (s *Store) sweep() {
	if err := s.folder.sweep(s.log, s.retainedFrom()); err != nil {
		s.logger.Warn("Cannot remove files that are no longer needed", "cause", err)
	}
}

// writeSnapshot makes the dataset durable at path, runs await if there is one, and then runs publish with filesMu held.
func (s *Store) writeSnapshot(ctx context.Context, path string, content Content, pin func(), await, publish func() error) error {
	err := vfs.WriteFile(ctx, s.folder.fs, path, func(w io.Writer) error {
		pins := 0
		err := content(ctx, w, func() Origin {
			pins++
			pin()
			return s.End()
		})
		if err == nil && pins != 1 {
			err = errors.New("the snapshot is not of one instant")
		}
		return err
	})
	if err == nil && await != nil {
		err = await()
	}
	if err != nil {
		return err
	}
	s.filesMu.Lock()
	defer s.filesMu.Unlock()
	// Reload cancels without waiting, and relies on this check.
	if err := ctx.Err(); err != nil {
		return err
	}
	return publish()
}

func (s *Store) save(ctx context.Context, j *job) error {
	pin := sync.OnceFunc(func() {
		s.log.Mark()
		j.changes = s.dataset.Changes()
		close(j.pinned)
	})
	content := s.wholeIn(rdb.Redis)
	s.mu.Lock()
	if s.logIsTruth && j.kind != retirement { // so the dump is only for others
		content = s.shownIn(rdb.Redis)
	}
	s.mu.Unlock()
	return s.writeSnapshot(ctx, s.folder.unfinishedDumpPath(), content, pin, nil, func() error {
		if j.syncLog {
			if err := s.log.Sync(); err != nil {
				return err
			}
		}
		path := filepath.Join(s.folder.dir, j.dumpName)
		keptPath, err := s.folder.keepForeignDump(ctx, path)
		if err != nil {
			return err
		}
		if keptPath != "" {
			s.logger.Info("Kept a copy of a dump file that Redoubt did not write", "file", path, "copy", keptPath)
		}
		if err := s.folder.installDump(path); err != nil || j.kind != retirement {
			return err
		}
		return s.retireLog(j)
	})
}

// retireLog makes the dump that j has just installed the truth.
func (s *Store) retireLog(j *job) error {
	s.mu.Lock()
	// If the log was wanted again meanwhile, it has promised to keep writes that the dump lacks.
	current := j.modeChanges == s.modeChanges && j.dumpName == s.options.DBFilename
	if current {
		s.logIsTruth = false
	}
	s.mu.Unlock()
	if !current {
		return nil
	}
	if err := s.folder.replaceManifest(s.folder.manifest.withLog(0, wal.Checkpoint{Position: s.log.Appended()})); err != nil {
		return err
	}
	s.endLog()
	return nil
}

func (s *Store) compact(ctx context.Context, j *job) error {
	// A rotation wastes room that was written ahead, so it is done only on request.
	from, err := s.log.Checkpoint(j.requested)
	if err != nil {
		return err
	}
	return s.writeBase(ctx, func() { from.Position = s.log.Mark() }, func() error { return s.awaitGroup(ctx, from.Position) }, func(adopt func(wal.Checkpoint) error) error {
		if err := s.log.Sync(); err != nil {
			return err
		}
		return adopt(from)
	})
}

func (s *Store) seed(ctx context.Context) error {
	s.mu.Lock()
	s.logIsTruth = false
	s.mu.Unlock()
	_ = s.log.Detach() // the snapshot will hold whatever this fails to sync
	pin := func() {
		s.log.Begin()
		s.logging.Store(true)
	}
	return s.writeBase(ctx, pin, nil, func(adopt func(wal.Checkpoint) error) error { return s.log.Attach(ctx, adopt) })
}

// writeBase writes a snapshot for the log to follow. prepareLog calls adopt to
// make that snapshot, and the log from a checkpoint, the truth.
func (s *Store) writeBase(ctx context.Context, pin func(), await func() error, prepareLog func(adopt func(wal.Checkpoint) error) error) error {
	f := s.folder
	f.lastSnapshot++
	adopt := func(from wal.Checkpoint) error { return s.adoptBase(f.lastSnapshot, from) }
	return s.writeSnapshot(ctx, f.snapshotPath(f.lastSnapshot), s.wholeIn(rdb.Redis), pin, await, func() error { return prepareLog(adopt) })
}

// adoptBase makes a snapshot, and the log from a checkpoint, the truth. The caller holds filesMu.
func (s *Store) adoptBase(snapshot uint64, from wal.Checkpoint) error {
	f := s.folder
	sizeBytes, err := f.fs.Size(f.snapshotPath(snapshot))
	if err = errors.Join(err, f.fs.SyncDir(f.dataDir)); err != nil {
		return err
	}
	if err := f.replaceManifestAndHistory(f.manifest.withLog(snapshot, from), s.History); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.base, s.logIsTruth = base{from.Position, sizeBytes}, true
	return nil
}
