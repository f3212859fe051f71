package wal

import (
	"context"
	"io"
	"math/rand/v2"
	"time"

	"redoubt/internal/vfs"
)

// Build writes a new log in dir, and returns its start. It takes payloads from
// next, with the times that their frames are to bear, until next has no more.
// The log counts only once Build has returned and dir has been synced.
func Build(ctx context.Context, fsys vfs.FS, dir string, next func() (payload []byte, at time.Time, ok bool)) (Checkpoint, error) {
	b := builder{next: next, at: time.Now()}
	l := &Log{options: Options{FS: fsys, Dir: dir}}
	for sequence := uint64(1); !b.ended; sequence++ {
		s := &segment{sequence: sequence, salt: salt(rand.Uint32())}
		if err := vfs.WriteFile(ctx, fsys, l.segmentPath(sequence), func(w io.Writer) error { return b.fill(w, s) }); err != nil {
			return Checkpoint{}, err
		}
	}
	return Checkpoint{Segment: 1, Offset: segmentHeaderBytes, First: 1}, nil
}

type builder struct {
	next     func() ([]byte, time.Time, bool)
	position Position
	at       time.Time
	frame    []byte
	ended    bool
}

func (b *builder) fill(w io.Writer, s *segment) error {
	_, err := w.Write(s.encodeHeader())
	for ; err == nil && s.offset < defaultMaxSegmentBytes; s.offset += int64(len(b.frame)) {
		payload, at, ok := b.next()
		if b.ended = !ok; b.ended {
			return b.write(w, s, attestFrame, nil)
		}
		b.at = at
		err = b.write(w, s, dataFrame, payload)
	}
	if err != nil {
		return err
	}
	return b.write(w, s, sealFrame, nil)
}

// write has each frame attest all before it, which will be synced before anyone reads it.
func (b *builder) write(w io.Writer, s *segment, kind frameKind, payload []byte) error {
	b.frame = append(append(b.frame[:0], zeros[:frameHeaderBytes]...), payload...)
	s.salt.encodeFrameAt(b.frame, kind, b.position, b.position, b.at)
	b.position += Position(len(payload))
	_, err := w.Write(b.frame)
	return err
}
