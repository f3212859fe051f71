package memfs

import (
	"errors"
	"io/fs"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

// ErrStopped is the result of every operation once the machine has stopped.
var ErrStopped = errors.New("the machine has stopped")

// Op is a kind of operation.
type Op string

// The kinds of operation. All but OpRead count as changes.
const (
	OpRead    Op = "read"
	OpCreate  Op = "create"
	OpWrite   Op = "write"
	OpSync    Op = "sync"
	OpRename  Op = "rename"
	OpRemove  Op = "remove"
	OpSyncDir Op = "syncdir"
)

func (m *FS) do(op Op, path string, run func() error) error {
	m.mu.Lock()
	inject := m.inject
	m.mu.Unlock()
	var err error
	if inject != nil {
		err = inject(op, path)
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	if op != OpRead {
		m.changes++
	}
	if m.changes >= m.stopAt {
		err = ErrStopped
	}
	if err == nil {
		err = run()
	}
	if err != nil {
		return &fs.PathError{Op: string(op), Path: path, Err: err}
	}
	return nil
}

// Inject has decide called before each operation, which then fails with its
// error, if any. It may block, and may be called concurrently. Nil removes it.
func (m *FS) Inject(decide func(op Op, path string) error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.inject = decide
}

// Failing returns a function for Inject that fails one kind of operation on
// every path that ends in suffix.
func Failing(failing Op, suffix string, err error) func(Op, string) error {
	return func(op Op, path string) error {
		if op == failing && strings.HasSuffix(path, suffix) {
			return err
		}
		return nil
	}
}

// SetFreeBytes sets the capacity so that files can grow by this much in all.
// A write past that is cut short with ENOSPC.
func (m *FS) SetFreeBytes(freeBytes int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.capacityBytes = m.root.usedBytes() + freeBytes
}

// StopAt stops the machine instead of making the nth change from now, counting from 1.
func (m *FS) StopAt(n int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.stopAt = m.changes + n
}

// Stopped reports whether the machine has stopped.
func (m *FS) Stopped() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.changes >= m.stopAt
}

// AfterKill stops m and returns what the next process finds if only the last
// one died: everything is there, and what was unsynced still is.
func (m *FS) AfterKill() *FS {
	m.StopAt(0)
	return m.Clone()
}

// Clone is AfterKill, but m runs on. The copy has no locks, limit or faults.
func (m *FS) Clone() *FS {
	m.mu.Lock()
	defer m.mu.Unlock()
	next := New()
	next.root = m.root.clone(map[*node]*node{})
	return next
}

// AfterPowerCut stops m and returns one possible state of its disk. It may be
// called again for another.
func (m *FS) AfterPowerCut(seed uint64) *FS {
	random := rand.New(rand.NewPCG(seed, 0))
	// Losing all, or nearly nothing, would otherwise hardly ever be drawn.
	chance := []float64{0, 0.5, 0.5, 0.9}[random.IntN(4)]
	next := m.AfterKill()
	next.root.forget(func() bool { return random.Float64() < chance })
	return next
}

func (n *node) clone(clones map[*node]*node) *node {
	if clones[n] != nil {
		return clones[n]
	}
	c := *n
	clones[n] = &c
	c.data, c.durable, c.dirty = slices.Clone(n.data), slices.Clone(n.durable), maps.Clone(n.dirty)
	c.entries, c.durableEntries, c.unsynced = maps.Clone(n.entries), maps.Clone(n.durableEntries), slices.Clone(n.unsynced)
	for _, entries := range []map[string]*node{c.entries, c.durableEntries} {
		for name, child := range entries {
			entries[name] = child.clone(clones)
		}
	}
	for i, change := range c.unsynced {
		c.unsynced[i].node = change.node.clone(clones)
	}
	return &c
}

func (n *node) forget(survives func() bool) {
	n.writeBack(survives)
	n.data = slices.Clone(n.durable)
	for _, change := range n.unsynced {
		if survives() {
			change.apply(n.durableEntries)
		}
	}
	n.entries, n.unsynced = maps.Clone(n.durableEntries), nil
	for _, name := range slices.Sorted(maps.Keys(n.entries)) {
		n.entries[name].forget(survives)
	}
}
