package hll

import (
	"errors"
	"iter"
	"slices"
)

// A sparse sketch is runs of equal registers, in three forms. Every number is stored less one.
//
//	00llllll           up to 64 zeros
//	01llllll llllllll  up to 16,384 zeros
//	1vvvvvll           up to 4 registers of a value up to 32
const (
	longZerosTag = 0x40
	valueTag     = 0x80

	maxShortZeros  = 64
	maxValueRun    = 4
	maxSparseValue = 32
)

var errOutgrown = errors.New("the sparse encoding cannot take the change")

// Run is consecutive registers of one value.
type Run struct {
	Length int
	Value  uint8
	Bytes  int // that it took where it was read; zero if there was no whole run
}

func readRun(b []byte) Run {
	switch {
	case len(b) == 0:
	case b[0] >= valueTag:
		return Run{Length: int(b[0]&3) + 1, Value: b[0]>>2&0x1f + 1, Bytes: 1}
	case b[0] < longZerosTag:
		return Run{Length: int(b[0]) + 1, Bytes: 1}
	case len(b) > 1:
		return Run{Length: int(b[0]-longZerosTag)<<8 + int(b[1]) + 1, Bytes: 2}
	}
	return Run{}
}

func (r Run) appendTo(b []byte) []byte {
	switch stored := r.Length - 1; {
	case r.Length == 0:
		return b
	case r.Value > 0:
		return append(b, valueTag|(r.Value-1)<<2|byte(stored))
	case r.Length <= maxShortZeros:
		return append(b, byte(stored))
	default:
		return append(b, longZerosTag|byte(stored>>8), byte(stored))
	}
}

// Runs yields the runs of a sparse sketch as they are written, whether or not they add up.
func (s *Sketch) Runs() iter.Seq[Run] {
	return func(yield func(Run) bool) {
		for rest := s.bytes[headerBytes:]; len(rest) > 0; {
			run := readRun(rest)
			if run.Bytes == 0 || !yield(run) {
				return
			}
			rest = rest[run.Bytes:]
		}
	}
}

func (r *Registers) mergeSparse(s *Sketch) error {
	index, size := 0, headerBytes
	for run := range s.Runs() {
		end := index + run.Length
		if end > RegisterCount {
			return ErrCorrupt
		}
		for ; run.Value > 0 && index < end; index++ {
			r[index] = max(r[index], run.Value)
		}
		index, size = end, size+run.Bytes
	}
	if index != RegisterCount || size != len(s.bytes) {
		return ErrCorrupt
	}
	return nil
}

// cursor is the start of a run: its offset after the header, and its first register.
type cursor struct{ offset, register int }

// seek finds the run that holds a register, and the one before it if there is
// one. Ascending calls go on from where the last left off, so a merge is linear.
func (s *Sketch) seek(index int) (previous, at cursor, run Run) {
	runs := s.bytes[headerBytes:]
	if index >= s.resume.register+readRun(runs[s.resume.offset:]).Length {
		at = s.resume
	}
	for {
		if run = readRun(runs[at.offset:]); run.Bytes == 0 || index < at.register+run.Length {
			s.resume = previous
			return previous, at, run
		}
		previous, at = at, cursor{at.offset + run.Bytes, at.register + run.Length}
	}
}

// raiseSparse splits the register's run around it.
func (s *Sketch) raiseSparse(index int, value uint8, maxBytes int) (raised bool, err error) {
	if value > maxSparseValue {
		return false, errOutgrown
	}
	previous, at, run := s.seek(index)
	if run.Bytes == 0 {
		return false, ErrCorrupt
	}
	if run.Value >= value {
		return false, nil
	}
	var room [5]byte
	ahead := index - at.register
	pieces := Run{Length: ahead, Value: run.Value}.appendTo(room[:0])
	pieces = Run{Length: 1, Value: value}.appendTo(pieces)
	pieces = Run{Length: run.Length - ahead - 1, Value: run.Value}.appendTo(pieces)
	if growth := len(pieces) - run.Bytes; growth > 0 && len(s.bytes)+growth > maxBytes {
		return false, errOutgrown
	}
	s.ForgetCount()
	start := headerBytes + at.offset
	s.bytes = slices.Replace(s.bytes, start, start+run.Bytes, pieces...)
	s.joinRuns(headerBytes + previous.offset)
	return true, nil
}

// joinRuns joins neighbours of one value near a change. Looking further would
// now and then save a byte, but the string would no longer be Redis's.
func (s *Sketch) joinRuns(offset int) {
	const steps = 5
	for range steps {
		run := readRun(s.bytes[offset:])
		next := readRun(s.bytes[offset+run.Bytes:])
		if run.Length += next.Length; run.Value > 0 && run.Value == next.Value && run.Length <= maxValueRun {
			s.bytes = append(run.appendTo(s.bytes[:offset]), s.bytes[offset+2:]...)
		} else {
			offset += run.Bytes
		}
	}
}
