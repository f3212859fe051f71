package wal

import "testing"

func TestCommitSyncsBeforeItReturns(t *testing.T) {
	bubble(t, "always", func(t *testing.T) {
		r := startLog(t, SyncAlways)
		r.write(10)
		if r.CommitIsQuick() {
			t.Error("there is nothing to commit")
		}
		if r.add(10); !r.CommitIsQuick() {
			t.Fatal("a small commit on a quick disk is not called quick")
		}
		if r.Commit(); r.Committed() != 20 || Position(r.writer.Load().synced.Load()) != 20 {
			t.Errorf("committed %d of 20 bytes", r.Committed())
		}
		if r.add(smallSyncBytes); r.CommitIsQuick() {
			t.Error("a large commit is called quick")
		}
	})
}

func TestZerosAreWrittenOnlyForSmallSyncs(t *testing.T) {
	const mb = 1 << 20
	l := New(Options{})
	for full, want := range map[segment]shape{
		{offset: 100, syncs: 1}:         {1 * mb, true},
		{offset: 4 * mb, syncs: 10_000}: {4 * mb, true},
		{offset: 4 * mb, syncs: 100}:    {16 * mb, false},
		{offset: 64 * mb}:               {64 * mb, false},
	} {
		if got := l.shapeAfter(&full); got != want {
			t.Errorf("after %d bytes in %d syncs: got %+v, want %+v", full.offset, full.syncs, got, want)
		}
	}
}
