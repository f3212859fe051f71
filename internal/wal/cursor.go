package wal

import (
	"errors"
	"fmt"
	"io"
	"time"

	"redoubt/internal/vfs"
)

// cursor reads the frames of a log that is being written.
type cursor struct {
	log *Log
	location
	file     vfs.File
	salt     salt
	position Position // of the frame at location
	buffer   []byte
	window   []byte // from location on, as last read; what was not written then may be anything
}

// seek returns a cursor at the start of the segment that has a position.
func (l *Log) seek(position Position) (*cursor, error) {
	sequences, err := l.listSegments(l.firstSequence.Load())
	for i := len(sequences) - 1; i >= 0 && err == nil; i-- {
		if start, ok := l.startOf(sequences[i]); ok && start <= position {
			c := &cursor{log: l, position: start}
			if err := c.open(sequences[i]); err != nil {
				return nil, err
			}
			return c, nil
		}
	}
	return nil, errors.Join(ErrGone, err)
}

// startOf returns the position of a segment's first frame, if it has one that can be read.
func (l *Log) startOf(sequence uint64) (start Position, ok bool) {
	_ = vfs.ReadFile(l.options.FS, l.segmentPath(sequence), func(file *io.SectionReader) error {
		salt, err := readSegmentHeader(file, sequence)
		var encoded [frameHeaderBytes]byte
		if n, _ := file.ReadAt(encoded[:], segmentHeaderBytes); err == nil {
			header, valid := salt.decodeFrameHeader(encoded[:n])
			start, ok = header.position, valid
		}
		return nil
	})
	return start, ok
}

func (c *cursor) open(sequence uint64) error {
	file, err := c.log.options.FS.Open(c.log.segmentPath(sequence))
	if err != nil {
		return errors.Join(ErrGone, err)
	}
	if c.salt, err = readSegmentHeader(file, sequence); err != nil {
		return errors.Join(err, file.Close())
	}
	if c.file != nil {
		_ = c.file.Close() // nothing was written
	}
	c.file, c.location, c.window = file, location{sequence, segmentHeaderBytes}, nil
	return nil
}

// read fills in a piece whose position is written.
func (c *cursor) read(piece *Piece) error {
	for {
		header, payload, err := c.nextFrame()
		if err == nil && header.kind == sealFrame {
			err = c.open(c.sequence + 1)
		}
		if err != nil {
			return err
		}
		if c.position > piece.Position {
			piece.Time, piece.Bytes = time.UnixMicro(header.timeMicros), payload[piece.Position-header.position:]
			return nil
		}
	}
}

func (c *cursor) nextFrame() (header frameHeader, payload []byte, err error) {
	const maxReads = 2 // one for the header, and one more if the payload is long
	for reads := 0; ; reads++ {
		header, ok := c.salt.decodeFrameHeader(c.window)
		frameBytes := frameHeaderBytes + header.payloadBytes
		if ok && header.position == c.position && frameBytes <= int64(len(c.window)) {
			if payload = c.window[frameHeaderBytes:frameBytes]; c.salt.checksum(payload) == header.payloadChecksum {
				c.window, c.offset, c.position = c.window[frameBytes:], c.offset+frameBytes, c.position+Position(len(payload))
				return header, payload, nil
			}
		}
		if reads == maxReads {
			return header, nil, fmt.Errorf("%s has no valid frame at offset %d", c.log.segmentPath(c.sequence), c.offset)
		}
		const headerAllowanceBytes = 1 << 10
		writtenBytes := int64(c.log.Written()-c.position) + headerAllowanceBytes
		if err := c.fill(min(max(frameBytes, readBufferBytes), writtenBytes)); err != nil {
			return header, nil, err
		}
	}
}

func (c *cursor) fill(sizeBytes int64) error {
	if int64(cap(c.buffer)) < sizeBytes {
		c.buffer = make([]byte, max(sizeBytes, readBufferBytes))
	}
	n, err := c.file.ReadAt(c.buffer[:sizeBytes], c.offset)
	if c.window = c.buffer[:n]; errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// shed lets go of the memory that a large frame took.
func (c *cursor) shed() {
	if cap(c.buffer) > readBufferBytes {
		c.buffer, c.window = nil, nil
	}
}
