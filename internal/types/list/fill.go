package list

import (
	"encoding/binary"
	"slices"
)

// Fill replaces the contents, reusing packed memory.
func (l *List) Fill(elements [][]byte) {
	size := countBytes
	for _, element := range elements {
		size += entryBytes(element)
	}
	if l.Reset(l.small[:0]); len(elements) == 0 || size > maxPackedBytes {
		for _, element := range elements {
			l.PushBack(element)
		}
		return
	}
	l.small = slices.Grow(l.small, size)[:size]
	binary.LittleEndian.PutUint16(l.small, uint16(len(elements)))
	rest := l.small.run()
	for _, element := range elements {
		size := entryBytes(element)
		putEntry(rest[:size], element)
		rest = rest[size:]
	}
}
