package dataset

import (
	"context"
	"fmt"
	"io"

	"redoubt/internal/command/records"
	"redoubt/internal/keyspace"
	"redoubt/internal/lowlevel"
	"redoubt/internal/rdb"
)

// WriteSnapshot streams to w, as RDB, the instant at which it calls pin.
func (d *Dataset) WriteSnapshot(ctx context.Context, w io.Writer, pin func()) error {
	var snapshot *keyspace.Snapshot
	newWriter := rdb.NewWriter
	if err := d.atRest(ctx, func() {
		if !d.suspect.Load() {
			pin()
			snapshot = d.Space.Snapshot(d.OnSnapshotCaughtUp)
			if d.hasFieldTimes() {
				newWriter = rdb.NewFieldExpiryWriter
			}
		}
	}); err != nil {
		return err
	}
	if snapshot == nil {
		return errSuspect
	}
	d.snapshotKeys.Store(int64(snapshot.Keys()))
	defer d.snapshotKeys.Store(0)
	defer d.snapshotKeysDone.Store(0)

	const keysPerCheck, keysPerYield = 256, 2048
	out, recorder, done := newWriter(w), new(records.Recorder), int64(0)
	err := snapshot.Read(func(db int, key []byte, value *keyspace.Value) error {
		if done++; done%keysPerYield == 0 {
			lowlevel.Yield() // a loop that shares this core would otherwise wait out a time slice
		}
		if done%keysPerCheck == 0 {
			d.snapshotKeysDone.Store(done)
			if err := ctx.Err(); err != nil {
				return err
			}
		}
		return out.Write(recorder.Of(db, key, value))
	})
	if err != nil {
		return err
	}
	return out.Close()
}

// hasFieldTimes reports whether the data needs a version of RDB that Redis 7.2 refuses.
func (d *Dataset) hasFieldTimes() bool {
	for db := range d.Space.Databases() {
		if d.Space.Census(db).PerishableKeys > 0 {
			return true
		}
	}
	return false
}

// SnapshotProgress counts the keys of the running snapshot, if there is one.
func (d *Dataset) SnapshotProgress() (done, total int64) {
	return d.snapshotKeysDone.Load(), d.snapshotKeys.Load()
}

// LoadSnapshot fills the empty dataset from RDB.
func (d *Dataset) LoadSnapshot(r io.Reader) error {
	return loadKeys(d.Space, rdb.NewReader(r, &d.settings.Current().Limits))
}

func errTooFewDatabases(databases int) error {
	return fmt.Errorf("it uses more than the %d databases that are configured: raise the databases directive", databases)
}
