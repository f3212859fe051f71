package wal

import (
	"bytes"
	"errors"
	"io"

	"redoubt/internal/vfs"
)

// remnant is a run of bytes after the last valid frame that are not all zero.
type remnant struct {
	location
	sizeBytes int64
}

// inspectTail looks at all that follows the chain of valid frames. It returns
// what is there if that is a torn tail, and a DamageError if it is not.
func (r *reader) inspectTail(sequences []uint64) (torn []remnant, err error) {
	for _, sequence := range sequences {
		if sequence < r.next.sequence {
			continue
		}
		start := location{sequence, segmentHeaderBytes}
		if sequence == r.next.sequence {
			start = r.next
		}
		err := vfs.ReadFile(r.log.options.FS, r.log.segmentPath(sequence), func(file *io.SectionReader) error {
			end, err := r.inspectSegment(file, start)
			if end > start.offset {
				torn = append(torn, remnant{start, end - start.offset})
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return torn, nil
}

// inspectSegment returns the offset after the last torn byte that is not zero.
func (r *reader) inspectSegment(file *io.SectionReader, start location) (end int64, err error) {
	salt, headerErr := readSegmentHeader(file, start.sequence)
	if headerErr != nil && !errors.Is(headerErr, errBadSegmentHeader) {
		return 0, headerErr
	}
	// Windows overlap, so that each frame header lies wholly in one.
	buffer := make([]byte, min(int64(len(zeros)), file.Size()))
	for offset := start.offset; offset < file.Size(); offset += int64(len(zeros) - frameHeaderBytes) {
		n, err := file.ReadAt(buffer, offset)
		if err != nil && !errors.Is(err, io.EOF) {
			return 0, err
		}
		window := buffer[:n]
		if bytes.Equal(window, zeros[:n]) {
			continue
		}
		end = offset + int64(len(bytes.TrimRight(window, "\x00")))
		for {
			at := bytes.Index(window, []byte(frameMarker))
			if at < 0 {
				break
			}
			if headerErr != nil {
				// Without the salt there is no telling what these frames attest.
				return 0, r.damage(location{start.sequence, 0}, headerErr.Error())
			}
			header, ok := salt.decodeFrameHeader(window[at:])
			if ok && header.synced > r.position {
				return 0, r.damage(r.next, "there is no valid frame, yet a later one shows that this part had been synced")
			}
			if ok && header.kind == attestFrame && end <= start.offset+frameHeaderBytes {
				end = 0 // only the witness of a clean stop
			}
			window = window[at+1:]
		}
	}
	return end, nil
}
