package store

import (
	"context"
	"errors"
	"io"
	"iter"
	"os"
	"time"

	"redoubt/internal/vfs"
	"redoubt/internal/wal"
)

// Build makes the data folder under a dir that has none, from a snapshot and
// the log after it. The folder has no History, so a server gives it one of its own.
//
// The MANIFEST comes last, so a server refuses what a crash leaves. A failure leaves nothing.
func Build(ctx context.Context, dir string, snapshot func(io.Writer) error, log func(add func(Piece) error) error) (err error) {
	f := &folder{fs: vfs.OS{}, dir: dir, dataDir: DataDir(dir)}
	if err := f.fs.Mkdir(f.dataDir); err != nil {
		return err
	}
	lock, err := f.fs.Lock(f.path(lockName))
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, os.RemoveAll(f.dataDir))
		}
		_ = lock.Close() // nothing was written
	}()
	const number = 1
	if err := vfs.WriteFile(ctx, f.fs, f.snapshotPath(number), snapshot); err != nil {
		return err
	}
	from, err := buildLog(ctx, f, log)
	if err == nil {
		err = errors.Join(f.fs.SyncDir(f.dataDir), f.fs.SyncDir(f.dir))
	}
	if err != nil {
		return err
	}
	return f.replaceManifest(manifest{}.withLog(number, from))
}

func buildLog(ctx context.Context, f *folder, log func(add func(Piece) error) error) (wal.Checkpoint, error) {
	var logErr error
	next, stop := iter.Pull(func(yield func(Piece) bool) {
		logErr = log(func(piece Piece) error {
			if len(piece.Bytes) > 0 && !yield(piece) {
				return ErrClosed
			}
			return nil
		})
	})
	defer stop()
	from, err := wal.Build(ctx, f.fs, f.dataDir, func() ([]byte, time.Time, bool) {
		piece, ok := next()
		return piece.Bytes, piece.Time, ok
	})
	return from, errors.Join(logErr, err)
}
