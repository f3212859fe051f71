package dataset

import (
	"context"
	"io"
	"strconv"

	"redoubt/internal/command/records"
	"redoubt/internal/hashslot"
	"redoubt/internal/keyspace"
	"redoubt/internal/lowlevel"
	"redoubt/internal/rdb"
	"redoubt/internal/store"
)

// Redis's names for the facts that let a replica go on from a snapshot.
const (
	auxID       = "repl-id"
	auxOffset   = "repl-offset"
	auxStreamDB = "repl-stream-db"
)

// WriteSnapshot streams to w, as RDB, the instant at which it calls pin.
func (d *Dataset) WriteSnapshot(ctx context.Context, w io.Writer, dialect rdb.Dialect, pin func() store.Origin) error {
	return d.write(ctx, w, dialect, func() (store.Origin, *hashslot.Set) { return pin(), nil })
}

// WriteShown is WriteSnapshot without the keys that a cluster's node holds of other shards' slots.
func (d *Dataset) WriteShown(ctx context.Context, w io.Writer, dialect rdb.Dialect, pin func() store.Origin) error {
	return d.write(ctx, w, dialect, func() (store.Origin, *hashslot.Set) {
		origin, claim := pin(), d.Claim()
		if claim == nil {
			return origin, nil
		}
		return store.Origin{}, new(claim.Shown()) // the log cannot go on from such a file
	})
}

// write takes the keys of the slots that pin returns, where nil is all.
func (d *Dataset) write(ctx context.Context, w io.Writer, dialect rdb.Dialect, pin func() (store.Origin, *hashslot.Set)) error {
	var (
		slots     *hashslot.Set
		snapshot  *keyspace.Snapshot
		origin    store.Origin
		streamDB  int
		libraries [][]byte
		contents  rdb.Contents
		claim     *Claim
	)
	if err := d.atRest(ctx, func() {
		if !d.suspect.Load() {
			origin, slots = pin()
			streamDB, libraries = d.StreamDB(), d.Scripts.Libraries()
			snapshot = d.Space.SnapshotOf(slots, d.OnSnapshotCaughtUp)
			contents, claim = d.contents(libraries), d.Claim()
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

	out := dialect.OldestVersion(contents).NewWriter(w)
	if origin.ID != "" {
		out.Aux(auxStreamDB, strconv.Itoa(streamDB))
		out.Aux(auxID, origin.ID)
		out.Aux(auxOffset, strconv.FormatInt(origin.Offset, 10))
	}
	if claim != nil {
		out.Aux(ClaimName, claim.String())
	}
	for _, code := range libraries {
		out.Library(code)
	}
	if err := readPolitely(ctx, snapshot, d.snapshotKeysDone.Store, out.Write); err != nil {
		return err
	}
	return out.Close()
}

func readPolitely(ctx context.Context, snapshot *keyspace.Snapshot, report func(keysDone int64), take func(*rdb.Record) error) error {
	const keysPerCheck, keysPerYield = 256, 2048
	recorder, done := new(records.Recorder), int64(0)
	return snapshot.Read(func(db int, key []byte, value *keyspace.Value) error {
		if done++; done%keysPerYield == 0 {
			lowlevel.Yield() // a loop that shares this core would otherwise wait out a time slice
		}
		if done%keysPerCheck == 0 {
			report(done)
			if err := ctx.Err(); err != nil {
				return err
			}
		}
		return take(recorder.Of(db, key, value))
	})
}

// contents finds what decides the version of RDB.
func (d *Dataset) contents(libraries [][]byte) rdb.Contents {
	contents := rdb.Contents{Libraries: len(libraries) > 0}
	for db := range d.Space.Databases() {
		census := d.Space.Census(db)
		contents.Streams = contents.Streams || census.Streams > 0
		contents.FieldTimes = contents.FieldTimes || census.PerishableKeys > 0
	}
	return contents
}

// SnapshotProgress counts the keys of the running snapshot, if there is one.
func (d *Dataset) SnapshotProgress() (done, total int64) {
	return d.snapshotKeysDone.Load(), d.snapshotKeys.Load()
}
