package wal

import (
	"context"
	"time"
)

// segmentGrowth sizes a new segment by how much of the last one was used.
const segmentGrowth = 4

// rotate seals the active segment and moves to the spare. If that is not ready
// the active one just grows, which is slower to sync but waits for nothing.
// The caller holds mu.
func (w *writer) rotate() error {
	if len(w.spare) == 0 {
		return nil
	}
	if err := w.writeFrame(sealFrame, make([]byte, frameHeaderBytes)); err != nil {
		return err
	}
	full, options := w.active, &w.log.options
	w.sealed, w.active = append(w.sealed, full), <-w.spare
	w.wantSpare <- min(max(segmentGrowth*full.offset, options.MinSegmentBytes), options.MaxSegmentBytes)
	return nil
}

// supplySpares makes a segment for each request, numbered from sequence.
func (w *writer) supplySpares(ctx context.Context, sequence uint64) {
	smallestBytes := w.log.options.MinSegmentBytes
	for ; ; sequence++ {
		var sizeBytes int64
		select {
		case <-ctx.Done():
			return
		case sizeBytes = <-w.wantSpare:
		}
		for !w.makeSpare(ctx, sequence, sizeBytes) {
			sizeBytes = smallestBytes
			select {
			case <-ctx.Done():
				return
			case <-time.After(tickInterval):
			}
		}
	}
}

// witness leaves an attestation in a spare that will not be used. The one in
// the active segment may share a sector with the frames that it vouches for,
// and be lost with them. If this fails, no data is at stake.
func (s *segment) witness(synced Position) {
	frame := make([]byte, frameHeaderBytes)
	s.salt.encodeFrame(frame, attestFrame, synced, synced)
	if _, err := s.file.WriteAt(frame, s.offset); err == nil {
		_ = s.file.Sync()
	}
}

// makeSpare settles for the smallest size if the disk has no room for more.
func (w *writer) makeSpare(ctx context.Context, sequence uint64, sizeBytes int64) (made bool) {
	spare, err := w.log.createSegment(ctx, sequence, sizeBytes)
	if smallestBytes := w.log.options.MinSegmentBytes; err != nil && sizeBytes > smallestBytes {
		spare, err = w.log.createSegment(ctx, sequence, smallestBytes)
	}
	if err == nil {
		w.spare <- spare
	}
	if ctx.Err() == nil {
		_ = w.log.setFault(spareFault, err)
	}
	return err == nil
}
