package vfs

import (
	"errors"
	"io/fs"

	"golang.org/x/sys/unix"
)

// Sync uses fdatasync, which needs no journal commit when the blocks were
// written before. Elsewhere os.File.Sync serves; on macOS that is F_FULLFSYNC.
func (f osFile) Sync() error { return f.call("fdatasync", unix.Fdatasync) }

func (f osFile) Reserve(sizeBytes int64) error {
	return f.call("fallocate", func(fd int) error { return unix.Fallocate(fd, 0, 0, sizeBytes) })
}

// uncache gives back the memory of synced bytes. A snapshot would otherwise take as much again as the data.
func (f osFile) uncache(offset, length int64) {
	_ = unix.Fadvise(int(f.Fd()), offset, length, unix.FADV_DONTNEED) // it is only advice
}

func (f osFile) call(name string, syscall func(fd int) error) error {
	for {
		err := syscall(int(f.Fd()))
		if err == nil {
			return nil
		}
		if !errors.Is(err, unix.EINTR) {
			return &fs.PathError{Op: name, Path: f.Name(), Err: err}
		}
	}
}
