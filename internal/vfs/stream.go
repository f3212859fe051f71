package vfs

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
)

const (
	bufferBytes = 256 << 10
	// A sync of the log queues behind whatever else the disk has been given,
	// so a large file is handed over in steps of this size.
	syncStepBytes = 2 << 20
)

// WriteFile creates path with what fill writes, and syncs it but not its
// folder. If it fails or ctx ends, it removes the file.
func WriteFile(ctx context.Context, fsys FS, path string, fill func(io.Writer) error) error {
	file, err := fsys.Create(path)
	if err != nil {
		return err
	}
	stepped := &steppedWriter{ctx: ctx, file: file}
	buffered := bufio.NewWriterSize(stepped, bufferBytes)
	err = fill(buffered)
	if err == nil {
		err = buffered.Flush()
	}
	if err = cmp.Or(err, stepped.awaitSync()); err == nil {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err != nil {
		_ = fsys.Remove(path)
	}
	return err
}

// ReadFile passes the contents of path to read.
func ReadFile(fsys FS, path string, read func(*io.SectionReader) error) error {
	file, err := fsys.Open(path)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // nothing was written
	size, err := fsys.Size(path)
	if err != nil {
		return err
	}
	return read(io.NewSectionReader(file, 0, size))
}

// Copy returns a fill function for WriteFile that copies source.
func Copy(source io.Reader) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.Copy(w, source)
		return err
	}
}

type steppedWriter struct {
	ctx    context.Context
	file   File
	offset int64
	synced chan error // nil unless a step is being synced, while the next is written
}

func (w *steppedWriter) awaitSync() (err error) {
	if w.synced != nil {
		err, w.synced = <-w.synced, nil
	}
	return err
}

func (w *steppedWriter) startSync() error {
	if err := w.awaitSync(); err != nil {
		return err
	}
	synced := make(chan error, 1)
	w.synced = synced
	go func(end int64) {
		err := w.file.Sync()
		if cached, ok := w.file.(interface{ uncache(offset, length int64) }); ok {
			cached.uncache(end-syncStepBytes, syncStepBytes)
		}
		synced <- err
	}(w.offset)
	return nil
}

func (w *steppedWriter) Write(data []byte) (written int, err error) {
	for written < len(data) && err == nil {
		if err := w.ctx.Err(); err != nil {
			return written, err
		}
		step := min(len(data)-written, int(syncStepBytes-w.offset%syncStepBytes))
		step, err = w.file.WriteAt(data[written:written+step], w.offset)
		written += step
		w.offset += int64(step)
		if err == nil && w.offset%syncStepBytes == 0 {
			err = w.startSync()
		}
	}
	return written, err
}
