package wal

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"redoubt/internal/vfs"
)

// docs/persistence.md gives the layout of a segment.
const (
	segmentMagic          = "REDOUBTL"
	segmentVersion        = 1
	segmentHeaderBytes    = 28
	segmentSuffix         = ".log"
	unfinishedSegmentName = "segment.tmp"
)

var errBadSegmentHeader = errors.New("the segment's header is not valid")

// zeros is never written to.
var zeros [64 << 10]byte

// segment is a file that is open for writing.
type segment struct {
	file      vfs.File
	sequence  uint64
	salt      salt
	offset    int64 // of the next frame
	sizeBytes int64 // that were prepared
	syncs     int64
}

func (l *Log) path(name string) string { return filepath.Join(l.options.Dir, name) }

func (l *Log) segmentPath(sequence uint64) string {
	return l.path(fmt.Sprintf("%012d%s", sequence, segmentSuffix))
}

func parseSegmentName(name string) (sequence uint64, ok bool) {
	digits, ok := strings.CutSuffix(name, segmentSuffix)
	sequence, err := strconv.ParseUint(digits, 10, 64)
	return sequence, ok && err == nil && len(digits) == 12
}

// IsSegment reports whether a file's name is that of a segment.
func IsSegment(name string) bool {
	_, ok := parseSegmentName(name)
	return ok
}

// listSegments returns the numbers of the segments from first on, in order.
func (l *Log) listSegments(first uint64) ([]uint64, error) {
	names, err := l.options.FS.List(l.options.Dir)
	var sequences []uint64
	for _, name := range names {
		if sequence, ok := parseSegmentName(name); ok && sequence >= first {
			sequences = append(sequences, sequence)
		}
	}
	return sequences, err
}

func (l *Log) removeSegments(first, last uint64) error {
	sequences, err := l.listSegments(first)
	for _, sequence := range slices.Backward(sequences) {
		if sequence <= last {
			err = errors.Join(err, l.options.FS.Remove(l.segmentPath(sequence)))
		}
	}
	return err
}

// shape is how a segment is prepared.
type shape struct {
	sizeBytes int64
	zeroed    bool // its room is written, and not only reserved
}

// createSegment makes a durable segment that holds no frames.
func (l *Log) createSegment(ctx context.Context, sequence uint64, wanted shape) (*segment, error) {
	fsys, unfinished, path := l.options.FS, l.path(unfinishedSegmentName), l.segmentPath(sequence)
	created := &segment{sequence: sequence, salt: salt(rand.Uint32()), offset: segmentHeaderBytes, sizeBytes: wanted.sizeBytes}
	err := vfs.WriteFile(ctx, fsys, unfinished, func(w io.Writer) error {
		_, err := w.Write(created.encodeHeader())
		for left := wanted.sizeBytes - segmentHeaderBytes; wanted.zeroed && left > 0 && err == nil; left -= int64(len(zeros)) {
			_, err = w.Write(zeros[:min(left, int64(len(zeros)))])
		}
		return err
	})
	if err == nil && !wanted.zeroed {
		if err = reserve(fsys, unfinished, wanted.sizeBytes); errors.Is(err, errors.ErrUnsupported) {
			return l.createSegment(ctx, sequence, shape{wanted.sizeBytes, true})
		}
	}
	if err == nil {
		err = fsys.Rename(unfinished, path)
	}
	if err != nil {
		_ = fsys.Remove(unfinished)
		return nil, err
	}
	if err := fsys.SyncDir(l.options.Dir); err != nil {
		return nil, err
	}
	created.file, err = fsys.Edit(path)
	return created, err
}

func reserve(fsys vfs.FS, path string, sizeBytes int64) error {
	file, err := fsys.Edit(path)
	if err != nil {
		return err
	}
	if err = file.Reserve(sizeBytes); err == nil {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

func (s *segment) encodeHeader() []byte {
	header := byteOrder.AppendUint32([]byte(segmentMagic), segmentVersion)
	header = byteOrder.AppendUint32(header, uint32(s.salt))
	header = byteOrder.AppendUint64(header, s.sequence)
	return byteOrder.AppendUint32(header, crc32.Checksum(header, castagnoli))
}

// readSegmentHeader checks that a file is the segment of that number.
func readSegmentHeader(file io.ReaderAt, sequence uint64) (salt, error) {
	var header [segmentHeaderBytes]byte
	if _, err := file.ReadAt(header[:], 0); err != nil && !errors.Is(err, io.EOF) {
		return 0, err
	}
	if string(header[:8]) != segmentMagic || byteOrder.Uint32(header[24:]) != crc32.Checksum(header[:24], castagnoli) {
		return 0, errBadSegmentHeader
	}
	if version := byteOrder.Uint32(header[8:]); version != segmentVersion {
		return 0, fmt.Errorf("log segment %d has format version %d, and this Redoubt reads version %d: run a newer release", sequence, version, segmentVersion)
	}
	if byteOrder.Uint64(header[16:]) != sequence {
		return 0, errBadSegmentHeader
	}
	return salt(byteOrder.Uint32(header[12:])), nil
}
