package wal

import (
	"errors"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"redoubt/internal/vfs/memfs"
)

func (r *rig) wantFault(cause error, broken bool) {
	r.t.Helper()
	synctest.Wait()
	if !errors.Is(r.Fault(), cause) || r.Broken() != broken {
		r.t.Fatalf("the fault is %v and broken is %t, want %v and %t", r.Fault(), r.Broken(), cause, broken)
	}
}

func TestAFullDiskIsKnownEarlyAndEndsUnaided(t *testing.T) {
	for name, policy := range policies {
		bubble(t, name, func(t *testing.T) {
			r := startLog(t, policy)
			r.disk.SetFreeBytes(100)
			fits := r.write(1500, 1500)
			r.wantFault(syscall.ENOSPC, false)
			r.wantCommitted(fits)

			end := r.write(1500, 10)
			time.Sleep(time.Minute)
			r.wantCommitted(fits)
			r.wantDurable(fits)

			r.disk.SetFreeBytes(1 << 20)
			time.Sleep(2 * time.Second)
			r.wantFault(nil, false)
			r.wantCommitted(end)
			must(t, r.Sync())
			r.wantDurable(end)
		})
	}
}

func TestAFailedWriteIsRetried(t *testing.T) {
	for name, policy := range policies {
		for what, sizeBytes := range map[string]int{"data": 10, "seal": 1500} {
			bubble(t, name+"/"+what, func(t *testing.T) {
				r := startLog(t, policy)
				before := r.write(1000)
				r.disk.Inject(memfs.Failing(memfs.OpWrite, segmentSuffix, syscall.EIO))
				end := r.write(sizeBytes, 10)
				time.Sleep(time.Second)
				r.wantFault(syscall.EIO, false)
				r.wantCommitted(before)
				if err := r.Sync(); !errors.Is(err, syscall.EIO) {
					t.Errorf("Sync returned %v", err)
				}

				r.disk.Inject(nil)
				time.Sleep(2 * tickInterval)
				r.wantFault(nil, false)
				r.wantCommitted(end)
				must(t, r.Sync())
				r.wantDurable(end)
			})
		}
	}
}

// afterFailedSync returns a log whose last frame is in the page cache, marked clean, and not on the disk.
func afterFailedSync(t *testing.T, failing string) (r *rig, synced Position) {
	r = startLog(t, SyncAlways)
	synced = r.write(1000)
	r.disk.Inject(memfs.Failing(memfs.OpSync, failing, syscall.EIO))
	r.write(1500)
	r.disk.Inject(nil)
	r.wantFault(syscall.EIO, true)
	return r, synced
}

func TestAFailedSyncIsNeverBelievedLater(t *testing.T) {
	for name, failing := range map[string]string{"sealed": "1.log", "active": "2.log"} {
		bubble(t, name, func(t *testing.T) {
			r, synced := afterFailedSync(t, failing)
			r.disk.Inject(func(op memfs.Op, path string) error {
				if op == memfs.OpWrite || op == memfs.OpSync {
					t.Errorf("%s of %s after the failure", op, path)
				}
				return nil
			})
			r.write(10)
			time.Sleep(time.Minute)
			if syncErr, detachErr := r.Sync(), r.Detach(); !errors.Is(syncErr, syscall.EIO) || !errors.Is(detachErr, syscall.EIO) {
				t.Errorf("Sync returned %v, and Detach %v", syncErr, detachErr)
			}
			r.wantCommitted(synced)
			r.wantDurable(synced)

			next := r.wantRecovered(r.disk.Clone(), synced+1500)
			next.wantDurable(synced + 1500)
		})
	}
}

func TestABrokenLogHealsIntoFreshFiles(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, synced := afterFailedSync(t, segmentSuffix)
		_ = r.Detach()
		begun := r.Begin()
		end := r.write(25)
		var from Checkpoint
		must(t, r.Attach(t.Context(), func(published Checkpoint) error {
			from = published
			r.wantCommitted(synced)
			r.wantDurable(synced)
			return nil
		}))
		r.wantFault(nil, false)
		r.wantCommitted(end)
		next, err := recoverLog(t, r.disk.AfterPowerCut(0), from)
		must(t, err)
		if string(next.history) != string(r.history[begun:]) {
			t.Errorf("the fresh files hold %q", next.history)
		}
	})
}

func TestWhatIsRecoveredOnAFullDiskIsDurable(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startLog(t, SyncNever)
		end, at := r.write(900), r.next()
		disk := r.disk.Clone()
		file, err := disk.Edit(r.segmentPath(at.sequence))
		must(t, err)
		_, err = file.WriteAt([]byte("half a frame"), at.offset)
		must(t, err)
		disk.SetFreeBytes(0)

		next := r.wantRecovered(disk, end)
		next.wantFault(syscall.ENOSPC, true)
		next.wantDurable(end)
	})
}
