// Package hll is the HyperLogLog: an estimate of how many distinct elements
// were added, within about 0.8%, in 12 KB at most.
//
// A sketch is a string in Redis's format, byte for byte, since clients move
// sketches between servers with GET and SET:
//
//	"HYLL"  encoding:1  unused:3  count:8  registers
//
// The count is little-endian, and stale if its highest bit is set. The 16,384
// registers are dense, at six bits each, or sparse, as runs. Any client can
// write any string, so nothing here trusts one further than it has checked it.
//
// Redis refreshes the count when it is asked for it. That was rejected, as it
// makes a read wait for the disk and fail when the disk is full; see Memo.
package hll

import (
	"encoding/binary"
	"errors"
	"math/bits"
)

const (
	indexBits = 14
	rankBits  = 64 - indexBits

	// RegisterCount is the number of registers in every sketch.
	RegisterCount = 1 << indexBits

	magic       = "HYLL"
	encodingAt  = 4
	countAt     = 8
	headerBytes = 16
	staleCount  = 1 << 63

	dense, sparse = 0, 1
)

// The ways in which a string can fail to be a sketch.
var (
	ErrNotASketch = errors.New("the string is not a HyperLogLog")
	ErrCorrupt    = errors.New("the runs of a sparse HyperLogLog do not cover its registers")
)

var empty = Run{Length: RegisterCount}.appendTo(append([]byte(magic), sparse, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0))

// Sketch reads a string in place, and copies it at the first change.
type Sketch struct {
	bytes   []byte
	room    []byte
	changed bool
	resume  cursor // a run at or before the last register that was raised
}

// Empty returns a sketch of no elements, which will use room if it changes.
func Empty(room []byte) Sketch { return Sketch{bytes: empty, room: room} }

// Open is Empty for an existing string. It checks the header and no more.
func Open(value, room []byte) (Sketch, error) {
	if len(value) < headerBytes || string(value[:len(magic)]) != magic ||
		value[encodingAt] > sparse || value[encodingAt] == dense && len(value) != denseBytes {
		return Sketch{}, ErrNotASketch
	}
	return Sketch{bytes: value, room: room}, nil
}

// Bytes returns the string.
func (s *Sketch) Bytes() []byte { return s.bytes }

// IsDense reports whether the sketch has left the sparse encoding, which is for good.
func (s *Sketch) IsDense() bool { return s.bytes[encodingAt] == dense }

func (s *Sketch) own() {
	if !s.changed {
		s.bytes, s.changed = append(s.room[:0], s.bytes...), true
	}
}

// ForgetCount marks the header's count as stale.
func (s *Sketch) ForgetCount() {
	s.own()
	binary.LittleEndian.PutUint64(s.bytes[countAt:], binary.LittleEndian.Uint64(s.bytes[countAt:])|staleCount)
}

// Add observes an element, and reports whether that raised a register. The
// sketch becomes dense rather than grow past maxSparseBytes.
func (s *Sketch) Add(element []byte, maxSparseBytes int) (raised bool, err error) {
	hash := murmur64A(element)
	rank := 1 + bits.TrailingZeros64(hash>>indexBits|1<<rankBits)
	return s.raise(int(hash%RegisterCount), uint8(rank), maxSparseBytes)
}

// Absorb raises every register to its value in r.
func (s *Sketch) Absorb(r *Registers, maxSparseBytes int) error {
	for index, value := range r {
		if value == 0 {
			continue
		}
		if _, err := s.raise(index, value, maxSparseBytes); err != nil {
			return err
		}
	}
	return nil
}

func (s *Sketch) raise(index int, value uint8, maxSparseBytes int) (raised bool, err error) {
	if !s.IsDense() {
		if raised, err = s.raiseSparse(index, value, maxSparseBytes); !errors.Is(err, errOutgrown) {
			return raised, err
		}
		if err := s.MakeDense(); err != nil {
			return false, err
		}
	}
	if denseRegister(s.bytes[headerBytes:], index) >= value {
		return false, nil
	}
	s.ForgetCount()
	setDenseRegister(s.bytes[headerBytes:], index, value)
	return true, nil
}

// murmur64A is Austin Appleby's MurmurHash64A, with the seed that the format prescribes.
func murmur64A(data []byte) uint64 {
	const seed, multiplier, shift = 0xadc83b19, 0xc6a4a7935bd1e995, 47
	scramble := func(x uint64) uint64 { return x ^ x>>shift }
	hash := seed ^ uint64(len(data))*multiplier
	for ; len(data) >= 8; data = data[8:] {
		hash = (hash ^ scramble(binary.LittleEndian.Uint64(data)*multiplier)*multiplier) * multiplier
	}
	if len(data) > 0 {
		var last [8]byte
		copy(last[:], data)
		hash = (hash ^ binary.LittleEndian.Uint64(last[:])) * multiplier
	}
	return scramble(scramble(hash) * multiplier)
}
