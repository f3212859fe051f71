package wal

import (
	"context"
	"errors"
	"time"

	"redoubt/internal/vfs"
)

// Inspect passes visit every payload after a checkpoint, and last a piece without
// bytes that has the time of the last frame, if there is one. It changes nothing,
// and another process may be writing the log. It returns the length of a torn tail.
func Inspect(ctx context.Context, fsys vfs.FS, dir string, from Checkpoint, visit func(Piece) error) (tornBytes int64, err error) {
	l := &Log{options: Options{FS: fsys, Dir: dir}}
	readFrom := func(from Checkpoint) (*reader, error) {
		var (
			r       *reader
			refusal error
		)
		r = l.newReader(from, func(payload []byte) error {
			refusal = visit(Piece{r.position - Position(len(payload)), time.UnixMicro(r.timeMicros), payload})
			return refusal
		})
		if err := r.run(ctx); refusal != nil {
			return nil, refusal
		} else if err != nil || !r.started {
			return r, err
		}
		return r, visit(Piece{Position: r.position, Time: time.UnixMicro(r.timeMicros)})
	}
	r, err := readFrom(from)
	if err != nil {
		return 0, err
	}
	sequences, err := l.listSegments(from.Segment)
	if err != nil {
		return 0, err
	}
	torn, err := r.inspectTail(sequences)
	if _, isDamage := errors.AsType[*DamageError](err); isDamage || len(torn) > 0 {
		// A writer finishes a frame before it starts the next, so the chain goes on now if that was all.
		if more, err := readFrom(Checkpoint{Segment: r.next.sequence, Offset: r.next.offset, Position: r.position}); err != nil || more.started {
			return 0, err
		}
	}
	for _, piece := range torn {
		tornBytes += piece.sizeBytes
	}
	return tornBytes, err
}
