package store

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"redoubt/internal/vfs"
	"redoubt/internal/wal"
)

// DataDir returns where under its dir a server keeps its own files.
func DataDir(dir string) string { return filepath.Join(dir, dataDirName) }

// IsDataDir reports whether a folder has the files of a DataDir, whatever it is called.
func IsDataDir(path string) bool {
	names, _ := vfs.OS{}.List(path)
	for _, name := range names {
		if name == manifestName || snapshotName.MatchString(name) {
			return true
		}
	}
	return false
}

// Inspection reads a data folder without a change to it, and without its lock.
// It holds the files open, so a server's compaction does not take them away.
type Inspection struct {
	folder *folder
	files  heldFiles
}

// Inspect opens a DataDir. It fails with ErrLogOff if the folder has no log.
func Inspect(dataDir string) (*Inspection, error) {
	for {
		i := &Inspection{files: heldFiles{open: make(map[string]*os.File)}}
		i.folder = &folder{fs: vfs.OS{}, dataDir: dataDir}
		if err := i.folder.readManifest(); err != nil {
			return nil, err
		}
		before := i.folder.manifest
		if !before.hasLog() {
			return nil, ErrLogOff
		}
		names, err := i.files.OS.List(dataDir)
		for _, name := range names {
			if wal.IsSegment(name) || snapshotName.MatchString(name) {
				_, _ = i.files.hold(i.folder.path(name)) // whoever needs it will report it
			}
		}
		if err = errors.Join(err, i.folder.readManifest()); err == nil && i.folder.manifest.Snapshot == before.Snapshot {
			return i, nil
		}
		if i.Close(); err != nil {
			return nil, err
		}
	}
}

func (i *Inspection) shift() int64 {
	if h := i.folder.history; h != nil {
		return h.Shift
	}
	return 0
}

// SnapshotPath names the snapshot's file.
func (i *Inspection) SnapshotPath() string { return i.folder.snapshotPath(i.folder.manifest.Snapshot) }

// SnapshotOffset is where in the log the snapshot was taken.
func (i *Inspection) SnapshotOffset() int64 { return int64(i.folder.manifest.Position) + i.shift() }

// Snapshot returns the RDB file.
func (i *Inspection) Snapshot() (snapshot io.Reader, sizeBytes int64, err error) {
	if sizeBytes, err = i.files.Size(i.SnapshotPath()); err != nil {
		return nil, 0, err
	}
	return io.NewSectionReader(i.files.open[i.SnapshotPath()], 0, sizeBytes), sizeBytes, nil
}

// Log is wal.Inspect from the snapshot on.
func (i *Inspection) Log(ctx context.Context, visit func(Piece) error) (tornBytes int64, err error) {
	return wal.Inspect(ctx, i.files, i.folder.dataDir, i.folder.manifest.checkpoint(), func(piece wal.Piece) error {
		return visit(Piece{int64(piece.Position) + i.shift(), piece.Time, piece.Bytes})
	})
}

// Close lets go of the files.
func (i *Inspection) Close() {
	for _, file := range i.files.open {
		_ = file.Close() // nothing was written
	}
}

// heldFiles is the real file system, but that a file which has once been read can be read for good.
type heldFiles struct {
	vfs.OS
	open map[string]*os.File
}

func (h heldFiles) hold(path string) (file *os.File, err error) {
	if file = h.open[path]; file == nil {
		if file, err = os.Open(path); err == nil {
			h.open[path] = file
		}
	}
	return file, err
}

func (h heldFiles) Open(path string) (vfs.File, error) {
	file, err := h.hold(path)
	return heldFile{file}, err
}

func (h heldFiles) Size(path string) (int64, error) {
	file, err := h.hold(path)
	if err != nil {
		return 0, err
	}
	info, err := file.Stat()
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

// List gives only segments, and none that has gone before it could be held.
func (h heldFiles) List(dir string) ([]string, error) {
	names, err := h.OS.List(dir)
	kept := names[:0]
	for _, name := range names {
		if wal.IsSegment(name) {
			if _, err := h.hold(filepath.Join(dir, name)); !errors.Is(err, fs.ErrNotExist) {
				kept = append(kept, name)
			}
		}
	}
	return kept, err
}

type heldFile struct{ *os.File }

func (heldFile) Close() error        { return nil }
func (heldFile) Reserve(int64) error { return errors.ErrUnsupported }
