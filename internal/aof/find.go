package aof

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"redoubt/internal/vfs"
)

const (
	manifestSuffix   = ".manifest"
	maxManifestBytes = 16 << 20
)

// Location is Redis's directives dir, appenddirname and appendfilename.
type Location struct {
	Dir, FolderName, FileName string
}

// Log is a set of append-only files.
type Log struct {
	Path      string   // of the one file, or of the folder
	Parts     []string // in the order in which they are replayed
	SizeBytes int64    // zero if there is nothing to replay
}

// Find returns the log at a location, with every part known to exist.
func Find(fsys vfs.FS, at Location) (Log, error) {
	folder := filepath.Join(at.Dir, at.FolderName)
	single, err := measure(fsys, filepath.Join(at.Dir, at.FileName), at.Dir, at.FileName)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Log{}, err
	}
	manifestPath := filepath.Join(folder, at.FileName+manifestSuffix)
	m, err := readManifest(fsys, manifestPath)
	if errors.Is(err, fs.ErrNotExist) {
		return single, expectNoParts(fsys, folder, at.FileName)
	}
	if err != nil {
		return Log{}, fmt.Errorf("cannot use %s: %w", manifestPath, err)
	}
	multiPart, err := measure(fsys, folder, folder, m.names()...)
	switch isMissing := errors.Is(err, fs.ErrNotExist); {
	case isMissing && single.Path != "" && slices.Equal(m.names(), []string{at.FileName}):
		return single, nil // Redis 7 stopped between writing the manifest and moving the old file in
	case isMissing:
		return Log{}, fmt.Errorf("%s names a file that is missing: %w", manifestPath, err)
	case err == nil && single.SizeBytes > 0:
		return Log{}, fmt.Errorf("both %s and %s hold append-only data: Redis 7 and later use the folder and older ones the file, "+
			"so move away the one that is out of date", single.Path, folder)
	}
	return multiPart, err
}

func measure(fsys vfs.FS, path, dir string, names ...string) (Log, error) {
	log := Log{Path: path}
	for _, name := range names {
		part := filepath.Join(dir, name)
		sizeBytes, err := fsys.Size(part)
		if err != nil {
			return Log{}, err
		}
		log.Parts, log.SizeBytes = append(log.Parts, part), log.SizeBytes+sizeBytes
	}
	return log, nil
}

func readManifest(fsys vfs.FS, path string) (m manifest, err error) {
	err = vfs.ReadFile(fsys, path, func(file *io.SectionReader) error {
		if file.Size() > maxManifestBytes {
			return fmt.Errorf("it is over %d MiB", maxManifestBytes>>20)
		}
		text, err := io.ReadAll(file)
		if err == nil {
			m, err = parseManifest(text)
		}
		return err
	})
	return m, err
}

// expectNoParts keeps a lost manifest, or another appendfilename, from passing for no data.
func expectNoParts(fsys vfs.FS, folder, fileName string) error {
	names, err := fsys.List(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, name := range names {
		isPart := name == fileName || slices.Contains([]string{".aof", ".rdb", manifestSuffix}, filepath.Ext(name))
		if isPart && !strings.HasPrefix(name, "temp-") {
			return fmt.Errorf("%s holds %q but no %s: give the appendfilename that Redis had, restore the manifest, "+
				"or move the folder away to start without its data", folder, name, fileName+manifestSuffix)
		}
	}
	return err
}

// HasPreamble reports whether a part starts with an RDB file.
func HasPreamble(part io.ReaderAt) (bool, error) {
	start := make([]byte, len("REDIS"))
	if _, err := part.ReadAt(start, 0); err != nil && !errors.Is(err, io.EOF) {
		return false, err
	}
	return string(start) == "REDIS" || string(start) == "VALKE", nil
}
