package memfs

import (
	"bytes"
	"io/fs"
	"sync/atomic"
	"syscall"
	"time"
)

// SectorBytes is the unit that reaches the disk whole or not at all.
const SectorBytes = 512

type contents struct {
	data, durable []byte
	dirty         map[int]bool // by sector
	truncated     bool         // since the last sync
	shortestBytes int          // if truncated
	modified      time.Time
}

func resize(data []byte, sizeBytes int) []byte {
	if sizeBytes <= len(data) {
		return data[:sizeBytes]
	}
	return append(data, make([]byte, sizeBytes-len(data))...)
}

func (c *contents) write(data []byte, offset int) {
	end := offset + len(data)
	c.data, c.modified = resize(c.data, max(end, len(c.data))), time.Now()
	copy(c.data[offset:], data)
	if c.dirty == nil {
		c.dirty = map[int]bool{}
	}
	for sector := offset / SectorBytes; sector*SectorBytes < end; sector++ {
		c.dirty[sector] = true
	}
}

func (c *contents) truncate(sizeBytes int) {
	c.data, c.modified = resize(c.data, sizeBytes), time.Now()
	if !c.truncated || sizeBytes < c.shortestBytes {
		c.truncated, c.shortestBytes = true, sizeBytes
	}
}

// writeBack moves to the disk those unsynced changes for which survives says so.
func (c *contents) writeBack(survives func() bool) {
	if c.truncated && survives() {
		c.durable = c.durable[:min(len(c.durable), c.shortestBytes)]
	}
	if len(c.data) > len(c.durable) && survives() {
		c.durable = resize(c.durable, len(c.data))
	}
	for start := 0; start < len(c.data); start += SectorBytes {
		if c.dirty[start/SectorBytes] && survives() {
			end := min(start+SectorBytes, len(c.data))
			c.durable = resize(c.durable, max(end, len(c.durable)))
			copy(c.durable[start:], c.data[start:end])
		}
	}
	c.dirty, c.truncated = nil, false
}

type file struct {
	fs       *FS
	path     string
	node     *node
	writable bool
	closed   atomic.Bool
}

func (f *file) do(op Op, run func() error) error {
	return f.fs.do(op, f.path, func() error {
		switch {
		case f.closed.Load():
			return fs.ErrClosed
		case op != OpRead && !f.writable:
			return fs.ErrPermission
		}
		return run()
	})
}

func (f *file) ReadAt(buffer []byte, offset int64) (n int, err error) {
	if failure := f.do(OpRead, func() error {
		n, err = bytes.NewReader(f.node.data).ReadAt(buffer, offset)
		return nil
	}); failure != nil {
		return 0, failure
	}
	return n, err
}

func (f *file) WriteAt(data []byte, offset int64) (n int, err error) {
	err = f.do(OpWrite, func() error {
		growth := offset + int64(len(data)-len(f.node.data))
		excess := growth - max(0, f.fs.capacityBytes-f.fs.root.usedBytes())
		n = max(0, len(data)-int(max(0, excess)))
		if n > 0 {
			f.node.write(data[:n], int(offset))
		}
		if n < len(data) {
			return syscall.ENOSPC
		}
		return nil
	})
	return n, err
}

func (f *file) Truncate(sizeBytes int64) error {
	return f.do(OpWrite, func() error {
		f.node.truncate(int(sizeBytes))
		return nil
	})
}

func (f *file) Reserve(sizeBytes int64) error {
	f.fs.mu.Lock()
	end := int64(len(f.node.data))
	f.fs.mu.Unlock()
	_, err := f.WriteAt(make([]byte, max(0, sizeBytes-end)), end)
	return err
}

// Sync fails as Linux's does: the sectors count as clean and can still be
// read, but never reach the disk.
func (f *file) Sync() error {
	err := f.do(OpSync, func() error {
		f.node.writeBack(func() bool { return true })
		return nil
	})
	if err != nil && !f.fs.Stopped() {
		f.fs.mu.Lock()
		defer f.fs.mu.Unlock()
		f.node.dirty = nil
	}
	return err
}

func (f *file) Close() error {
	if f.closed.Swap(true) {
		return fs.ErrClosed
	}
	return nil
}
