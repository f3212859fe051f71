package list

import "bytes"

// run is a sequence of entries. An entry is an element between two copies of
// its length, the second mirrored so that it can be read backwards. A length
// is one byte below 128; otherwise it is two, the outer one with its top bit set.
type run []byte

const wideLength = 0x80

func entryBytes(element []byte) int {
	if len(element) < wideLength {
		return len(element) + 2
	}
	return len(element) + 4
}

// putEntry fills entry, which has entryBytes(element) bytes.
func putEntry(entry, element []byte) {
	n, last := len(element), len(entry)-1
	if n < wideLength {
		entry[0], entry[last] = byte(n), byte(n)
		copy(entry[1:], element)
		return
	}
	outer, inner := wideLength|byte(n>>8), byte(n)
	entry[0], entry[1], entry[last-1], entry[last] = outer, inner, inner, outer
	copy(entry[2:], element)
}

// after reads the entry that starts at offset.
func (r run) after(offset int) (element []byte, end int) {
	n, width := int(r[offset]), 1
	if n >= wideLength {
		n, width = (n-wideLength)<<8|int(r[offset+1]), 2
	}
	offset += width
	return r[offset : offset+n], offset + n + width
}

// before reads the entry that ends at offset.
func (r run) before(offset int) (element []byte, start int) {
	n, width := int(r[offset-1]), 1
	if n >= wideLength {
		n, width = (n-wideLength)<<8|int(r[offset-2]), 2
	}
	offset -= width
	return r[offset-n : offset], offset - n - width
}

func (r run) peek(end End) (element []byte) {
	if end == Front {
		element, _ = r.after(0)
	} else {
		element, _ = r.before(len(r))
	}
	return element
}

// offset finds where entry index of count starts, walking from the nearer end.
func (r run) offset(index, count int) (offset int) {
	if index <= count/2 {
		for range index {
			_, offset = r.after(offset)
		}
		return offset
	}
	offset = len(r)
	for range count - index {
		_, offset = r.before(offset)
	}
	return offset
}

// span finds the bytes of the 0 or 1 entries at index of count.
func (r run) span(index, entries, count int) (start, end int) {
	start = r.offset(index, count)
	end = start
	if entries == 1 {
		_, end = r.after(start)
	}
	return start, end
}

// without returns what is left when n of the count entries go from one end.
func (r run) without(end End, n, count int) run {
	if end == Front {
		return r[r.offset(n, count):]
	}
	return r[:r.offset(count-n, count)]
}

// walk reports whether yield took every element and wants more.
func (r run) walk(from End, yield func([]byte) bool) bool {
	var element []byte
	if from == Front {
		for offset := 0; offset < len(r); {
			if element, offset = r.after(offset); !yield(element) {
				return false
			}
		}
		return true
	}
	for offset := len(r); offset > 0; {
		if element, offset = r.before(offset); !yield(element) {
			return false
		}
	}
	return true
}

// find counts up to limit entries equal to target, nearest to one end first,
// and returns the bytes that it had to search.
func (r run) find(from End, target []byte, limit int) (start, end, found int) {
	searched := 0
	for searched < len(r) && found < limit {
		var element []byte
		if from == Front {
			element, _ = r.after(searched)
		} else {
			element, _ = r.before(len(r) - searched)
		}
		searched += entryBytes(element)
		if bytes.Equal(element, target) {
			found++
		}
	}
	if from == Front {
		return 0, searched, found
	}
	return len(r) - searched, len(r), found
}

// squeezeOut moves the entries that differ from target to the start of r.
func (r run) squeezeOut(target []byte) (keptBytes int) {
	for offset := 0; offset < len(r); {
		element, end := r.after(offset)
		if !bytes.Equal(element, target) {
			keptBytes += copy(r[keptBytes:], r[offset:end])
		}
		offset = end
	}
	return keptBytes
}
