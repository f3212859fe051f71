package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"redoubt/internal/vfs"
	"redoubt/internal/wal"
)

const (
	dataDirName            = "redoubt-data"
	lockName               = "LOCK"
	manifestName           = "MANIFEST"
	unfinishedManifestName = "MANIFEST.tmp"
	maxManifestBytes       = 64 << 10
)

var snapshotName = regexp.MustCompile(`^snapshot-\d{12}\.rdb$`)

// folder is the store's files, other than the log's.
type folder struct {
	fs           vfs.FS
	dir, dataDir string

	manifest manifest // the last that is known to have been durable
	// inDoubt is set while a later manifest may or may not be on the disk.
	// The files of both must then stay.
	inDoubt      bool
	lastSnapshot uint64

	// The log's writer saves the history, and cannot wait for Store.filesMu. So
	// manifestMu is held as well to change the manifest, which leaves its history here.
	manifestMu sync.Mutex
	history    *History
}

func openFolder(options Options) (*folder, io.Closer, error) {
	f := &folder{fs: options.FS, dir: options.Dir, dataDir: filepath.Join(options.Dir, dataDirName)}
	if err := f.fs.Mkdir(f.dataDir); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, nil, fmt.Errorf("cannot create the data folder; dir must exist and be writable: %w", err)
	}
	lock, err := f.fs.Lock(f.path(lockName))
	if errors.Is(err, vfs.ErrLocked) {
		return nil, nil, fmt.Errorf("%s is %w: stop that server, or give this one another dir", f.dataDir, vfs.ErrLocked)
	}
	if err != nil {
		return nil, nil, err
	}
	// The last process may have died between a rename and its sync.
	err = errors.Join(f.fs.SyncDir(f.dir), f.fs.SyncDir(f.dataDir))
	if err == nil {
		err = f.readManifest()
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = f.initialize()
	}
	if err != nil {
		_ = lock.Close()
		return nil, nil, err
	}
	return f, lock, nil
}

func (f *folder) path(name string) string { return filepath.Join(f.dataDir, name) }

func (f *folder) snapshotPath(number uint64) string {
	return f.path(fmt.Sprintf("snapshot-%012d.rdb", number))
}

func (f *folder) readManifest() error {
	return vfs.ReadFile(f.fs, f.path(manifestName), func(file *io.SectionReader) error {
		text, err := io.ReadAll(io.LimitReader(file, maxManifestBytes))
		if err == nil {
			f.manifest, err = decodeManifest(text)
		}
		if err != nil {
			return fmt.Errorf("cannot use %s: %w", f.path(manifestName), err)
		}
		f.lastSnapshot, f.history = f.manifest.Snapshot, f.manifest.History
		return nil
	})
}

// initialize writes the first manifest, before any other file, unless that would hide data.
func (f *folder) initialize() error {
	names, err := f.fs.List(f.dataDir)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(names, wal.IsSegment) || slices.ContainsFunc(names, snapshotName.MatchString) {
		return fmt.Errorf("%s holds data but no %s: restore the folder from a backup, or move it away to start without its data", f.dataDir, manifestName)
	}
	return f.replaceManifest(manifest{})
}

// replaceManifest keeps the history that was last saved.
func (f *folder) replaceManifest(next manifest) error {
	return f.replaceManifestAndHistory(next, func() *History { return f.history })
}

func (f *folder) replaceManifestAndHistory(next manifest, history func() *History) error {
	f.manifestMu.Lock()
	defer f.manifestMu.Unlock()
	renamed, err := f.writeManifest(next, history())
	if err == nil {
		f.manifest, f.inDoubt = next, false
	} else if renamed {
		f.inDoubt = true
	}
	return err
}

// saveHistory changes nothing else, so a failure leaves no file in doubt.
func (f *folder) saveHistory(history func() *History) (err error) {
	f.manifestMu.Lock()
	defer f.manifestMu.Unlock()
	if h := history(); h != f.history {
		_, err = f.writeManifest(f.manifest, h)
	}
	return err
}

func (f *folder) writeManifest(m manifest, history *History) (mayHaveRenamed bool, err error) {
	if m.History = nil; m.hasLog() && history != nil && history.IsReplicated() {
		m.History = history
	}
	unfinished := f.path(unfinishedManifestName)
	if err := vfs.WriteFile(context.Background(), f.fs, unfinished, vfs.Copy(bytes.NewReader(m.encode()))); err != nil {
		return false, err
	}
	if err = f.rename(unfinished, f.path(manifestName)); err == nil {
		f.history = history
	}
	return true, err
}

// rename is durable.
func (f *folder) rename(oldPath, newPath string) error {
	if err := f.fs.Rename(oldPath, newPath); err != nil {
		return err
	}
	return f.fs.SyncDir(filepath.Dir(newPath))
}

// sweep removes unfinished files, and those that the manifest does not name.
// No snapshot may be in progress.
func (f *folder) sweep(log *wal.Log, retainedFrom wal.Position) error {
	f.manifestMu.Lock()
	err := f.removeIfThere(f.path(unfinishedManifestName))
	f.manifestMu.Unlock()
	unwanted := []string{f.unfinishedDumpPath(), f.unfinishedCopyPath(), f.path(spoolName), f.path(incomingName)}
	if !f.inDoubt {
		names, listErr := f.fs.List(f.dataDir)
		for _, name := range names {
			if snapshotName.MatchString(name) && f.path(name) != f.snapshotPath(f.manifest.Snapshot) {
				unwanted = append(unwanted, f.path(name))
			}
		}
		err = errors.Join(err, listErr, log.Prune(f.manifest.checkpoint(), retainedFrom))
	}
	for _, path := range unwanted {
		err = errors.Join(err, f.removeIfThere(path))
	}
	return err
}

func (f *folder) removeIfThere(path string) error {
	if _, err := f.fs.Size(path); err != nil {
		return nil
	}
	return f.fs.Remove(path)
}
