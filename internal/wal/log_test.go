package wal

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"redoubt/internal/vfs/memfs"
)

var policies = map[string]SyncPolicy{"always": SyncAlways, "everysec": SyncEverySecond, "no": SyncNever}

func TestRoundTripAcrossSegments(t *testing.T) {
	for name, policy := range policies {
		bubble(t, name, func(t *testing.T) {
			r := startLog(t, policy)
			end := r.write(1, 700, 700, 700, 3*testSegmentBytes, 5, 1900, 1900)
			r.wantCommitted(Position(len(r.history)))
			if at := r.next(); at.sequence < 4 {
				t.Errorf("the log is only in segment %d", at.sequence)
			}
			must(t, r.Detach())
			r.wantDurable(end)

			next := r.wantRecovered(r.disk, end)
			next.wantDurable(next.write(10, 2000))
			if next.messages.Len() > 0 {
				t.Errorf("a clean log was reported: %s", &next.messages)
			}
		})
	}
}

func TestAPreludeIsWrittenWhenItChangesAndAfterAMark(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startLog(t, SyncAlways)
		a, b := &Prelude{[]byte("A")}, &Prelude{[]byte("B")}
		for i, prelude := range []*Prelude{a, a, b, nil, b, a} {
			r.Append(prelude, fmt.Append(nil, i))
		}
		r.Mark()
		end := r.Append(a, []byte("6"))
		must(t, r.Detach())
		next, err := recoverLog(t, r.disk, firstCheckpoint)
		must(t, err)
		if want := "A01B234A5A6"; string(next.history) != want || int(end) != len(want) {
			t.Errorf("the log holds %q and ends at %d, want %q", next.history, end, want)
		}
	})
}

func TestAppendsDuringASyncShareTheNextOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startLog(t, SyncAlways)
		finishSync := make(chan struct{})
		r.disk.Inject(func(op memfs.Op, path string) error {
			if op == memfs.OpSync && strings.HasSuffix(path, segmentSuffix) {
				<-finishSync
			}
			return nil
		})
		defer close(finishSync)
		committed := r.Committed()
		for _, end := range []Position{r.write(10), r.write(10, 10, 10, 10)} {
			r.wantCommitted(committed)
			finishSync <- struct{}{}
			synctest.Wait()
			r.wantCommitted(end)
			committed = end
		}
	})
}

func TestEverySecondSyncsWithinASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startLog(t, SyncEverySecond)
		var ends []Position
		for i := range 30 {
			ends = append(ends, r.write(10))
			r.wantCommitted(ends[i])
			if i >= 10 {
				r.wantDurable(ends[i-10])
			}
			time.Sleep(100 * time.Millisecond)
			synctest.Wait()
		}
	})
}

func TestNoSyncsOnlyFullSegments(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startLog(t, SyncNever)
		var syncs atomic.Int32
		r.disk.Inject(func(op memfs.Op, _ string) error {
			if op == memfs.OpSync {
				syncs.Add(1)
			}
			return nil
		})
		end := r.write(1500)
		time.Sleep(time.Minute)
		if syncs.Load() > 0 {
			t.Errorf("%d syncs", syncs.Load())
		}
		r.wantRecovered(r.disk.Clone(), end)
		r.write(1500)
		time.Sleep(2 * time.Second)
		r.wantDurable(end)

		r.SetPolicy(SyncAlways)
		r.wantDurable(r.write(10))
	})
}

func TestConcurrentAppendsStayWholeAndInOrder(t *testing.T) {
	for name, policy := range policies {
		bubble(t, name, func(t *testing.T) {
			r := startLog(t, policy)
			var writers sync.WaitGroup
			var placed sync.Map
			for writer := range 4 {
				writers.Go(func() {
					for i := range 300 {
						payload := fmt.Sprintf("<%d,%d>", writer, i)
						placed.Store(r.Append(nil, []byte(payload)), payload)
						r.Flush()
					}
				})
			}
			writers.Wait()
			synctest.Wait()
			r.wantCommitted(r.Appended())
			next, err := recoverLog(t, r.disk.Clone(), firstCheckpoint)
			must(t, err)
			next.wantCommitted(r.Appended())
			for end, payload := range placed.Range {
				if !bytes.HasSuffix(next.history[:end.(Position)], []byte(payload.(string))) {
					t.Fatalf("%s does not end at %d", payload, end)
				}
			}
		})
	}
}

func TestReplayStartsInsideAFrameAfterPruning(t *testing.T) {
	for _, rotate := range []bool{false, true} {
		bubble(t, fmt.Sprint("rotate=", rotate), func(t *testing.T) {
			r := startLog(t, SyncAlways)
			r.write(1500, 1500)
			from, err := r.Checkpoint(rotate)
			must(t, err)
			r.write(30)
			r.add(20)
			from.Position = r.Mark()
			r.write(40, 1900)
			must(t, r.Prune(from, from.Position))
			if _, kept := files(t, r.disk)[r.segmentPath(2)]; kept == rotate {
				t.Errorf("segment 2 was kept: %t", kept)
			}

			var replayed []byte
			must(t, r.Replay(t.Context(), from, func(payload []byte) error {
				replayed = append(replayed, payload...)
				return nil
			}))
			next, err := recoverLog(t, r.disk.AfterPowerCut(0), from)
			must(t, err)
			if want := r.history[from.Position:]; !bytes.Equal(replayed, want) || !bytes.Equal(next.history, want) {
				t.Errorf("replayed %d bytes and recovered %d, want the last %d", len(replayed), len(next.history), len(want))
			}
		})
	}
}

func TestADetachedLogHoldsAppendsAndAnEndedOneIgnoresThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, memfs.New(), SyncEverySecond)
		r.Begin()
		end := r.write(5 * testSegmentBytes)
		r.wantCommitted(0)
		if err := r.Sync(); !errors.Is(err, ErrDetached) || !r.Backlogged() {
			t.Errorf("Sync returned %v; backlogged: %t", err, r.Backlogged())
		}
		must(t, r.Attach(t.Context(), func(Checkpoint) error { return nil }))
		synctest.Wait()
		r.wantCommitted(end)
		if r.Backlogged() {
			t.Error("the backlog outlasted its commit")
		}
		r.End()
		r.wantCommitted(r.write(10))
		r.wantCommitted(end)
	})
}
