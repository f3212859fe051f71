// Package flat packs a short sequence of strings into one byte string: the
// small form of hashes and sets, before they need a dict.
//
// The bytes are the number of strings, then each string after its length. Both
// numbers are unsigned varints, so one byte below 128. The empty sequence is no
// bytes at all, hence the first byte is never zero. Lookups are linear, which
// for a few cache lines is as quick as an index and far smaller. Redis's
// listpack also stores each length backwards; nothing here walks that way.
package flat

import (
	"encoding/binary"
	"slices"
)

// Strings is a packed sequence. A string is addressed by its byte offset,
// which holds until the next change. Changing methods work in place.
type Strings []byte

// Len counts the strings.
func (s Strings) Len() int {
	count, _ := binary.Uvarint(s)
	return int(count)
}

// First is the offset of the first string. The one after the last is len(s).
func (s Strings) First() int {
	_, size := binary.Uvarint(s)
	return size
}

// At returns the string at offset, and the offset of the next.
func (s Strings) At(offset int) (text []byte, next int) {
	length := 0
	for shift := 0; ; shift += 7 {
		b := s[offset]
		offset++
		length |= int(b&0x7f) << shift
		if b < 0x80 {
			next = offset + length
			return s[offset:next:next], next
		}
	}
}

// Skip returns the offset that is count strings after offset.
func (s Strings) Skip(offset, count int) int {
	for range count {
		_, offset = s.At(offset)
	}
	return offset
}

// Find looks for text among every stride-th string, from the first on.
func (s Strings) Find(text []byte, stride int) (offset int, found bool) {
	last := len(text) - 1
	for offset = s.First(); offset < len(s); {
		candidate, next := s.At(offset)
		// Names tend to share their start, so the last byte rules most out.
		if len(candidate) == len(text) && (last < 0 || candidate[last] == text[last] && string(candidate) == string(text)) {
			return offset, true
		}
		offset = s.Skip(next, stride-1)
	}
	return 0, false
}

// Append adds text at the end.
func (s *Strings) Append(text []byte) {
	s.setLen(s.Len() + 1)
	*s = append(binary.AppendUvarint(*s, uint64(len(text))), text...)
}

// Replace puts text in the place of the string at offset.
func (s *Strings) Replace(offset int, text []byte) {
	old, next := s.At(offset)
	start := next - len(old)
	if len(old) == len(text) {
		copy(old, text)
		return
	}
	*s = slices.Replace(*s, start, next, text...)
	s.replaceNumber(offset, start, len(text))
}

// Delete removes count strings from offset on.
func (s *Strings) Delete(offset, count int) {
	left := s.Len() - count
	if left == 0 {
		*s = (*s)[:0]
		return
	}
	*s = append((*s)[:offset], (*s)[s.Skip(offset, count):]...)
	s.setLen(left)
}

func (s *Strings) setLen(count int) { s.replaceNumber(0, s.First(), count) }

func (s *Strings) replaceNumber(from, to, number int) {
	var buffer [binary.MaxVarintLen64]byte
	*s = slices.Replace(*s, from, to, binary.AppendUvarint(buffer[:0], uint64(number))...)
}
