package store

import (
	"fmt"
	"slices"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"redoubt/internal/vfs/memfs"
)

func epochID(epoch int) string { return fmt.Sprintf("%s%0*x%022d", epochPrefix, epochDigits, epoch, 0) }

func TestLineagesPartWhereTheirEpochsDo(t *testing.T) {
	first, second, third := epochID(1), epochID(2), epochID(3)
	primary := Lineage{{third, 90}, {first, 50}}
	for name, c := range map[string]struct {
		replica       Lineage
		common        int64
		related       bool
		epochAtItsEnd uint64
	}{
		"behind":                           {Lineage{{third, 70}, {first, 50}}, 70, true, 3},
		"behind the fork":                  {Lineage{{first, 20}}, 20, true, 1},
		"joined, but not up to the fork":   {Lineage{{third, 20}, {first, 20}}, 20, true, 1},
		"ahead in the old epoch":           {Lineage{{first, 95}}, 50, true, 1},
		"in an epoch that came to nothing": {Lineage{{second, 60}, {first, 40}}, 40, true, 2},
		"of another group":                 {Lineage{{NewID(), 50}}, 0, false, 0},
		"under an ID that nobody knows":    {Lineage{{"", 50}}, 0, false, 0},
	} {
		for _, pair := range [][2]Lineage{{primary, c.replica}, {c.replica, primary}} {
			if common, related := pair[0].Common(pair[1]); common != c.common || related != c.related {
				t.Errorf("%s: got %d and %v", name, common, related)
			}
		}
		if epoch, end := c.replica.End(); epoch != c.epochAtItsEnd || end != c.replica[0].Offset {
			t.Errorf("%s: it ends at %d, in epoch %d", name, end, epoch)
		}
	}
	if _, related := (Lineage{{"", 5}}).Common(Lineage{{"", 5}}); related {
		t.Error("two logs are related by having no ID")
	}
}

func memberOptions(disk *memfs.FS) Options {
	options := testOptions(disk, true)
	options.InGroup, options.CopiesPrimary = true, true
	return options
}

func (r *rig) end() int64 { return r.Lineage()[0].Offset }

func (r *rig) rewindTo(offset int64) error {
	return r.Rewind(r.t.Context(), offset, func() error {
		r.data.mu.Lock()
		defer r.data.mu.Unlock()
		r.data.entries = nil
		return nil
	})
}

// leadPastTheCommit returns the offset and the data of the last write that is committed.
func leadPastTheCommit(r *rig) (int64, []string) {
	r.BeginEpoch(1)
	r.write(3)
	r.Release(r.Appended())
	r.compactNow()
	r.write(4)
	r.Release(r.Appended())
	fork, committed := r.end(), r.data.list()
	r.write(3)
	return fork, committed
}

func TestAPowerCutLeavesARewindWholeOrUndone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := memfs.New()
		r := start(t, memberOptions(disk))
		fork, committed := leadPastTheCommit(r)
		old := r.Lineage()
		places := map[Origin][]string{old[0]: r.data.list(), {old[0].ID, fork}: committed}

		rec := record(disk, 0)
		must(t, r.rewindTo(fork))
		if !slices.Equal(r.data.list(), committed) || r.end() != fork {
			t.Fatalf("it has %d entries up to %d, want %d up to %d", len(r.data.list()), r.end(), len(committed), fork)
		}
		r.Join(Lineage{{epochID(2), fork}, {old[0].ID, fork}})
		places[r.Lineage()[0]] = committed
		r.copyWrite()
		places[r.Lineage()[0]] = r.data.list()

		for i, c := range rec.finish() {
			recovered := start(t, memberOptions(c.disk.AfterPowerCut(uint64(i))))
			end := recovered.Lineage()[0]
			if want, isKnown := places[end]; !isKnown || !slices.Equal(recovered.data.list(), want) {
				t.Fatalf("%s: at %v it has %d entries, want %d", c.when, end, len(recovered.data.list()), len(want))
			}
			must(t, recovered.stop())
		}
	})
}

func TestACompactionLeavesTheWayBackToTheCommit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, memberOptions(memfs.New()))
		fork, committed := leadPastTheCommit(r)
		r.compactNow()
		wait(time.Minute)
		if must(t, r.rewindTo(fork)); !slices.Equal(r.data.list(), committed) {
			t.Fatalf("it has %d entries, want %d", len(r.data.list()), len(committed))
		}
		wantError(t, r.rewindTo(fork-1), ErrCannotRewind)
		if !slices.Equal(r.data.list(), committed) {
			t.Error("a rewind that was refused has changed the data")
		}
	})
}

func TestASnapshotIsNotVouchedForByTheLogThatItReplaces(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := memfs.New()
		r := start(t, memberOptions(disk))
		r.write(2)
		r.Release(r.Appended())
		disk.Inject(memfs.Failing(memfs.OpRename, unfinishedManifestName, syscall.EIO))
		must(t, r.replaceWith(Origin{epochID(1), 5000}, false, "1:a\n"+snapshotEnd))
		if r.Held() >= r.Appended() {
			t.Error("a snapshot that a restart would not find is held, and so would be acknowledged")
		}
		disk.Inject(nil)
		if wait(time.Minute); r.Held() != r.Appended() || r.end() != 5000 {
			t.Errorf("with the disk mended, %d of %d is held, and the offset is %d", r.Held(), r.Appended(), r.end())
		}
		if r.Committed() >= r.Appended() {
			t.Error("the snapshot is committed, although the group has not said so")
		}
	})
}
