package list

import (
	"encoding/binary"
	"slices"
)

const (
	// maxPackedBytes keeps cheap the copy that each edit of a small list makes.
	maxPackedBytes = 1024
	countBytes     = 2
)

// packed is a small list: a little-endian count and a run, or no bytes at all.
type packed []byte

func (p packed) count() int {
	if len(p) == 0 {
		return 0
	}
	return int(binary.LittleEndian.Uint16(p))
}

func (p packed) run() run { return run(p[min(countBytes, len(p)):]) }

func (p packed) offset(index int) int { return p.run().offset(index, p.count()) }

// splice is List.splice. It changes nothing if the result would be too large.
func (p *packed) splice(index, replaced int, element []byte) (fits bool) {
	start, end := p.run().span(index, replaced, p.count())
	size := entryBytes(element)
	if countBytes+len(p.run())-(end-start)+size > maxPackedBytes {
		return false
	}
	putEntry(p.resize(start, end, size, 1-replaced), element)
	return true
}

func (p *packed) drop(end End, n int) {
	count := p.count()
	if end == Front {
		p.resize(0, p.offset(n), 0, -n)
	} else {
		p.resize(p.offset(count-n), len(p.run()), 0, -n)
	}
}

func (p *packed) remove(from End, element []byte, limit int) (removed int) {
	start, end, found := p.run().find(from, element, limit)
	if found > 0 {
		p.resize(start+p.run()[start:end].squeezeOut(element), end, 0, -found)
	}
	return found
}

// resize turns bytes start to end of the run into a gap of size bytes for the
// caller to fill, and changes the count by added.
func (p *packed) resize(start, end, size, added int) (gap []byte) {
	count := p.count() + added
	if count == 0 {
		*p = (*p)[:0]
		return nil
	}
	tail := p.run()[end:]
	start += countBytes
	total := start + size + len(tail)
	resized := slices.Grow(*p, max(0, total-len(*p)))[:total]
	copy(resized[start+size:], tail)
	binary.LittleEndian.PutUint16(resized, uint16(count))
	*p = resized
	return resized[start : start+size]
}
