package lowlevel

import "golang.org/x/sys/cpu"

// Fold multiplies each quarter of state by factors, without carry, and adds the next 64 bytes
// of data, for as long as there are that many. It returns the rest: all, if the processor cannot.
func Fold(state *[64]byte, factors *[2]uint64, data []byte) (rest []byte) {
	blocks := len(data) / len(state)
	if blocks == 0 || !cpu.X86.HasPCLMULQDQ {
		return data
	}
	fold(state, factors, &data[0], blocks)
	return data[blocks*len(state):]
}

//go:noescape
func fold(state *[64]byte, factors *[2]uint64, data *byte, blocks int)
