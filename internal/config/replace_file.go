package config

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// ReplaceFile gives a file new contents, durably and in one step. It follows a
// symbolic link and keeps the mode. A new file is private, as it may hold a
// password.
func ReplaceFile(path string, contents []byte) error {
	target, err := filepath.EvalSymlinks(path)
	if errors.Is(err, fs.ErrNotExist) {
		target = path
	} else if err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(target))
	if err != nil {
		return err
	}
	defer func() { _ = dir.Close() }()

	// Hidden, so that no include pattern matches it.
	temp, err := os.CreateTemp(dir.Name(), "."+filepath.Base(target)+".*")
	if err != nil {
		return err
	}
	_, err = temp.Write(contents)
	if err = errors.Join(err, copyAccess(temp, target), temp.Sync(), temp.Close()); err == nil {
		err = os.Rename(temp.Name(), target)
	}
	if err != nil {
		return errors.Join(err, os.Remove(temp.Name()))
	}
	return dir.Sync()
}

// copyAccess lets the same people read file as can read the one at path.
func copyAccess(file *os.File, path string) error {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if owner, ok := info.Sys().(*syscall.Stat_t); ok {
		// Apart, because the first is often allowed where the second needs root.
		_ = file.Chown(-1, int(owner.Gid))
		_ = file.Chown(int(owner.Uid), -1)
	}
	return file.Chmod(info.Mode().Perm())
}
