package flat

import "encoding/binary"

// Fill replaces the sequence, in its own memory. It gives up, leaving the
// sequence empty, at a string that is longer than maxBytes.
func (s *Strings) Fill(strings [][]byte, maxBytes int) (fits bool) {
	if *s = (*s)[:0]; len(strings) == 0 {
		return true
	}
	filled := binary.AppendUvarint(*s, uint64(len(strings)))
	for _, text := range strings {
		if len(text) > maxBytes {
			return false
		}
		filled = append(binary.AppendUvarint(filled, uint64(len(text))), text...)
	}
	*s = filled
	return true
}
