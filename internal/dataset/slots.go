package dataset

import (
	"context"
	"io"

	"redoubt/internal/command/records"
	"redoubt/internal/hashslot"
	"redoubt/internal/keyspace"
	"redoubt/internal/rdb"
)

// WriteSlots streams to w the commands that make the keys of some hash slots, as of the instant at which it calls pin.
func (d *Dataset) WriteSlots(ctx context.Context, w io.Writer, slots hashslot.Set, pin func()) error {
	rebuilder := records.Rebuilder{Emit: func(command []byte) error {
		_, err := w.Write(command)
		return err
	}}
	return d.ReadSlots(ctx, slots, pin, rebuilder.Rebuild)
}

// ReadSlots passes take the keys of some hash slots, expired or not, as of the instant at which it calls pin.
func (d *Dataset) ReadSlots(ctx context.Context, slots hashslot.Set, pin func(), take func(*rdb.Record) error) error {
	var snapshot *keyspace.Snapshot
	if err := d.atRest(ctx, func() {
		if !d.suspect.Load() {
			pin()
			snapshot = d.Space.SnapshotOf(&slots, d.OnSnapshotCaughtUp)
		}
	}); err != nil {
		return err
	}
	if snapshot == nil {
		return errSuspect
	}
	return readPolitely(ctx, snapshot, func(int64) {}, take)
}
