package intake

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strconv"

	"redoubt/internal/command/records"
	"redoubt/internal/hashslot"
	"redoubt/internal/rdb"
	"redoubt/internal/types"
)

func (s *source) newReader() *rdb.Reader {
	in := rdb.NewReader(io.NewSectionReader(s.snapshot, 0, s.snapshotBytes.Load()), &types.DefaultLimits)
	in.OnLibrary = func([]byte) error { return nil }
	return in
}

// eachKey leaves out the keys that had expired at the start, unless a stream may yet give them more time.
func (j *job) eachKey(ctx context.Context, s *source, in *rdb.Reader, visit func(*rdb.Record) error) (expired int64, err error) {
	for ctx.Err() == nil {
		record, err := in.Next()
		switch {
		case errors.Is(err, io.EOF):
			return expired, nil
		case err != nil:
			return expired, err
		case record.HasExpiry && record.ExpiresAtMs < j.startedAt.UnixMilli() && !j.follows(s):
			expired++
		default:
			if err := visit(record); err != nil {
				return expired, err
			}
		}
		in.Recycle()
	}
	return expired, context.Cause(ctx)
}

// survey reads a whole snapshot, and writes nothing. It is for one source at a time.
func (j *job) survey(ctx context.Context, s *source) (highestDB int, err error) {
	in := s.newReader()
	s.libraries, in.OnLibrary = map[string]string{}, s.addLibrary
	in.OnAux = func(name, value []byte) {
		if string(name) == "repl-stream-db" { // a replica cannot add a SELECT to what it passes on
			db, _ := strconv.Atoi(string(value))
			s.streamDB = max(db, 0)
		}
	}
	expired, err := j.eachKey(ctx, s, in, func(record *rdb.Record) error {
		j.keysFound.Add(1)
		highestDB = max(highestDB, record.DB)
		return j.claims.claim(s, record.DB, record.Key)
	})
	j.keysExpired += expired
	if next := make([]byte, 1); err == nil {
		if _, _ = s.snapshot.ReadAt(next, in.Offset()); bytes.ContainsAny(next, "*#") {
			err = errors.New("it is an append-only file, in which commands follow the snapshot; start a server on it, and import that")
		}
	}
	return highestDB, err
}

// copy sends the keys of a snapshot.
func (j *job) copy(ctx context.Context, s *source) error {
	var b batch
	var slot, db int
	var unsentKeys int64
	send := func() error {
		j.target.mu.Lock()
		defer j.target.mu.Unlock()
		err := j.target.send(ctx, &b)
		j.keysCopied.Add(unsentKeys)
		unsentKeys = 0
		return err
	}
	rebuilder := records.Rebuilder{Emit: func(command []byte) error {
		if b.add(slot, db, command); b.isFull() {
			return send()
		}
		return nil
	}}
	_, err := j.eachKey(ctx, s, s.newReader(), func(record *rdb.Record) error {
		slot, db = hashslot.Of(record.Key), record.DB
		unsentKeys++
		return rebuilder.Rebuild(record)
	})
	if err != nil {
		return err
	}
	return send()
}
