package dataset

import (
	"context"
	"io"

	"redoubt/internal/command/records"
	"redoubt/internal/hashslot"
	"redoubt/internal/keyspace"
)

// WriteSlots streams to w the commands that make the keys of some hash slots, as of the instant at which it calls pin.
func (d *Dataset) WriteSlots(ctx context.Context, w io.Writer, slots hashslot.Set, pin func()) error {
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
	rebuilder := records.Rebuilder{Emit: func(command []byte) error {
		_, err := w.Write(command)
		return err
	}}
	return readPolitely(ctx, snapshot, func(int64) {}, rebuilder.Rebuild)
}
