// Package vfs is the seam between persistence and the operating system.
//
// It promises only what POSIX does: bytes are durable after File.Sync, and a
// creation, rename or removal after FS.SyncDir. Until then any part of them may
// be lost. Package memfs takes that literally, which is how power cuts are
// tested; killing a real process would not do, as the page cache outlives it.
package vfs

import (
	"errors"
	"io"
	"time"
)

// ErrLocked is what FS.Lock returns when the lock has another holder.
var ErrLocked = errors.New("locked by another process")

// FS is a file system. What it creates is accessible only to its owner.
type FS interface {
	// Create makes an empty file, or empties an existing one.
	Create(path string) (File, error)
	// Open opens an existing file for reading.
	Open(path string) (File, error)
	// Edit opens an existing file for reading and writing.
	Edit(path string) (File, error)
	// Size returns the length of a file in bytes.
	Size(path string) (int64, error)
	// Modified returns when a file was last written.
	Modified(path string) (time.Time, error)
	// Rename atomically replaces newPath, which is in the same folder.
	Rename(oldPath, newPath string) error
	Remove(path string) error
	Mkdir(path string) error
	// List returns the names in a folder, sorted.
	List(dir string) ([]string, error)
	SyncDir(dir string) error
	// Lock creates a file if need be, and holds it exclusively until the
	// result is closed or the process ends. It does not wait.
	Lock(path string) (io.Closer, error)
}

// File is an open file. Its methods may be called concurrently.
type File interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	Truncate(sizeBytes int64) error
	// Reserve lengthens the file with zeros that have room on the disk but need
	// not be written to it. It may fail with errors.ErrUnsupported.
	Reserve(sizeBytes int64) error
	// Sync makes the contents and the length durable. After a failure the
	// system may have dropped the unsynced bytes, and yet report success next time.
	Sync() error
}
