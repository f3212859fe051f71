package store

import (
	"context"
	"errors"
	"io/fs"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"redoubt/internal/vfs/memfs"
)

func (r *rig) wantSnapshots(saves, compactions int64) {
	r.t.Helper()
	if status := r.Status(); status.Save.Successes != saves || status.Compaction.Successes != compactions {
		r.t.Fatalf("want %d saves and %d compactions: %+v", saves, compactions, status)
	}
}

func TestASaveRuleNeedsBothItsTimeAndItsChanges(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		options := testOptions(memfs.New(), false)
		options.SaveRules = []SaveRule{{Seconds: 100, Changes: 1}, {Seconds: 10, Changes: 3 * entriesPerWrite}}
		r := start(t, options)
		r.write(3)
		wait(9 * time.Second)
		r.wantSnapshots(0, 0)
		wait(time.Second)
		r.wantSnapshots(1, 0)
		r.write(2)
		wait(99 * time.Second)
		if status := r.Status(); status.ChangesSinceSave != 2*entriesPerWrite || time.Since(status.LastSave) != 99*time.Second {
			t.Errorf("%+v", status)
		}
		wait(time.Second)
		r.wantSnapshots(2, 0)
		wait(200 * time.Second)
		r.wantSnapshots(2, 0)
		r.wantAllDurable()
	})
}

func TestCompactionFollowsTheGrowthOfTheLog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := memfs.New()
		options := testOptions(disk, true)
		options.CompactPercent, options.CompactMinBytes = 100, 7000
		r := start(t, options)
		// A write is 354 bytes in the log, plus its SELECT, and 315 in a snapshot.
		for _, step := range []struct{ writes, compactions int }{{18, 0}, {3, 1}, {17, 1}, {3, 2}} {
			r.write(step.writes)
			wait(time.Second)
			r.wantSnapshots(0, int64(step.compactions))
		}
		wantFiles(t, disk, "*.log", 2)
		wantFiles(t, disk, "dump.rdb", 0)
		snapshot := readFile(t, disk, glob(t, disk, "snapshot-*")[0])
		if status := r.Status(); status.BaseBytes != int64(len(snapshot)) || status.CurrentBytes != status.BaseBytes {
			t.Errorf("the snapshot has %d bytes: %+v", len(snapshot), status)
		}
		r.wantAllDurable()
	})
}

func TestSnapshotsTakeTurnsWhileWritesGoOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, testOptions(memfs.New(), true))
		wantStart := func(scheduled bool, err error) func(bool, error) {
			return func(wantScheduled bool, wantErr error) {
				t.Helper()
				if scheduled != wantScheduled || !errors.Is(err, wantErr) {
					t.Fatalf("got %t, %v; want %t, %v", scheduled, err, wantScheduled, wantErr)
				}
			}
		}
		release := r.holdSnapshots()
		wantStart(r.StartSave(false))(false, nil)
		wantStart(r.StartSave(true))(false, ErrSaveInProgress)
		wantError(t, r.Save(), ErrSaveInProgress)
		wantStart(r.StartCompaction())(true, nil)
		r.write(1)
		r.wantAllDurable()
		if status := r.Status(); !status.Save.InProgress || !status.Compaction.Scheduled {
			t.Errorf("%+v", status)
		}
		release()
		r.wantSnapshots(1, 1)

		release = r.holdSnapshots()
		wantStart(r.StartCompaction())(false, nil)
		wantStart(r.StartCompaction())(false, ErrCompactionInProgress)
		wantStart(r.StartSave(false))(false, ErrCompactionInProgress)
		wantStart(r.StartSave(true))(true, nil)
		r.write(1)
		r.wantAllDurable()
		release()
		r.wantSnapshots(2, 2)

		r.setAppendOnly(false)
		wantStart(r.StartCompaction())(false, ErrLogOff)
		must(t, r.stop())
		wantStart(r.StartSave(false))(false, ErrClosed)
	})
}

func TestSaveNowAndCloseInterruptABackgroundSnapshot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := memfs.New()
		r := start(t, testOptions(disk, true))
		r.write(1)
		r.holdSnapshots()
		r.compactNow()
		r.data.duringSnapshots(nil, nil)
		must(t, r.durably(r.SaveNow))
		r.wantSnapshots(1, 1)

		r.holdSnapshots()
		r.compactNow()
		must(t, r.stop())
		wantFiles(t, disk, "snapshot-*", 1)
		r.wantAllDurable()
	})
}

func TestWritesWaitForTheSnapshotThatStartsTheLog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, testOptions(memfs.New(), false))
		r.write(2)
		release := r.holdSnapshots()
		r.setAppendOnly(true)
		r.write(1)
		if r.Committed() != 0 || !r.Logging() {
			t.Errorf("committed is %d, and logging %t", r.Committed(), r.Logging())
		}
		release()
		r.wantAllDurable()
	})
}

func TestALogThatIsWantedAgainIsNotEnded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := memfs.New()
		r := start(t, testOptions(disk, true))
		release := r.holdSnapshots()
		r.setAppendOnly(false)
		r.setAppendOnly(true)
		r.write(2)
		rec := record(disk, 2*entriesPerWrite)
		release()
		for seed, c := range rec.finish() {
			c.afterPowerCut(t, uint64(seed), r.data.list(), true)
		}
	})
}

func TestReloadRestoresExactlyWhatWasAppended(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, testOptions(memfs.New(), true))
		r.write(3)
		r.compactNow()
		r.write(7)
		release := r.holdSnapshots()
		r.compactNow()
		history, unsaved := r.data.list(), r.Status().ChangesSinceSave
		r.data.entries = nil
		must(t, r.Reload(t.Context()))
		r.wantHistory(history, len(history), "a reload")
		if got := r.Status().ChangesSinceSave; got != unsaved {
			t.Errorf("%d changes are unsaved, want %d", got, unsaved)
		}
		release()
		r.write(1)
		r.wantAllDurable()

		r.setAppendOnly(false)
		wantError(t, r.Reload(t.Context()), ErrLogOff)
		wantError(t, r.Save(), ErrNotLoaded)
	})
}

func TestLoadingShowsProgressAndCanBeCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := memfs.New()
		last := start(t, testOptions(disk, true))
		last.write(12)
		must(t, last.stop())

		r, err := open(t, testOptions(disk, true))
		must(t, err)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		var midway Status
		disk.Inject(func(op memfs.Op, path string) error {
			if op != memfs.OpRead {
				return fs.ErrPermission
			}
			if status := r.Status(); strings.HasSuffix(path, "2.log") && status.LoadedBytes > 0 {
				midway = status
				cancel()
			}
			return nil
		})
		wantError(t, r.Load(ctx), context.Canceled)
		if !midway.Loading || midway.LoadedBytes < 1000 || midway.LoadedBytes >= midway.LoadTotalBytes || r.Status().Loading {
			t.Errorf("midway: %+v; afterwards: %+v", midway, r.Status())
		}
	})
}
