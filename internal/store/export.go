package store

import (
	"bufio"
	"context"
	"errors"
	"io"
	"math"
	"sync"

	"redoubt/internal/rdb"
	"redoubt/internal/vfs"
	"redoubt/internal/wal"
)

const spoolName = "export.tmp"

// Export is a snapshot on its way out of the server, and the log after it.
//
// It passes through a file without a name. Sent straight to a slow reader, it
// would hold up every other snapshot, and then the writers whose old values it keeps.
type Export struct {
	// Feed starts at the snapshot's instant. The caller closes it.
	Feed *Feed

	file       vfs.File
	cancel     context.CancelFunc
	position   wal.Position
	readOffset int64

	mu        sync.Mutex
	changed   sync.Cond
	sizeBytes int64
	outcome   error // io.EOF once the snapshot is whole and its position committed
}

// Export waits for its turn among snapshots, and returns at its instant. It ends with ctx.
func (s *Store) Export(ctx context.Context, dialect rdb.Dialect) (*Export, error) {
	return s.export(ctx, s.wholeIn(dialect), withFeed)
}

// ExportAlone is Export without a Feed, and so does not have the log retained from then on.
func (s *Store) ExportAlone(ctx context.Context, dialect rdb.Dialect) (*Export, error) {
	return s.export(ctx, s.shownIn(dialect), alone)
}

// Content writes something of the data as of the instant at which it calls pin, as Dataset.WriteSnapshot does.
type Content func(ctx context.Context, w io.Writer, pin func() Origin) error

// ExportContent is Export for something else than the whole data as RDB.
func (s *Store) ExportContent(ctx context.Context, content Content) (*Export, error) {
	return s.export(ctx, content, withFeed)
}

func (s *Store) wholeIn(dialect rdb.Dialect) Content {
	return func(ctx context.Context, w io.Writer, pin func() Origin) error {
		return s.dataset.WriteSnapshot(ctx, w, dialect, pin)
	}
}

func (s *Store) shownIn(dialect rdb.Dialect) Content {
	return func(ctx context.Context, w io.Writer, pin func() Origin) error {
		return s.dataset.WriteShown(ctx, w, dialect, pin)
	}
}

type exportKind uint8

const (
	alone exportKind = iota
	withFeed
	forMember
)

func (s *Store) export(ctx context.Context, content Content, kind exportKind) (*Export, error) {
	e, pinned, wasPinned, shift := new(Export), make(chan struct{}), false, int64(0)
	e.changed.L = &e.mu
	writing, cancel := context.WithCancel(ctx)
	e.cancel = cancel
	j := &job{kind: exporting, foreground: true, work: func(jobCtx context.Context) (err error) {
		defer context.AfterFunc(jobCtx, cancel)()
		path := s.folder.path(spoolName)
		if e.file, err = s.folder.fs.Create(path); err != nil {
			return err
		}
		_ = s.folder.fs.Remove(path) // or the sweep will
		const bufferBytes = 256 << 10
		buffered := bufio.NewWriterSize((*spoolWriter)(e), bufferBytes)
		err = content(writing, buffered, func() Origin {
			if e.position, wasPinned = s.log.Mark(), true; kind != alone {
				e.Feed = s.FollowFromNow(ctx)
			}
			shift = s.History().Shift
			close(pinned)
			return s.End()
		})
		return errors.Join(err, buffered.Flush())
	}}
	failed := make(chan error, 1)
	go func() {
		err := s.runInTurn(j, always, func(*job) error { return writing.Err() })
		if !wasPinned {
			failed <- err
			return
		}
		if s.saveSharedHistory(); err == nil && kind != forMember {
			if err = s.AwaitCommit(writing, e.position); s.History().Shift != shift {
				err = ErrHistoryChanged // it was taken back rather than committed
			}
		}
		e.finish(err)
	}()
	select {
	case <-pinned:
		return e, nil
	case err := <-failed:
		e.Close()
		return nil, err
	}
}

func (e *Export) finish(err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.outcome = err; err == nil {
		e.outcome = io.EOF
	}
	e.changed.Broadcast()
}

type spoolWriter Export

func (w *spoolWriter) Write(data []byte) (int, error) {
	n, err := w.file.WriteAt(data, w.sizeBytes)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.sizeBytes += int64(n)
	w.changed.Broadcast()
	return n, err
}

// awaitBeyond waits until the snapshot is longer than so many bytes, or has ended.
func (e *Export) awaitBeyond(offset int64) (sizeBytes int64, outcome error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for e.sizeBytes <= offset && e.outcome == nil {
		e.changed.Wait()
	}
	return e.sizeBytes, e.outcome
}

// Read gives the snapshot as RDB while it is being written. The snapshot counts only once Read has returned io.EOF.
func (e *Export) Read(buffer []byte) (int, error) {
	sizeBytes, outcome := e.awaitBeyond(e.readOffset)
	if e.readOffset == sizeBytes {
		return 0, outcome
	}
	n, err := e.file.ReadAt(buffer[:min(int64(len(buffer)), sizeBytes-e.readOffset)], e.readOffset)
	e.readOffset += int64(n)
	return n, err
}

// Size waits until the snapshot counts, and returns its length.
func (e *Export) Size() (int64, error) {
	sizeBytes, outcome := e.awaitBeyond(math.MaxInt64)
	if errors.Is(outcome, io.EOF) {
		return sizeBytes, nil
	}
	return 0, outcome
}

// Close gives up the snapshot, but not the Feed.
func (e *Export) Close() {
	e.cancel()
	if e.file != nil {
		_ = e.file.Close() // nothing in it is needed
	}
}
