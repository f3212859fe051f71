package dataset

import (
	"errors"
	"io"
	"math"
	"time"

	"redoubt/internal/command/records"
	"redoubt/internal/keyspace"
	"redoubt/internal/rdb"
	"redoubt/internal/resp"
)

// LoadPreamble fills the empty dataset from the RDB that starts one of Redis's append-only
// files. It ignores any place in a history, which the commands that follow leave behind.
func (d *Dataset) LoadPreamble(r io.Reader) (sizeBytes int64, err error) {
	in := rdb.NewReader(r, &d.settings.Current().Limits)
	in.Embedded, in.OnLibrary = true, d.addLibrary
	err = loadKeys(d.Space, in)
	return in.Offset(), err
}

// CheckCommand returns why Replay would not even try one whole command.
func (d *Dataset) CheckCommand(command []byte) error {
	r := &d.replayer
	defer r.batch.Clear()
	if _, err := r.batch.Read(&resp.Parser{MaxArgBytes: math.MaxInt64}, command, r.table, r.space); len(r.batch.Requests) == 0 {
		return errors.Join(errNotACommand, err)
	}
	return CheckEffect(&r.batch.Requests[0])
}

// Matches reports whether an RDB file has the same keys, values, times of expiry
// and libraries as the dataset. It holds one of the file's values at a time.
func (d *Dataset) Matches(r io.Reader) (bool, error) {
	theirs := digest{nowMs: time.Now().UnixMilli()}
	ours := theirs
	in := rdb.NewReader(r, &d.settings.Current().Limits)
	in.OnLibrary = func(code []byte) error {
		theirs.addLibrary(code)
		return nil
	}
	record, err := in.Next()
	for ; err == nil; record, err = in.Next() {
		theirs.addKey(record)
	}
	if !errors.Is(err, io.EOF) {
		return false, err
	}

	var snapshot *keyspace.Snapshot
	d.WithAllKeys(func() {
		snapshot = d.Space.Snapshot(d.OnSnapshotCaughtUp)
		for _, code := range d.Scripts.Libraries() {
			ours.addLibrary(code)
		}
	})
	var recorder records.Recorder
	err = snapshot.Read(func(db int, key []byte, value *keyspace.Value) error {
		ours.addKey(recorder.Of(db, key, value))
		return nil
	})
	return ours.sum == theirs.sum, err
}
