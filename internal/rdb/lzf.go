package rdb

import "slices"

// maxExpansion is the best that LZF can do: 264 bytes from a reference of 3.
const maxExpansion = 88

var errLZF = corruptf("a compressed string does not decode to its stated length")

// decompress decodes LZF, reusing the memory of spare. The top three bits of a
// token are 0 for a run of literals, or else the length of a reference to
// earlier output, which goes on in the next byte if all three are set.
func decompress(spare, compressed []byte, plainBytes uint64) ([]byte, error) {
	if plainBytes > maxExpansion*uint64(len(compressed)) {
		return nil, errLZF
	}
	plain := slices.Grow(spare[:0], int(plainBytes))
	tokens := cursor{data: compressed}
	for tokens.remaining() > 0 && uint64(len(plain)) <= plainBytes {
		token := int(tokens.byte())
		length, low := token>>5, token&0x1f
		if length == 0 {
			plain = append(plain, tokens.bytes(uint32(low)+1)...)
			continue
		}
		if length == 7 {
			length += int(tokens.byte())
		}
		from := len(plain) - (low<<8 | int(tokens.byte())) - 1
		if from < 0 {
			return nil, errLZF
		}
		// A reference may overlap its own output, which then repeats.
		for length += 2; length > 0; {
			n := min(length, len(plain)-from)
			plain = append(plain, plain[from:from+n]...)
			length -= n
		}
	}
	if tokens.broken || uint64(len(plain)) != plainBytes {
		return nil, errLZF
	}
	return plain, nil
}
