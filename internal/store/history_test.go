package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"redoubt/internal/rdb"
	"redoubt/internal/vfs/memfs"
	"redoubt/internal/wal"
)

// atlas is the data that each place in each history stands for.
type atlas map[Origin][]string

func (a atlas) note(r *rig) {
	h := r.History()
	for place, data := range a {
		if h.Includes(place) && place.Offset <= h.OffsetOf(r.Appended()) {
			a[Origin{h.ID, place.Offset}] = data
		}
	}
	a[Origin{h.ID, h.OffsetOf(r.Appended())}] = r.data.list()
}

// copyWrite applies a write of a primary.
func (r *rig) copyWrite() {
	value := fmt.Sprintf("%09d%s", serial.Add(1), strings.Repeat("x", 300))
	commands := []byte(command("SELECT", "7") + command("ADD", value))
	must(r.t, r.data.Replay(commands))
	r.AppendVerbatim(commands)
	r.Flush()
	synctest.Wait()
}

func (r *rig) replaceWith(origin Origin, direct bool, snapshot string) error {
	return r.Replace(r.t.Context(), Replacement{
		Origin: origin, Direct: direct,
		Receive: func(_ context.Context, w io.Writer) (err error) {
			if direct {
				_, err = r.data.LoadSnapshot(strings.NewReader(snapshot))
			}
			_, writeErr := io.WriteString(w, snapshot)
			return errors.Join(err, writeErr)
		},
		Clear: func() error {
			r.data.mu.Lock()
			defer r.data.mu.Unlock()
			r.data.entries = nil
			return nil
		},
	})
}

// lifeOfAReplica goes through every change of history. The offsets of its two primaries overlap.
func lifeOfAReplica(r *rig, places atlas) {
	steps := []func(){
		func() { must(r.t, r.replaceWith(Origin{NewID(), 1000}, true, "1:a\n1:b\n"+snapshotEnd)) }, r.copyWrite, r.copyWrite,
		func() { r.Continue(NewID(), "promoted") }, r.copyWrite, r.compactNow, r.copyWrite,
		r.Diverge, func() { r.write(1) }, func() { r.FollowFromNow(r.t.Context()).Close() }, func() { r.write(1) },
		func() { must(r.t, r.replaceWith(Origin{NewID(), 1000}, false, "2:c\n2:d\n"+snapshotEnd)) }, r.copyWrite,
		func() { wait(time.Second) }, r.copyWrite, r.Diverge, func() { r.write(1) },
	}
	for _, step := range steps {
		step()
		places.note(r)
	}
}

func TestAPowerCutLeavesNoDataUnderTheWrongID(t *testing.T) {
	for _, policy := range []wal.SyncPolicy{wal.SyncAlways, wal.SyncEverySecond} {
		bubble(t, fmt.Sprint("policy ", policy), func(t *testing.T) {
			disk, places := memfs.New(), atlas{}
			options := testOptions(disk, true)
			options.Sync, options.RetainedLogBytes = policy, plentyBytes
			r := start(t, options)
			rec := record(disk, 0)
			lifeOfAReplica(r, places)
			named := 0
			for i, c := range rec.finish() {
				options.FS, options.CopiesPrimary = c.disk.AfterPowerCut(uint64(i)), i%2 == 0
				recovered := start(t, options)
				data, h := recovered.data.list(), recovered.History()
				if end := recovered.End(); end.ID != "" {
					if named++; !slices.Equal(data, places[end]) {
						t.Fatalf("%s: at %v it has %.12q, want %.12q", c.when, end, data, places[end])
					}
				}
				for place, earlier := range places {
					if h.Includes(place) && place.Offset <= h.OffsetOf(recovered.Appended()) && !slices.Equal(earlier, data[:min(len(data), len(earlier))]) {
						t.Fatalf("%s: it claims to have grown out of %v", c.when, place)
					}
				}
				if !options.CopiesPrimary && h.Shared {
					t.Fatalf("%s: a primary would write under an ID that others know", c.when)
				}
				must(t, recovered.stop())
			}
			if named == 0 {
				t.Error("no recovery knew its place")
			}
		})
	}
}

func TestWritesWaitForTheirHistory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := memfs.New()
		r := start(t, testOptions(disk, true))
		must(t, r.replaceWith(Origin{NewID(), 5}, true, snapshotEnd))
		disk.Inject(memfs.Failing(memfs.OpRename, unfinishedManifestName, syscall.EIO))
		r.Diverge()
		r.write(1)
		if r.Committed() == r.Appended() || r.WriteRefusal() == nil {
			t.Fatal("a write was committed under the primary's ID")
		}
		disk.Inject(nil)
		wait(time.Second)
		r.wantAllDurable()
	})
}

// copyOf loads an export into a model, which catchUp brings level with the log.
func copyOf(t *testing.T, export *Export) (copied *model, catchUp func()) {
	copied = new(model)
	_, err := copied.LoadSnapshot(export)
	must(t, err)
	export.Close()
	t.Cleanup(export.Feed.Close)
	return copied, func() {
		for export.Feed.Ready() {
			piece, err := export.Feed.Next()
			must(t, err)
			must(t, copied.Replay(piece.Bytes))
		}
	}
}

func TestAnExportAndItsFeedAreTheData(t *testing.T) {
	for _, logIsOn := range []bool{true, false} {
		bubble(t, fmt.Sprint("log on: ", logIsOn), func(t *testing.T) {
			options := testOptions(memfs.New(), logIsOn)
			options.CompactMinBytes = plentyBytes
			r := start(t, options)
			r.write(3)
			r.data.duringSnapshots(r.execute, r.execute)
			export, err := r.Export(t.Context(), rdb.Redis)
			must(t, err)
			synctest.Wait()
			r.data.duringSnapshots(nil, nil)
			copied, catchUp := copyOf(t, export)
			for round := range 4 {
				if r.write(250); r.Logging() {
					r.compactNow()
				}
				if catchUp(); !slices.Equal(copied.list(), r.data.list()) {
					t.Fatalf("round %d: the copy has %d entries of %d", round, len(copied.list()), len(r.data.list()))
				}
				r.setAppendOnly(!r.Logging())
			}
		})
	}
}

func TestNothingUncommittedLeavesTheServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := memfs.New()
		r := start(t, testOptions(disk, true))
		feed := r.FollowFromNow(t.Context())
		defer feed.Close()
		disk.Inject(memfs.Failing(memfs.OpWrite, ".log", syscall.EIO))
		r.write(1)
		export, err := r.Export(t.Context(), rdb.Redis)
		must(t, err)
		ended := make(chan error, 1)
		go func() {
			_, err := io.ReadAll(export)
			ended <- err
		}()
		if wait(time.Second); feed.Ready() || len(ended) > 0 {
			t.Fatal("a write that the disk lacks can be read")
		}
		disk.Inject(nil)
		if must(t, <-ended); !feed.Ready() {
			t.Error("the feed lacks the write")
		}
		export.Close()
		export.Feed.Close()
	})
}

func TestAFeedEndsWithItsHistoryOrAtDamage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := memfs.New()
		options := testOptions(disk, true)
		options.RetainedLogBytes = plentyBytes
		r := start(t, options)
		feed := r.FollowFromNow(t.Context())
		defer feed.Close()
		r.Diverge()
		r.write(20)
		_, err := feed.Next()
		wantError(t, err, ErrHistoryChanged)
		_, err = r.Follow(t.Context(), Origin{feed.Start.ID, feed.Start.Offset + 1})
		wantError(t, err, ErrUnknownHistory)

		r.compactNow()
		first := glob(t, disk, "*.log")[0]
		writeFile(t, disk, first, strings.Replace(readFile(t, disk, first), "xxx", "xyx", 1))
		again, err := r.Follow(t.Context(), feed.Start)
		must(t, err)
		defer again.Close()
		_, err = again.Next()
		wantMention(t, err, first, "no valid frame")
		_, err = r.Follow(t.Context(), feed.Start)
		wantError(t, err, wal.ErrGone)
	})
}

func TestRetainedLogGivesWayOnAFullDisk(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := memfs.New()
		options := testOptions(disk, true)
		options.RetainedLogBytes = plentyBytes
		r := start(t, options)
		r.FollowFromNow(t.Context()).Close()
		r.write(100)
		r.compactNow()
		disk.SetFreeBytes(0)
		r.write(10)
		wait(time.Second)
		r.wantAllDurable()
	})
}
