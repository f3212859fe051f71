package store

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"redoubt/internal/vfs/memfs"
	"redoubt/internal/wal"
)

// crash is a disk at one instant, and how many entries were promised by then.
type crash struct {
	disk   *memfs.FS
	floor  int
	when   string
	served bool // the store had loaded
}

// afterPowerCut recovers from one state in which a power cut may leave the disk.
func (c crash) afterPowerCut(t *testing.T, seed uint64, history []string, appendOnly bool) {
	t.Helper()
	when := fmt.Sprintf("%s, seed %d", c.when, seed)
	r, err := tryStart(t, testOptions(c.disk.AfterPowerCut(seed), appendOnly))
	if err != nil {
		t.Fatalf("%s: %v", when, err)
	}
	r.wantHistory(history, c.floor, when)
	must(t, r.WriteRefusal())
	must(t, r.stop())
}

// recorder keeps a crash from just before each change to a disk.
type recorder struct {
	mu      sync.Mutex
	crashes []crash
	rig     atomic.Pointer[rig]
	floor   int // until there is a rig
	disk    *memfs.FS
}

func record(disk *memfs.FS, floor int) *recorder {
	rec := &recorder{disk: disk, floor: floor}
	disk.Inject(func(op memfs.Op, path string) error {
		if op != memfs.OpRead {
			rec.capture(fmt.Sprint(op, " ", path))
		}
		return nil
	})
	return rec
}

func (rec *recorder) capture(what string) {
	rec.mu.Lock()
	defer rec.mu.Unlock()
	c := crash{floor: rec.floor, when: fmt.Sprintf("before change %d (%s)", len(rec.crashes), what)}
	if r := rec.rig.Load(); r != nil {
		c.floor, c.served = r.promised(), true
	}
	c.disk = rec.disk.Clone()
	rec.crashes = append(rec.crashes, c)
}

func (rec *recorder) finish() []crash {
	rec.capture("the end")
	rec.disk.Inject(nil)
	return rec.crashes
}

// lifeOfAStore goes through every change of files, with writes during each.
// Any step may fail, in which case it promises nothing.
func lifeOfAStore(r *rig) {
	r.data.duringSnapshots(r.execute, r.execute)
	r.write(7)
	_ = r.durably(r.Save)
	r.compactNow()
	r.write(2)
	_ = r.durably(r.Sync)
	r.configure(func(o *Options) { o.CompactPercent = 1 })
	wait(superviseInterval)
	r.configure(func(o *Options) { o.CompactPercent = 0 })
	r.write(1)
	wait(time.Second)

	entries := len(r.data.list())
	r.setAppendOnly(false)
	if !r.Logging() && r.Status().Save.LastError == nil && r.Status().Save.Successes > 1 {
		r.promise(0, entries)
	}
	r.write(1)
	_ = r.durably(r.Save)
	r.setAppendOnly(true)
	r.write(2)
}

const foreignDump = "5:from\n5:Redis\n" + snapshotEnd

func diskWithForeignDump(t *testing.T) *memfs.FS {
	disk := memfs.New()
	writeFile(t, disk, dumpPath, foreignDump)
	return disk
}

func recordLife(t *testing.T, policy wal.SyncPolicy) (crashes []crash, history []string) {
	options := testOptions(diskWithForeignDump(t), true)
	options.Sync = policy
	rec := record(options.FS.(*memfs.FS), entriesPerWrite)
	r := start(t, options)
	rec.rig.Store(r)
	lifeOfAStore(r)
	if status := r.Status(); status.Save.Successes != 3 || status.Compaction.Successes != 3 {
		t.Fatalf("the scenario left something out: %+v", status)
	}
	must(t, r.durably(r.stop))
	return rec.finish(), r.data.list()
}

func wantForeignDump(t *testing.T, disk *memfs.FS, when string) {
	t.Helper()
	names, err := disk.List("/")
	must(t, err)
	for _, name := range names {
		if strings.HasPrefix(name, "dump.rdb") && readFile(t, disk, "/"+name) == foreignDump {
			return
		}
	}
	t.Fatalf("%s: Redis's dump is in none of %q", when, names)
}

func TestAPowerCutAtEveryOperation(t *testing.T) {
	for name, policy := range map[string]wal.SyncPolicy{"always": wal.SyncAlways, "everysec": wal.SyncEverySecond, "no": wal.SyncNever} {
		bubble(t, name, func(t *testing.T) {
			crashes, history := recordLife(t, policy)
			t.Logf("%d operations", len(crashes))
			for i, c := range crashes {
				for seed := uint64(i) * 4; seed < uint64(i+1)*4; seed++ {
					c.afterPowerCut(t, seed, history, seed%2 == 0)
					wantForeignDump(t, c.disk.AfterPowerCut(seed), c.when)
				}
			}
		})
	}
}

func TestASecondPowerCutAtEveryOperationOfRecovery(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		crashes, history := recordLife(t, wal.SyncAlways)
		cuts := uint64(0)
		for i, first := range crashes {
			for kind, disk := range []*memfs.FS{first.disk.Clone(), first.disk.AfterPowerCut(uint64(i))} {
				rec := record(disk, first.floor)
				r := start(t, testOptions(disk, (i+kind)%3 != 0))
				r.wantHistory(history, first.floor, first.when)
				// From here on, all that was recovered may have been shown to a client.
				rec.rig.Store(r)
				rec.capture("the first write")
				r.write(1)
				must(t, r.stop())
				for _, second := range rec.finish() {
					recovered := history
					if second.served {
						recovered = r.data.list()
					}
					second.when = fmt.Sprintf("%s %s, then a power cut %s", []string{"a kill", "a power cut"}[kind], first.when, second.when)
					cuts++
					second.afterPowerCut(t, cuts, recovered, r.settings.AppendOnly)
				}
			}
		}
		t.Logf("%d second cuts", cuts)
	})
}

// After a failure the store must keep its promises at every operation, and mend itself.
func TestAFailureOfEveryOperation(t *testing.T) {
	const cutsAfterFailure = 12
	for failing, reached := int64(1), true; reached && !t.Failed(); failing++ {
		bubble(t, fmt.Sprint(failing), func(t *testing.T) {
			disk := diskWithForeignDump(t)
			r := start(t, testOptions(disk, true))
			rec := &recorder{disk: disk}
			rec.rig.Store(r)
			var changes atomic.Int64
			disk.Inject(func(op memfs.Op, path string) error {
				if op == memfs.OpRead {
					return nil
				}
				switch since := changes.Add(1) - failing; {
				case since == 0:
					t.Logf("failing %s %s", op, path)
					return syscall.EIO
				case since > 0 && since <= cutsAfterFailure:
					rec.capture(fmt.Sprint(op, " ", path))
				}
				return nil
			})
			lifeOfAStore(r)
			wait(maxRetryDelay)
			reached = changes.Load() >= failing
			for i, c := range rec.finish() {
				c.afterPowerCut(t, uint64(failing)*100+uint64(i), r.data.list(), true)
			}
			r.wantAllDurable()
			wantForeignDump(t, disk, "at the end")
			r.compactNow()
			wantFiles(t, disk, "*.tmp", 0)
			wantFiles(t, disk, "snapshot-*", 1)
		})
	}
}
