// Package memfs is a file system in memory that fails as badly as POSIX allows.
//
// Every file and folder has two states: what a running program sees, and what
// is on the disk. A sync copies the first to the second. After a power cut any
// subset of the unsynced sectors and of the unsynced changes to folders has
// survived. Real file systems keep more order than that, but each keeps a
// different one, so code that is correct here depends on none of them.
package memfs

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"redoubt/internal/vfs"
)

// FS implements vfs.FS. Its root exists, and is both "/" and ".".
type FS struct {
	mu            sync.Mutex
	root          *node
	locks         map[string]bool
	capacityBytes int64
	inject        func(op Op, path string) error
	changes       int
	stopAt        int
}

// node is a folder if it has entries, else a file.
type node struct {
	entries, durableEntries map[string]*node
	unsynced                []entryChange
	contents
}

// entryChange is one atomic change to a folder. A rename has both names.
type entryChange struct {
	removed, added string
	node           *node
}

func (c entryChange) apply(entries map[string]*node) {
	if entries[c.removed] == c.node {
		delete(entries, c.removed)
	}
	if c.added != "" {
		entries[c.added] = c.node
	}
}

func newFolder() *node {
	return &node{entries: map[string]*node{}, durableEntries: map[string]*node{}}
}

func (n *node) change(c entryChange) {
	c.apply(n.entries)
	n.unsynced = append(n.unsynced, c)
}

func (n *node) usedBytes() int64 {
	used := int64(len(n.data))
	for _, child := range n.entries {
		used += child.usedBytes()
	}
	return used
}

// New returns an empty file system without a limit on its size.
func New() *FS {
	return &FS{root: newFolder(), locks: map[string]bool{}, capacityBytes: math.MaxInt64, stopAt: math.MaxInt}
}

func (m *FS) find(path string) *node {
	if path == filepath.Dir(path) {
		return m.root
	}
	if parent := m.find(filepath.Dir(path)); parent != nil {
		return parent.entries[filepath.Base(path)]
	}
	return nil
}

// inFolder runs an operation on the entry for path, which may not exist yet.
func (m *FS) inFolder(op Op, path string, run func(folder *node, name string) error) error {
	return m.do(op, path, func() error {
		folder := m.find(filepath.Dir(path))
		if folder == nil || folder.entries == nil {
			return fs.ErrNotExist
		}
		return run(folder, filepath.Base(path))
	})
}

// onNode runs an operation on something that must exist.
func (m *FS) onNode(op Op, path string, run func(*node)) error {
	return m.do(op, path, func() error {
		n := m.find(path)
		if n == nil {
			return fs.ErrNotExist
		}
		run(n)
		return nil
	})
}

// Create implements vfs.FS.
func (m *FS) Create(path string) (opened vfs.File, err error) {
	err = m.inFolder(OpCreate, path, func(folder *node, name string) error {
		if folder.entries[name] == nil {
			folder.change(entryChange{added: name, node: &node{}})
		}
		folder.entries[name].truncate(0)
		opened = &file{fs: m, path: path, node: folder.entries[name], writable: true}
		return nil
	})
	return opened, err
}

// Open implements vfs.FS.
func (m *FS) Open(path string) (opened vfs.File, err error) {
	err = m.onNode(OpRead, path, func(n *node) { opened = &file{fs: m, path: path, node: n} })
	return opened, err
}

// Edit implements vfs.FS.
func (m *FS) Edit(path string) (opened vfs.File, err error) {
	err = m.onNode(OpRead, path, func(n *node) { opened = &file{fs: m, path: path, node: n, writable: true} })
	return opened, err
}

// Size implements vfs.FS.
func (m *FS) Size(path string) (sizeBytes int64, err error) {
	err = m.onNode(OpRead, path, func(n *node) { sizeBytes = int64(len(n.data)) })
	return sizeBytes, err
}

// Modified implements vfs.FS.
func (m *FS) Modified(path string) (at time.Time, err error) {
	err = m.onNode(OpRead, path, func(n *node) { at = n.modified })
	return at, err
}

// List implements vfs.FS.
func (m *FS) List(dir string) (names []string, err error) {
	err = m.onNode(OpRead, dir, func(n *node) { names = slices.Sorted(maps.Keys(n.entries)) })
	return names, err
}

// SyncDir implements vfs.FS.
func (m *FS) SyncDir(dir string) error {
	return m.onNode(OpSyncDir, dir, func(n *node) { n.durableEntries, n.unsynced = maps.Clone(n.entries), nil })
}

// Rename implements vfs.FS.
func (m *FS) Rename(oldPath, newPath string) error {
	if filepath.Dir(oldPath) != filepath.Dir(newPath) {
		return errors.ErrUnsupported
	}
	return m.unlink(OpRename, oldPath, filepath.Base(newPath))
}

// Remove implements vfs.FS.
func (m *FS) Remove(path string) error { return m.unlink(OpRemove, path, "") }

func (m *FS) unlink(op Op, path, newName string) error {
	return m.inFolder(op, path, func(folder *node, name string) error {
		if folder.entries[name] == nil {
			return fs.ErrNotExist
		}
		folder.change(entryChange{removed: name, added: newName, node: folder.entries[name]})
		return nil
	})
}

// Mkdir implements vfs.FS.
func (m *FS) Mkdir(path string) error {
	return m.inFolder(OpCreate, path, func(folder *node, name string) error {
		if folder.entries[name] != nil {
			return fs.ErrExist
		}
		folder.change(entryChange{added: name, node: newFolder()})
		return nil
	})
}

// Lock implements vfs.FS.
func (m *FS) Lock(path string) (held io.Closer, err error) {
	err = m.inFolder(OpCreate, path, func(folder *node, name string) error {
		if m.locks[path] {
			return vfs.ErrLocked
		}
		if folder.entries[name] == nil {
			folder.change(entryChange{added: name, node: &node{}})
		}
		m.locks[path] = true
		held = lock{m, path}
		return nil
	})
	return held, err
}

type lock struct {
	fs   *FS
	path string
}

func (l lock) Close() error {
	l.fs.mu.Lock()
	defer l.fs.mu.Unlock()
	delete(l.fs.locks, l.path)
	return nil
}
