package zset

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
)

// element is a member with its score, which is never NaN.
type element struct {
	score  float64
	member []byte
}

// compare orders elements by score, then by member.
func (e element) compare(other element) int {
	switch {
	case e.score < other.score:
		return -1
	case e.score > other.score:
		return 1
	}
	return bytes.Compare(e.member, other.member)
}

// The first byte of an encoded score says what follows it.
const (
	tagTwoBytes = 0x80 // below it the byte is the score; from it on, the top of a 14-bit one
	tagInteger  = 0xC0 // plus n: a zigzag integer in n bytes, the lowest first
	tagFloat    = 0xFF // the eight bytes of a float64

	maxScoreBytes = 9
)

// appendScore encodes score exactly, and in fewer bytes if it is an integer.
func appendScore(dst []byte, score float64) []byte {
	integer := int64(score)
	switch {
	case math.Abs(score) > 1<<53 || math.Float64bits(float64(integer)) != math.Float64bits(score):
		return binary.LittleEndian.AppendUint64(append(dst, tagFloat), math.Float64bits(score))
	case uint64(integer) < tagTwoBytes:
		return append(dst, byte(integer))
	case uint64(integer) < 1<<14:
		return append(dst, tagTwoBytes|byte(integer>>8), byte(integer))
	}
	zigzag := uint64(integer<<1 ^ integer>>63)
	dst = append(dst, tagInteger+byte((bits.Len64(zigzag)+7)/8))
	for ; zigzag != 0; zigzag >>= 8 {
		dst = append(dst, byte(zigzag))
	}
	return dst
}

// scoreBytes is the length of the encoded score that starts with tag.
func scoreBytes(tag byte) int {
	switch {
	case tag < tagInteger:
		return 1 + int(tag>>7)
	case tag == tagFloat:
		return maxScoreBytes
	}
	return 1 + int(tag-tagInteger)
}

// readScore decodes the score at the start of src.
func readScore(src []byte) float64 {
	tag := src[0]
	switch {
	case tag < tagTwoBytes:
		return float64(tag)
	case tag < tagInteger:
		return float64(int(tag-tagTwoBytes)<<8 | int(src[1]))
	case tag == tagFloat:
		return math.Float64frombits(binary.LittleEndian.Uint64(src[1:]))
	}
	var zigzag uint64
	for i := int(tag - tagInteger); i > 0; i-- {
		zigzag = zigzag<<8 | uint64(src[i])
	}
	return float64(int64(zigzag>>1) ^ -int64(zigzag&1))
}
