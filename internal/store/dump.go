package store

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"path/filepath"
	"slices"

	"redoubt/internal/vfs"
)

const (
	unfinishedDumpName   = "redoubt-dump.tmp"
	unfinishedCopyName   = "redoubt-copy.tmp"
	rememberedDumps      = 8
	fingerprintSpanBytes = 4 << 10
)

func checkDumpName(name string) error {
	reserved := []string{"", ".", "..", "/", dataDirName, unfinishedDumpName, unfinishedCopyName}
	if name != filepath.Base(name) || slices.Contains(reserved, name) {
		return fmt.Errorf("dbfilename %q must be a plain file name, and not one of Redoubt's own", name)
	}
	return nil
}

func (f *folder) unfinishedDumpPath() string { return filepath.Join(f.dir, unfinishedDumpName) }
func (f *folder) unfinishedCopyPath() string { return filepath.Join(f.dir, unfinishedCopyName) }

// fingerprint identifies an RDB file by its size and its two ends, which hold
// its time of creation and its checksum.
func (f *folder) fingerprint(path string) (fingerprint string, err error) {
	err = vfs.ReadFile(f.fs, path, func(file *io.SectionReader) error {
		hash := crc32.New(castagnoli)
		_, err := io.Copy(hash, io.MultiReader(
			io.NewSectionReader(file, 0, fingerprintSpanBytes),
			io.NewSectionReader(file, max(0, file.Size()-fingerprintSpanBytes), fingerprintSpanBytes)))
		fingerprint = fmt.Sprintf("%d-%08x", file.Size(), hash.Sum32())
		return err
	})
	return fingerprint, err
}

// foreignDump returns the fingerprint of the file at path if it exists and we did not write it.
func (f *folder) foreignDump(path string) (fingerprint string, err error) {
	fingerprint, err = f.fingerprint(path)
	if errors.Is(err, fs.ErrNotExist) || slices.Contains(f.manifest.Dumps, fingerprint) {
		return "", nil
	}
	return fingerprint, err
}

// keepForeignDump copies the file at path aside unless we wrote it. Renaming
// it would leave a moment without a dump.
func (f *folder) keepForeignDump(ctx context.Context, path string) (keptPath string, err error) {
	fingerprint, err := f.foreignDump(path)
	if fingerprint == "" || err != nil {
		return "", err
	}
	keptPath = path + ".kept-" + fingerprint
	if _, err := f.fs.Size(keptPath); err == nil {
		return keptPath, f.fs.SyncDir(f.dir)
	}
	err = vfs.ReadFile(f.fs, path, func(file *io.SectionReader) error {
		return vfs.WriteFile(ctx, f.fs, f.unfinishedCopyPath(), vfs.Copy(file))
	})
	if err != nil {
		return "", err
	}
	return keptPath, f.rename(f.unfinishedCopyPath(), keptPath)
}

// installDump moves the unfinished dump to path, having first recorded it as ours.
func (f *folder) installDump(path string) error {
	fingerprint, err := f.fingerprint(f.unfinishedDumpPath())
	if err != nil {
		return err
	}
	next := f.manifest
	next.Dumps = append([]string{fingerprint}, next.Dumps[:min(len(next.Dumps), rememberedDumps-1)]...)
	if err := f.replaceManifest(next); err != nil {
		return err
	}
	return f.rename(f.unfinishedDumpPath(), path)
}
