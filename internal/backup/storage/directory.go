package storage

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"redoubt/internal/vfs"
)

// UnfinishedSuffix ends the name of an object that a crash has left half written.
const UnfinishedSuffix = ".tmp"

type directory string

func (d directory) String() string { return string(d) }

func (d directory) path(name string) string { return filepath.Join(string(d), name) }

func (d directory) Put(ctx context.Context, name string, data []byte) error {
	path := d.path(name)
	if _, err := MakeDirs(filepath.Dir(path)); err != nil {
		return err
	}
	if err := vfs.WriteFile(ctx, vfs.OS{}, path+UnfinishedSuffix, vfs.Copy(bytes.NewReader(data))); err != nil {
		return err
	}
	if err := os.Rename(path+UnfinishedSuffix, path); err != nil {
		return err
	}
	return vfs.OS{}.SyncDir(filepath.Dir(path))
}

// MakeDirs is a durable os.MkdirAll, for the owner only. It returns what it made, innermost first.
func MakeDirs(path string) (made []string, err error) {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) || filepath.Dir(path) == path {
		return nil, err
	}
	if made, err = MakeDirs(filepath.Dir(path)); err != nil {
		return made, err
	}
	if err := (vfs.OS{}).Mkdir(path); err != nil && !errors.Is(err, fs.ErrExist) {
		return made, err
	}
	return append([]string{path}, made...), vfs.OS{}.SyncDir(filepath.Dir(path))
}

func (d directory) Open(_ context.Context, name string) (io.ReadCloser, error) {
	return os.Open(d.path(name))
}

func (d directory) Folders(_ context.Context, prefix string) ([]string, error) {
	return names(string(d), func(entry fs.DirEntry) bool {
		return !entry.Type().IsRegular() && strings.HasPrefix(entry.Name(), prefix)
	})
}

func (d directory) List(_ context.Context, folder string) ([]string, error) {
	return names(d.path(folder), func(entry fs.DirEntry) bool { return !entry.IsDir() })
}

func names(path string, isWanted func(fs.DirEntry) bool) (wanted []string, err error) {
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if isWanted(entry) {
			wanted = append(wanted, entry.Name())
		}
	}
	return wanted, unlessMissing(err)
}

func (d directory) Delete(_ context.Context, name string) error {
	err := unlessMissing(os.Remove(d.path(name)))
	_ = os.Remove(filepath.Dir(d.path(name))) // fails until it is empty
	return err
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
