package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"redoubt/internal/vfs"
	"redoubt/internal/wal"
)

const progressInterval = 3 * time.Second

type loadProgress struct {
	active     bool
	started    time.Time
	totalBytes int64
}

// logReader is wal.Log's Recover or Replay.
type logReader func(ctx context.Context, from wal.Checkpoint, replay func([]byte) error) error

// Load fills the empty dataset, and then starts or retires the log if the
// options ask for it. If only that second step fails, Load succeeds and the
// step is retried in the background; an import has no such grace. Call it once.
func (s *Store) Load(ctx context.Context) error {
	s.mu.Lock()
	options := s.options
	s.mu.Unlock()
	var hasLog, imported bool
	err := s.loading(ctx, func(ctx context.Context) (err error) {
		hasLog = s.folder.manifest.hasLog()
		var ofDump Origin
		if imported, err = s.importAOF(ctx, options); err == nil && !imported {
			ofDump, err = s.loadTruth(ctx, options.dumpPath())
		}
		if err == nil { // after a failed load any file might help an operator
			s.mu.Lock()
			s.recoverHistory(hasLog, ofDump)
			s.mu.Unlock()
			s.sweep()
		}
		return err
	})
	if damage, isDamage := errors.AsType[*wal.DamageError](err); isDamage && options.InGroup {
		// Mended in any other way, the copy would still count as having all that it acknowledged.
		return fmt.Errorf("the log is damaged in %s at offset %d: %s; start this node with an empty data folder, and it is filled from the others",
			damage.Path, damage.Offset, damage.Reason)
	} else if err != nil {
		return err
	}

	changes := s.dataset.Changes()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.logging.Store(hasLog)
	s.loaded, s.logIsTruth, s.lastSave, s.changesAtLastSave = true, hasLog, time.Now(), changes
	if err := s.available(); err != nil {
		return err
	}
	if imported {
		if err := s.adoptImport(ctx); err != nil {
			return err
		}
	}
	switch {
	case s.needsSeeding():
		_ = s.runAtStart(ctx, seeding)
	case s.needsRetirement():
		_ = s.runAtStart(ctx, retirement)
	default:
		return nil
	}
	return ctx.Err()
}

// runAtStart is for Load, which holds mu.
func (s *Store) runAtStart(ctx context.Context, kind jobKind) error {
	s.start(&job{kind: kind, foreground: true})
	defer context.AfterFunc(ctx, s.running.cancel)()
	return s.await(s.running)
}

// Reload fills the dataset again with all that was appended. The caller has
// stopped all writes and emptied it. If Reload fails, as it does with ErrLogOff
// when there is no log, no snapshot is written from then on.
func (s *Store) Reload(ctx context.Context) error {
	changesBefore := s.dataset.Changes()
	s.mu.Lock()
	s.loaded = false
	if s.running != nil {
		s.running.cancel() // it may be waiting for the caller's locks, so it is not awaited
	}
	s.mu.Unlock()
	err := s.loading(ctx, func(ctx context.Context) error {
		s.mu.Lock()
		hasLog := s.logIsTruth
		s.mu.Unlock()
		if !hasLog {
			return ErrLogOff
		}
		return s.loadLog(ctx, s.log.Replay)
	})
	if err != nil {
		return err
	}
	replayedChanges := s.dataset.Changes() - changesBefore
	s.mu.Lock()
	defer s.mu.Unlock()
	s.loaded = true
	s.changesAtLastSave += replayedChanges
	return nil
}

// loading runs load with filesMu held, and reports its progress.
func (s *Store) loading(ctx context.Context, load func(context.Context) error) error {
	s.filesMu.Lock()
	defer s.filesMu.Unlock()
	if s.closing.Err() != nil {
		return ErrClosed
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.closing, cancel)()

	started := time.Now()
	s.loadBytes.Store(0)
	s.setProgress(loadProgress{active: true, started: started})
	defer s.setProgress(loadProgress{})
	go s.reportProgress(ctx)
	if err := load(ctx); err != nil {
		return err
	}
	s.logger.Info("Loaded the data", "bytes", s.loadBytes.Load(), "took", time.Since(started).Round(time.Millisecond))
	return nil
}

func (s *Store) setProgress(progress loadProgress) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.load = progress
}

func (s *Store) expectBytes(sizeBytes int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.load.totalBytes += sizeBytes
}

func (s *Store) reportProgress(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(progressInterval):
		}
		s.mu.Lock()
		totalBytes := s.load.totalBytes
		s.mu.Unlock()
		s.logger.Info("Loading the data", "bytes", s.loadBytes.Load(), "of_at_most", totalBytes)
	}
}

// loadTruth loads the files that the manifest names.
func (s *Store) loadTruth(ctx context.Context, dumpPath string) (ofDump Origin, err error) {
	if !s.folder.manifest.hasLog() {
		s.log.Skip(s.folder.manifest.Position)
		return s.loadDump(ctx, dumpPath)
	}
	if fingerprint, _ := s.folder.foreignDump(dumpPath); fingerprint != "" {
		s.logger.Info("The dump file is not loaded, as the log holds the data; to load it instead, move the data folder away",
			"file", dumpPath, "folder", s.folder.dataDir)
	}
	return Origin{}, s.loadLog(ctx, s.log.Recover)
}

func (s *Store) loadDump(ctx context.Context, path string) (Origin, error) {
	if _, err := s.folder.fs.Size(path); errors.Is(err, fs.ErrNotExist) {
		return Origin{}, nil
	}
	origin, _, err := s.loadSnapshot(ctx, path)
	return origin, err
}

func (s *Store) loadLog(ctx context.Context, readLog logReader) error {
	from := s.folder.manifest.checkpoint()
	logBytes, err := s.log.FileBytes(from)
	if err != nil {
		return err
	}
	s.expectBytes(logBytes)
	_, snapshotBytes, err := s.loadSnapshot(ctx, s.folder.snapshotPath(s.folder.manifest.Snapshot))
	if err != nil {
		return err
	}
	s.mu.Lock()
	s.base = base{from.Position, snapshotBytes}
	s.mu.Unlock()
	return readLog(ctx, from, func(commands []byte) error {
		s.loadBytes.Add(int64(len(commands)))
		return s.dataset.Replay(commands)
	})
}

func (s *Store) loadSnapshot(ctx context.Context, path string) (origin Origin, sizeBytes int64, err error) {
	err = vfs.ReadFile(s.folder.fs, path, func(file *io.SectionReader) (err error) {
		sizeBytes = file.Size()
		s.expectBytes(sizeBytes)
		origin, err = s.dataset.LoadSnapshot(&progressReader{ctx, file, s})
		return err
	})
	switch {
	case ctx.Err() != nil:
		return origin, 0, ctx.Err()
	case err != nil:
		return origin, 0, fmt.Errorf("cannot load %s: %w; if it is damaged or missing, restore it from a backup", path, err)
	}
	return origin, sizeBytes, nil
}

type progressReader struct {
	ctx    context.Context
	source io.Reader
	store  *Store
}

func (r *progressReader) Read(buffer []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := r.source.Read(buffer)
	r.store.loadBytes.Add(int64(n))
	return n, err
}
