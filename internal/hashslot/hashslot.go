// Package hashslot is Redis Cluster's division of keys among 16,384 slots.
package hashslot

import "bytes"

// Bits is the width of a slot's number, and Count how many there are.
const (
	Bits  = 14
	Count = 1 << Bits
)

// Of returns the slot of a key. Only its Tag counts.
func Of(key []byte) int {
	var sum uint16
	for _, b := range Tag(key) {
		sum = sum<<8 ^ remainders[byte(sum>>8)^b]
	}
	return int(sum % Count)
}

// Tag is what stands between a key's first { and the next }, or the whole key if nothing does.
func Tag(key []byte) []byte {
	if start := bytes.IndexByte(key, '{') + 1; start > 0 {
		if length := bytes.IndexByte(key[start:], '}'); length > 0 {
			return key[start : start+length]
		}
	}
	return key
}

// remainders is the table of CRC-16/XMODEM.
var remainders = func() (table [256]uint16) {
	const polynomial = 0x1021
	for i := range table {
		sum := uint16(i) << 8
		for range 8 {
			sum = sum<<1 ^ sum>>15*polynomial
		}
		table[i] = sum
	}
	return table
}()
