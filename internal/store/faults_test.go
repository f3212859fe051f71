package store

import (
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"redoubt/internal/vfs/memfs"
	"redoubt/internal/wal"
)

func TestAFullDiskRefusesWritesUntilThereIsRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := memfs.New()
		r := start(t, testOptions(disk, true))
		disk.SetFreeBytes(100)
		for i := 0; i < 20 && r.WriteRefusal() == nil; i++ {
			r.write(1)
		}
		wait(time.Minute)
		wantError(t, r.WriteRefusal(), syscall.ENOSPC)
		wantError(t, r.Status().LogError, syscall.ENOSPC)
		if r.promised() != len(r.data.list()) {
			t.Fatal("a write that was accepted is held")
		}
		r.write(10) // were already on their way
		r.wantDurable(r.promised())

		disk.SetFreeBytes(plentyBytes)
		wait(time.Second)
		r.wantAllDurable()
	})
}

func TestASnapshotThatDoesNotFitLeavesNothingBehind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := memfs.New()
		r := start(t, testOptions(disk, true))
		r.write(1)
		must(t, r.Save())
		saved := readFile(t, disk, dumpPath)
		r.write(20)
		disk.SetFreeBytes(3000)

		wantError(t, r.Save(), syscall.ENOSPC)
		r.configure(func(o *Options) { o.CompactPercent = 100 })
		wait(time.Minute)
		if status := r.Status().Compaction; status.ConsecutiveFailures != 6 {
			t.Errorf("want tries at 0, 1, 3, 7, 15 and 31 s: %+v", status)
		}
		wantError(t, r.Status().Compaction.LastError, syscall.ENOSPC)
		wantFiles(t, disk, "*.tmp", 0)
		wantFiles(t, disk, "snapshot-*", 1)
		if readFile(t, disk, dumpPath) != saved {
			t.Error("the failed save changed the dump")
		}
		r.write(1)
		r.wantAllDurable()

		disk.SetFreeBytes(plentyBytes)
		wait(time.Minute)
		must(t, r.Status().Compaction.LastError)
		r.wantAllDurable()
	})
}

func TestAFailedSyncHealsIntoFreshFiles(t *testing.T) {
	for name, policy := range map[string]wal.SyncPolicy{"always": wal.SyncAlways, "everysec": wal.SyncEverySecond} {
		bubble(t, name, func(t *testing.T) {
			disk := memfs.New()
			options := testOptions(disk, true)
			options.Sync = policy
			r := start(t, options)
			r.write(2)
			must(t, r.durably(r.Sync))
			failed := glob(t, disk, "*.log")[0]
			disk.Inject(memfs.Failing(memfs.OpSync, "", syscall.EIO))
			r.write(1)
			wait(time.Minute)
			wantError(t, r.WriteRefusal(), syscall.EIO)
			wantError(t, r.Sync(), syscall.EIO)
			r.wantDurable(r.promised())

			disk.Inject(nil)
			wait(maxRetryDelay + superviseInterval)
			r.wantAllDurable()
			wantFiles(t, disk, strings.TrimPrefix(failed, dataDir+"/"), 0)
		})
	}
}

func TestAFailedBackgroundSaveStopsWritesOnlyWithoutALog(t *testing.T) {
	for name, c := range map[string]struct {
		appendOnly, stop bool
		want             error
	}{"no log": {false, true, ErrSaveFailed}, "told to go on": {false, false, nil}, "log": {true, true, nil}} {
		bubble(t, name, func(t *testing.T) {
			disk := memfs.New()
			options := testOptions(disk, c.appendOnly)
			options.SaveRules, options.StopWritesOnSaveError = []SaveRule{{Seconds: 1, Changes: 1}}, c.stop
			r := start(t, options)
			r.write(1)
			disk.SetFreeBytes(0)
			wait(time.Minute)
			wantError(t, r.Status().Save.LastError, syscall.ENOSPC)
			wantError(t, r.WriteRefusal(), c.want)

			disk.SetFreeBytes(plentyBytes)
			wait(maxRetryDelay + superviseInterval)
			r.wantAllDurable()
		})
	}
}

func TestAStartOnAFullDiskServesItsData(t *testing.T) {
	for name, hadLog := range map[string]bool{"from the log": true, "from the dump": false} {
		bubble(t, name, func(t *testing.T) {
			disk := memfs.New()
			last := start(t, testOptions(disk, hadLog))
			last.write(5)
			must(t, last.Save())
			must(t, last.stop())
			if segments := glob(t, disk, "*.log"); hadLog {
				must(t, disk.Remove(segments[len(segments)-1])) // or it would make room for the next spare
			}
			disk.SetFreeBytes(0)

			r := start(t, testOptions(disk, true))
			r.wantHistory(last.data.list(), 5*entriesPerWrite, "a start")
			wantError(t, r.WriteRefusal(), syscall.ENOSPC)
			disk.SetFreeBytes(plentyBytes)
			wait(maxRetryDelay)
			r.write(1)
			r.wantAllDurable()
		})
	}
}

func TestALogThatDoesNotFitCanBeTurnedOffAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := memfs.New()
		r := start(t, testOptions(disk, false))
		r.write(5)
		disk.SetFreeBytes(100)
		r.data.duringSnapshots(nil, r.execute)
		r.setAppendOnly(true)
		wantError(t, r.WriteRefusal(), syscall.ENOSPC)

		r.setAppendOnly(false)
		must(t, r.WriteRefusal())
		r.write(1)
		if status := r.Status(); status.Committed != status.Appended || r.Logging() {
			t.Errorf("writes are accepted but never committed: %+v", status)
		}
	})
}

func TestWritesThatNoFileCanTakeAreRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := memfs.New()
		r := start(t, testOptions(disk, true))
		r.write(5)
		// The log stays the truth, but neither ends nor restarts.
		renames := 0
		disk.Inject(func(op memfs.Op, path string) error {
			if op == memfs.OpRename && strings.HasSuffix(path, unfinishedManifestName) {
				if renames++; renames > 1 {
					return syscall.EIO
				}
			}
			return nil
		})
		r.setAppendOnly(false) // fails at its last step
		disk.Inject(memfs.Failing(memfs.OpCreate, ".rdb", syscall.EIO))
		r.setAppendOnly(true) // closes the log's files, and gets no new ones
		disk.Inject(memfs.Failing(memfs.OpCreate, unfinishedDumpName, syscall.EIO))
		r.setAppendOnly(false)
		r.write(1)
		if status := r.Status(); status.Committed == status.Appended {
			t.Fatal("the log still has files")
		}
		wantError(t, r.WriteRefusal(), syscall.EIO)

		disk.Inject(nil)
		wait(maxRetryDelay)
		r.wantAllDurable()
	})
}

func TestSnapshotsDoNotPileUpWhileTheManifestIsInDoubt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := memfs.New()
		r := start(t, testOptions(disk, true))
		r.write(3)
		disk.Inject(memfs.Failing(memfs.OpRename, unfinishedManifestName, syscall.EIO))
		for range 10 {
			r.compactNow()
			wantError(t, r.Status().Compaction.LastError, syscall.EIO)
			r.write(1)
			r.wantAllDurable()
		}
		if snapshots := glob(t, disk, "snapshot-*"); len(snapshots) > 2 {
			t.Errorf("the folder holds %q", snapshots)
		}
		disk.Inject(nil)
		r.compactNow()
		wantFiles(t, disk, "snapshot-*", 1)
		r.wantAllDurable()
	})
}

func TestAForeignDumpSurvivesASaveThatIsTriedTwice(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := diskWithForeignDump(t)
		r := start(t, testOptions(disk, false))
		r.write(1)
		disk.Inject(memfs.Failing(memfs.OpSyncDir, "/", syscall.EIO))
		wantError(t, r.Save(), syscall.EIO)
		rec := record(disk, 0)
		must(t, r.Save())
		for _, c := range rec.finish() {
			for seed := range uint64(100) {
				wantForeignDump(t, c.disk.AfterPowerCut(seed), c.when)
			}
		}
	})
}
