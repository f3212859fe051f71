package hll

import "encoding/binary"

// Dense registers are packed from the low bits up, so three bytes hold four.
const (
	registerBits = 6
	registerMask = 1<<registerBits - 1
	denseBytes   = headerBytes + RegisterCount*registerBits/8
)

func denseRegister(packed []byte, index int) uint8 {
	group := packed[index/4*3:][:3]
	four := uint32(group[0]) | uint32(group[1])<<8 | uint32(group[2])<<16
	return uint8(four>>(index%4*registerBits)) & registerMask
}

func setDenseRegister(packed []byte, index int, value uint8) {
	flips := uint32(denseRegister(packed, index)^value) << (index % 4 * registerBits)
	group := packed[index/4*3:][:3]
	group[0] ^= byte(flips)
	group[1] ^= byte(flips >> 8)
	group[2] ^= byte(flips >> 16)
}

// MakeDense changes the encoding, and keeps the registers and the rest of the header.
func (s *Sketch) MakeDense() error {
	if s.IsDense() {
		return nil
	}
	var r Registers
	if err := r.Merge(s); err != nil {
		return err
	}
	s.own()
	s.bytes = append(s.bytes[:headerBytes], make([]byte, denseBytes-headerBytes)...)
	s.bytes[encodingAt] = dense
	for index, value := range &r {
		if value != 0 {
			setDenseRegister(s.bytes[headerBytes:], index, value)
		}
	}
	return nil
}

// mergeDense takes eight registers at a time, as the bytes of a word.
func (r *Registers) mergeDense(packed []byte) {
	for rest := r[:]; len(packed) >= 6; rest, packed = rest[8:], packed[6:] {
		eight := uint64(binary.LittleEndian.Uint32(packed)) | uint64(binary.LittleEndian.Uint16(packed[4:]))<<32
		binary.LittleEndian.PutUint64(rest, greaterBytes(binary.LittleEndian.Uint64(rest), spread(eight)))
	}
}

// spread gives each of eight packed registers a byte, by moving apart halves, quarters and eighths.
func spread(x uint64) uint64 {
	x = x&0x0000000000ffffff | x&0x0000ffffff000000<<8
	x = x&0x00000fff00000fff | x&0x00fff00000fff000<<4
	return x&0x003f003f003f003f | x&0x0fc00fc00fc00fc0<<2
}

// greaterBytes is the maximum of each pair of bytes, all of which are below 128.
func greaterBytes(a, b uint64) uint64 {
	const highBits = 0x8080808080808080
	noBorrow := ((a | highBits) - b) & highBits
	fromA := noBorrow - noBorrow>>7
	return a&fromA | b&^fromA
}
