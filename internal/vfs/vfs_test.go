package vfs_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"redoubt/internal/vfs"
	"redoubt/internal/vfs/memfs"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, what string, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func write(t *testing.T, fsys vfs.FS, path string, data []byte) error {
	return vfs.WriteFile(t.Context(), fsys, path, vfs.Copy(bytes.NewReader(data)))
}

func read(t *testing.T, fsys vfs.FS, path string) (data []byte) {
	t.Helper()
	must(t, vfs.ReadFile(fsys, path, func(file *io.SectionReader) (err error) {
		data, err = io.ReadAll(file)
		return err
	}))
	return data
}

// onBoth holds memfs to the behaviour of the real file system.
func onBoth(t *testing.T, test func(t *testing.T, fsys vfs.FS, dir string)) {
	t.Run("os", func(t *testing.T) { test(t, vfs.OS{}, t.TempDir()) })
	t.Run("memfs", func(t *testing.T) { test(t, memfs.New(), "/") })
}

func TestEditingAFile(t *testing.T) {
	onBoth(t, func(t *testing.T, fsys vfs.FS, dir string) {
		path := filepath.Join(dir, "file")
		must(t, write(t, fsys, path, []byte("to be replaced")))
		must(t, write(t, fsys, path, []byte("abcdef")))
		file, err := fsys.Edit(path)
		must(t, err)
		must(t, file.Truncate(3))
		_, err = file.WriteAt([]byte("z"), 5)
		must(t, errors.Join(err, file.Sync()))
		n, err := file.ReadAt(make([]byte, 10), 4)
		if n != 2 || !errors.Is(err, io.EOF) {
			t.Errorf("a read past the end gave %d, %v", n, err)
		}
		must(t, file.Close())
		_, err = file.WriteAt([]byte("x"), 0)
		wantError(t, "write after close", err, fs.ErrClosed)

		file, err = fsys.Open(path)
		must(t, err)
		if _, err := file.WriteAt([]byte("x"), 0); err == nil {
			t.Error("a file opened for reading took a write")
		}
		must(t, file.Close())
		if got := read(t, fsys, path); string(got) != "abc\x00\x00z" {
			t.Errorf("the file holds %q", got)
		}
	})
}

func TestChangingAFolder(t *testing.T) {
	onBoth(t, func(t *testing.T, fsys vfs.FS, dir string) {
		path := func(name string) string { return filepath.Join(dir, "folder", name) }
		wantError(t, "create in a missing folder", write(t, fsys, path("a"), nil), fs.ErrNotExist)
		must(t, fsys.Mkdir(path("")))
		wantError(t, "second mkdir", fsys.Mkdir(path("")), fs.ErrExist)
		for _, name := range []string{"d", "c", "b", "a"} {
			must(t, write(t, fsys, path(name), []byte(name)))
		}
		must(t, errors.Join(fsys.Rename(path("a"), path("b")), fsys.Remove(path("c")), fsys.SyncDir(path(""))))
		names, err := fsys.List(path(""))
		must(t, err)
		if !slices.Equal(names, []string{"b", "d"}) || string(read(t, fsys, path("b"))) != "a" {
			t.Errorf("the folder holds %q, and b holds %q", names, read(t, fsys, path("b")))
		}
		_, openErr := fsys.Open(path("a"))
		_, editErr := fsys.Edit(path("a"))
		_, sizeErr := fsys.Size(path("a"))
		_, listErr := fsys.List(path("a"))
		for _, err := range []error{openErr, editErr, sizeErr, listErr, fsys.Remove(path("a")), fsys.Rename(path("a"), path("b"))} {
			wantError(t, "use of a missing name", err, fs.ErrNotExist)
		}
	})
}

func TestALockHasOneHolder(t *testing.T) {
	onBoth(t, func(t *testing.T, fsys vfs.FS, dir string) {
		for range 2 {
			held, err := fsys.Lock(filepath.Join(dir, "LOCK"))
			must(t, err)
			_, err = fsys.Lock(filepath.Join(dir, "LOCK"))
			wantError(t, "second lock", err, vfs.ErrLocked)
			must(t, held.Close())
		}
	})
}

func TestOnlyTheOwnerHasAccess(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "folder")
	must(t, vfs.OS{}.Mkdir(folder))
	must(t, write(t, vfs.OS{}, filepath.Join(folder, "file"), nil))
	for _, path := range []string{folder, filepath.Join(folder, "file")} {
		info, err := os.Stat(path)
		must(t, err)
		if info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
	}
}

func TestWriteFileIsDurableAndSyncsInSteps(t *testing.T) {
	disk, syncs := memfs.New(), 0
	disk.Inject(func(op memfs.Op, _ string) error {
		if op == memfs.OpSync {
			syncs++
		}
		return nil
	})
	data := bytes.Repeat([]byte("0123456"), 700_000)
	must(t, write(t, disk, "/file", data))
	must(t, disk.SyncDir("/"))
	if syncs != 3 {
		t.Errorf("%d syncs for %d bytes, want one every 2 MiB and one at the end", syncs, len(data))
	}
	if !bytes.Equal(read(t, disk.AfterPowerCut(1), "/file"), data) {
		t.Error("a power cut changed the file")
	}
}

func TestWriteFileRemovesWhatItCannotFinish(t *testing.T) {
	for _, cause := range []error{syscall.ENOSPC, syscall.EIO, context.Canceled, io.ErrUnexpectedEOF} {
		disk := memfs.New()
		ctx, cancel := context.WithCancel(t.Context())
		err := vfs.WriteFile(ctx, disk, "/file", func(w io.Writer) error {
			_, err := io.WriteString(w, "contents")
			switch {
			case errors.Is(cause, syscall.ENOSPC):
				disk.SetFreeBytes(3)
			case errors.Is(cause, syscall.EIO):
				disk.Inject(memfs.Failing(memfs.OpSync, "file", cause))
			case errors.Is(cause, context.Canceled):
				cancel()
			default:
				err = cause
			}
			return err
		})
		cancel()
		wantError(t, "WriteFile", err, cause)
		_, err = disk.Size("/file")
		wantError(t, "the file after "+cause.Error(), err, fs.ErrNotExist)
	}
}
