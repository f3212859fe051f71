package rdb

import (
	"encoding/binary"
	"hash/crc64"

	"redoubt/internal/lowlevel"
)

const jonesPolynomial = 0x95ac9329ac4bc9b5

var (
	jonesTable = crc64.MakeTable(jonesPolynomial)

	// These move the two halves of 128 bits on by 512. Each is one short, as a product of reversed bits is one long.
	foldFactors = [2]uint64{powerOfX(512 + 64 - 1), powerOfX(512 - 1)}
)

// powerOfX is modulo the polynomial, with the bits reversed.
func powerOfX(exponent int) uint64 {
	power := uint64(1) << 63
	for range exponent {
		power = power>>1 ^ power&1*jonesPolynomial
	}
	return power
}

// updateChecksum extends Redis's CRC-64. It first folds the data into 64 bytes
// with the same remainder, which is several times as fast as looking up each byte.
func updateChecksum(sum uint64, data []byte) uint64 {
	var state [64]byte
	if len(data) >= 4*len(state) {
		rest := data[copy(state[:], data):]
		binary.LittleEndian.PutUint64(state[:], binary.LittleEndian.Uint64(data)^sum)
		data = lowlevel.Fold(&state, &foldFactors, rest)
		sum = checksumByTable(0, state[:])
	}
	return checksumByTable(sum, data)
}

// checksumByTable undoes the two inversions of hash/crc64, which Redis lacks.
func checksumByTable(sum uint64, data []byte) uint64 { return ^crc64.Update(^sum, jonesTable, data) }
