package wal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"time"

	"redoubt/internal/vfs"
)

// Recover passes replay every payload after a checkpoint, cuts off a torn tail,
// and continues the log from there. replay must not keep the bytes.
//
// It changes nothing if it finds damage. If the log can be read but not
// written, it succeeds and leaves the log Broken.
func (l *Log) Recover(ctx context.Context, from Checkpoint, replay func(payload []byte) error) error {
	r, err := l.read(ctx, from, replay)
	if err != nil {
		return err
	}
	sequences, err := l.listSegments(from.Segment)
	if err != nil {
		return err
	}
	torn, err := r.inspectTail(sequences)
	if err != nil {
		return err
	}
	for _, sequence := range sequences {
		l.lastSequence = sequence
	}
	l.Skip(r.position)
	l.reset(true)
	_, oldest := l.reachBack(from, 0)
	l.firstSequence.Store(from.First)
	l.mu.Lock()
	l.oldest = oldest
	l.mu.Unlock()
	active, err := l.repair(ctx, r, torn)
	if err != nil {
		_ = l.setFault(syncFault, err)
		return ctx.Err()
	}
	l.startWriter(active, r.position, r.attested)
	return nil
}

// repair leaves the valid frames durable, with only zeros after them. A crash
// at any step leaves a log that recovers to the same point or, if some frames
// had never been synced, an earlier one.
func (l *Log) repair(ctx context.Context, r *reader, torn []remnant) (*segment, error) {
	fsys := l.options.FS
	// First, as it needs no room: what was replayed is served even if the disk is full.
	if len(r.unattested) > 0 {
		if err := l.rewrite(r.unattested[0].location, r.next); err != nil {
			return nil, err
		}
	}
	for _, piece := range torn {
		if err := l.keepRemnant(ctx, piece); err != nil {
			return nil, err
		}
	}
	if err := l.removeSegments(r.next.sequence+1, math.MaxUint64); err != nil {
		return nil, err
	}
	if err := fsys.SyncDir(l.options.Dir); err != nil {
		return nil, err
	}

	path := l.segmentPath(r.next.sequence)
	file, err := fsys.Edit(path)
	if err != nil {
		return nil, err
	}
	active := &segment{file: file, sequence: r.next.sequence, salt: r.salt, offset: r.next.offset}
	if len(torn) > 0 && torn[0].location == r.next {
		err = file.Truncate(r.next.offset)
	}
	sizeBytes, sizeErr := fsys.Size(path)
	if err = errors.Join(err, sizeErr, file.Sync()); err != nil {
		_ = file.Close()
		return nil, err
	}
	active.sizeBytes = sizeBytes
	return active, nil
}

func (l *Log) keepRemnant(ctx context.Context, piece remnant) error {
	source := l.segmentPath(piece.sequence)
	kept := fmt.Sprintf("%s.torn-%d-%d", source, piece.offset, time.Now().UnixMilli())
	err := vfs.ReadFile(l.options.FS, source, func(file *io.SectionReader) error {
		return vfs.WriteFile(ctx, l.options.FS, kept, vfs.Copy(io.NewSectionReader(file, piece.offset, piece.sizeBytes)))
	})
	if err != nil {
		return err
	}
	l.options.Logger.Warn("Cutting a torn tail off the log: a write was interrupted before it was synced",
		"file", source, "offset", piece.offset, "bytes", piece.sizeBytes, "kept_in", kept)
	return l.options.FS.SyncDir(l.options.Dir)
}

// rewrite writes frames over themselves and syncs them. A sync alone would not
// do: if the last process saw one fail, they may be readable from the page
// cache, marked clean, and not on the disk.
func (l *Log) rewrite(start, end location) error {
	for ; start.sequence <= end.sequence; start = (location{start.sequence + 1, segmentHeaderBytes}) {
		sizeBytes := math.MaxInt64 - start.offset
		if start.sequence == end.sequence {
			sizeBytes = end.offset - start.offset
		}
		file, err := l.options.FS.Edit(l.segmentPath(start.sequence))
		if err != nil {
			return err
		}
		_, err = io.Copy(io.NewOffsetWriter(file, start.offset), io.NewSectionReader(file, start.offset, sizeBytes))
		if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
			return err
		}
	}
	return nil
}
