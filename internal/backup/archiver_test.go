package backup

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestAWriteIsArchivedWithinThePeriod(t *testing.T) {
	simulate(t, func(r *rig) {
		r.start()
		r.work(1, 3*time.Second)
		if s := r.archiver.Status(); s.Lag != 3*time.Second || s.To.Offset != 0 {
			r.Errorf("before the period's end: %+v", s)
		}
		r.work(1, 2*time.Second)
		if s := r.archiver.Status(); s.Lag != 0 || s.To.Offset != r.server.end() || s.Err != nil {
			r.Errorf("after it: %+v", s)
		}
		r.expectRestores(r.backups()[0], time.Now())
	})
}

func TestAnIdleServerWritesNothing(t *testing.T) {
	simulate(t, func(r *rig) {
		r.start()
		objects := r.bucket.names("")
		for range 400 {
			r.server.write(ping)
			time.Sleep(10 * time.Second)
		}
		if now := r.bucket.names(""); !slices.Equal(now, objects) || r.archiver.Status().Lag != 0 {
			r.Errorf("%q have become %q", objects, now)
		}
	})
}

func TestRetentionCoversItsWindowAndLittleMore(t *testing.T) {
	simulate(t, func(r *rig) {
		r.start()
		r.work(30, time.Minute)
		for range 12 {
			r.work(1, 7*time.Minute)
			r.expectCovered(time.Now().Add(-r.policy.Retention), time.Now().Add(-7*time.Minute))
		}
		if backups := r.backups(); len(backups) > 5 {
			r.Errorf("%d backups are left", len(backups))
		}
	})
}

func TestAnEmptyRestartPushesNothingOut(t *testing.T) {
	simulate(t, func(r *rig) {
		r.start()
		r.work(1, 2*time.Hour) // and then idle for longer than the retention
		good, goodServer, at := r.backups()[0], r.server, time.Now()
		for range 20 {
			r.crash()
			r.server = newModelServer()
			r.start()
			r.work(1, time.Minute)
		}
		r.server = goodServer
		r.expectRestores(good, at)
	})
}

func TestPruningSparesWhatIsNotOurs(t *testing.T) {
	simulate(t, func(r *rig) {
		r.start()
		r.work(1, time.Minute)
		r.shutDown()
		kept := r.bucket.names("")
		r.server, r.serverID = newModelServer(), ServerID("second")
		r.start()
		first := r.archiver.Status().Name
		for _, name := range []string{first + "/notes.txt", first + "-copy/" + nameOfPart(0)} {
			_ = r.bucket.Put(r.Context(), name, nil)
			kept = append(kept, name)
		}
		r.work(60, time.Minute)
		if left := r.bucket.names(first + "/"); len(left) != 1 {
			r.Errorf("the first backup should be gone: %q", left)
		}
		for _, name := range kept {
			if len(r.bucket.names(name)) == 0 {
				r.Errorf("%s was removed", name)
			}
		}
	})
}

func TestTheLastGoodBackupOutlivesDamagedOnes(t *testing.T) {
	simulate(t, func(r *rig) {
		r.start()
		r.work(1, time.Minute)
		good, at := r.backups()[0], time.Now()
		for range 8 {
			r.work(1, 10*time.Minute)
			_ = r.bucket.Put(r.Context(), r.archiver.Status().Name+"/"+nameOfPart(0), []byte("rot"))
		}
		r.expectRestores(good, at)
		if err := r.archiver.Status().Err; !errors.Is(err, errChecksum) {
			r.Errorf("the status has %v", err)
		}
	})
}

func TestABackupThatSomeoneRemovesIsReplaced(t *testing.T) {
	simulate(t, func(r *rig) {
		r.start()
		_ = r.bucket.Delete(r.Context(), r.archiver.Status().Name+"/"+nameOfPart(0))
		time.Sleep(upkeepInterval + time.Minute)
		r.expectRestores(r.backups()[1], time.Now())
	})
}

func TestAnOutageLeavesNoGap(t *testing.T) {
	simulate(t, func(r *rig) {
		r.start()
		began := time.Now()
		r.bucket.setFault(down)
		r.work(15, time.Minute)
		if s := r.archiver.Status(); !errors.Is(s.Err, errOutage) || s.Lag < 15*time.Minute {
			r.Errorf("during the outage: %+v", s)
		}
		r.bucket.setFault(nil)
		r.work(2, time.Minute)
		if s := r.archiver.Status(); s.Err != nil || s.Lag != 0 {
			r.Errorf("after it: %+v", s)
		}
		r.shutDown()
		r.expectCovered(began, time.Now())
	})
}

func TestWithTheLogOffAnOutageHoldsBoundedMemory(t *testing.T) {
	simulate(t, func(r *rig) {
		r.server.isOff = true
		r.start()
		r.bucket.setFault(down)
		large := make([]byte, batchBytes)
		for range maxHeldBytes/batchBytes + 3 {
			r.server.write(large)
			time.Sleep(time.Second)
		}
		if r.work(0, 0); r.server.streams != 0 {
			r.Error("the stream is still open")
		}
	})
}

func TestARefusedSnapshotIsNotTakenAgainAtOnce(t *testing.T) {
	simulate(t, func(r *rig) {
		tried := map[string]bool{}
		r.bucket.setFault(func(name string) (bool, error) {
			tried[name] = true
			return false, errOutage
		})
		r.start()
		time.Sleep(time.Hour)
		if r.bucket.setFault(nil); len(tried) > 20 {
			r.Errorf("%d snapshots were taken in an hour", len(tried))
		}
		r.shutDown()
		r.expectRestores(r.backups()[0], time.Now())
	})
}

func TestTheFirstSnapshotIsFinishedAtShutdown(t *testing.T) {
	simulate(t, func(r *rig) {
		r.server.write(make([]byte, partBytes+1))
		r.bucket.setFault(func(name string) (bool, error) {
			if strings.Contains(name, "part") {
				return false, errOutage
			}
			return true, nil
		})
		r.start()
		r.work(1, 0)
		time.AfterFunc(time.Second/2, func() { r.bucket.setFault(nil) })
		r.shutDown()
		r.expectRestores(r.backups()[0], time.Now())
	})
}

func TestCrashesAndFailedUploadsLeaveUsableBackups(t *testing.T) {
	for seed := range uint64(12) {
		simulate(t, func(r *rig) {
			r.Log("seed", seed)
			script, faults := rand.New(rand.NewPCG(seed, 0)), rand.New(rand.NewPCG(seed, 1))
			r.policy.SnapshotInterval, r.policy.Retention = time.Minute, 3*time.Minute
			r.start()
			for range 15 {
				// After so many changes nothing lands any more, as if the process had died there.
				changesLeft := script.IntN(20)
				r.bucket.setFault(func(string) (bool, error) {
					if changesLeft--; changesLeft < 0 || faults.IntN(4) == 0 {
						return changesLeft >= -1 && faults.IntN(2) == 0, errOutage
					}
					return true, nil
				})
				r.work(script.IntN(20), 4*time.Second)
				r.crash()
				if len(r.backups()) == 0 {
					r.Fatal("no backup is left")
				}
				for _, b := range r.backups() {
					r.expectRestores(b, b.From().Time)
					r.expectRestores(b, b.To().Time)
				}
				r.start()
			}
			r.shutDown()
			r.expectCovered(time.Now(), time.Now())
		})
	}
}

func TestAnUploadThatLandsLateHidesNothing(t *testing.T) {
	simulate(t, func(r *rig) {
		r.start()
		r.work(1, time.Minute)
		r.crash()
		late := r.backups()[0].folder + "/" + r.backups()[0].last().String()
		data := r.bucket.objects[late]
		delete(r.bucket.objects, late)
		r.start()
		r.work(2, time.Minute)
		_ = r.bucket.Put(r.Context(), late, data)
		backups := r.backups()
		if len(backups) != 2 || backups[1].Name != backups[1].folder {
			r.Fatalf("the longer branch should be the newest: %+v", backups)
		}
		r.expectRestores(backups[0], backups[0].To().Time)
		r.expectRestores(backups[1], time.Now())
	})
}
