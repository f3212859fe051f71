package wal

import (
	"bytes"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"redoubt/internal/vfs"
	"redoubt/internal/vfs/memfs"
)

const testSegmentBytes = 2048

var firstCheckpoint = Checkpoint{Segment: 1, Offset: segmentHeaderBytes}

// rig is a log on a disk in memory. It runs in a synctest bubble.
type rig struct {
	*Log
	t        *testing.T
	disk     *memfs.FS
	messages bytes.Buffer
	history  []byte     // every payload
	ends     []Position // of each append
}

func bubble(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newRig(t *testing.T, disk *memfs.FS, policy SyncPolicy) *rig {
	r := &rig{t: t, disk: disk, ends: []Position{0}}
	r.Log = New(Options{
		FS: disk, Dir: "/", Policy: policy, Logger: slog.New(slog.NewTextHandler(&r.messages, nil)),
		OnCommit: func() {}, OnFault: func() {},
		MinSegmentBytes: testSegmentBytes, MaxSegmentBytes: testSegmentBytes, BacklogBytes: 4 * testSegmentBytes,
	})
	t.Cleanup(func() { _ = r.Detach() })
	return r
}

func startLog(t *testing.T, policy SyncPolicy) *rig {
	r := newRig(t, memfs.New(), policy)
	r.Begin()
	must(t, r.Attach(t.Context(), func(Checkpoint) error { return nil }))
	synctest.Wait()
	return r
}

// recoverLog leaves what was replayed in the history.
func recoverLog(t *testing.T, disk *memfs.FS, from Checkpoint) (*rig, error) {
	r := newRig(t, disk, SyncAlways)
	err := r.Recover(t.Context(), from, func(payload []byte) error {
		r.history = append(r.history, payload...)
		return nil
	})
	r.ends = []Position{r.Appended()}
	return r, err
}

func (r *rig) add(sizeBytes int) {
	payload := []byte(strings.Repeat(fmt.Sprintf("<%d>", len(r.history)), sizeBytes)[:sizeBytes])
	r.history = append(r.history, payload...)
	r.ends = append(r.ends, r.Append(nil, payload))
}

// write sends off a frame of each size, and lets the log do all that takes no time.
func (r *rig) write(sizes ...int) Position {
	for _, sizeBytes := range sizes {
		r.add(sizeBytes)
		r.Flush()
		synctest.Wait()
	}
	return r.Appended()
}

// next returns where the next frame goes.
func (r *rig) next() location {
	at, err := r.Checkpoint(false)
	must(r.t, err)
	return location{at.Segment, at.Offset}
}

func (r *rig) wantCommitted(want Position) {
	r.t.Helper()
	if got := r.Committed(); got != want {
		r.t.Fatalf("committed is %d, want %d (fault: %v)", got, want, r.Fault())
	}
}

// wantRecovered checks that disk holds whole appends of r, at least up to floor.
func (r *rig) wantRecovered(disk *memfs.FS, floor Position) *rig {
	r.t.Helper()
	next, err := recoverLog(r.t, disk, firstCheckpoint)
	must(r.t, err)
	end := Position(len(next.history))
	if !bytes.HasPrefix(r.history, next.history) || !slices.Contains(r.ends, end) || end < floor {
		r.t.Fatalf("recovered %d bytes, want a prefix of the history that ends at one of %d, and not before %d", end, r.ends, floor)
	}
	next.wantCommitted(end)
	return next
}

func (r *rig) wantDurable(floor Position) {
	r.t.Helper()
	disk := r.disk.Clone()
	for seed := range uint64(8) {
		must(r.t, r.wantRecovered(disk.AfterPowerCut(seed), floor).Detach())
	}
}

func overwrite(t *testing.T, disk *memfs.FS, path string, offset int64, data []byte) {
	t.Helper()
	file, err := disk.Edit(path)
	must(t, err)
	_, err = file.WriteAt(data, offset)
	must(t, err)
	must(t, file.Sync())
}

func truncate(t *testing.T, disk *memfs.FS, path string, sizeBytes int64) {
	t.Helper()
	file, err := disk.Edit(path)
	must(t, err)
	must(t, file.Truncate(sizeBytes))
}

// files returns the contents of the disk by path.
func files(t *testing.T, disk *memfs.FS) map[string]string {
	t.Helper()
	names, err := disk.List("/")
	must(t, err)
	contents := map[string]string{}
	for _, name := range names {
		must(t, vfs.ReadFile(disk, name, func(file *io.SectionReader) error {
			data, err := io.ReadAll(file)
			contents["/"+name] = string(data)
			return err
		}))
	}
	return contents
}
