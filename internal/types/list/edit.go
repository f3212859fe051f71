package list

import (
	"bytes"
	"math"
)

// splice is List.splice.
func (d *deque) splice(index, replaced int, element []byte) {
	if replaced == 0 && (index == 0 || index == d.length) {
		d.push(index == 0, element)
		return
	}
	d.length += 1 - replaced
	i, within := d.locate(index)
	c := &d.chunks.items()[i]
	if c.long {
		if replaced == 1 {
			d.release(c)
		}
		d.insertChunks(i, chunkOf(element))
		d.settle(i, i+2)
		return
	}

	start, end := c.run().span(within, replaced, int(c.count))
	size := entryBytes(element)
	if len(element) <= maxInlineBytes && c.holds(size-(end-start), maxChunkBytes) {
		putEntry(d.resizeRun(c, start, end, size), element)
		if replaced == 0 {
			c.count++
			d.renumber(i, i+1)
		}
		d.tidy(i, i+1)
		return
	}
	rest := chunk{window: window[byte]{buffer: bytes.Clone(c.run()[end:])}, count: c.count - int32(within+replaced)}
	c.cut(Back, c.len()-start)
	c.count = int32(within)
	d.insertChunks(i+1, chunkOf(element), rest)
	d.settle(i, i+3)
}

func (d *deque) insertChunks(i int, chunks ...chunk) {
	copy(d.chunks.resize(i, i, len(chunks), math.MaxInt), chunks)
	for _, c := range chunks {
		d.bufferBytes += cap(c.buffer)
	}
}

// resizeRun is window.resize on a chunk's bytes.
func (d *deque) resizeRun(c *chunk, start, end, size int) (gap []byte) {
	d.own(c)
	d.bufferBytes -= cap(c.buffer)
	gap = c.resize(start, end, size, maxChunkBytes)
	d.bufferBytes += cap(c.buffer)
	return gap
}

func (d *deque) remove(from End, element []byte, limit int) (removed int) {
	chunks := d.chunks.items()
	first, last := len(chunks), 0
	for n := 0; n < len(chunks) && removed < limit; n++ {
		i := d.nth(from, n)
		if found := d.removeWithin(&chunks[i], from, element, limit-removed); found > 0 {
			chunks[i].count -= int32(found)
			removed += found
			first, last = min(first, i), max(last, i)
		}
	}
	if removed > 0 {
		d.length -= removed
		d.settle(first, last+1)
	}
	return removed
}

// removeWithin leaves it to the caller to lower c's count.
func (d *deque) removeWithin(c *chunk, from End, element []byte, limit int) (removed int) {
	if c.long {
		if bytes.Equal(c.items(), element) {
			return 1
		}
		return 0
	}
	start, end, found := c.run().find(from, element, limit)
	if found > 0 {
		d.own(c)
		d.resizeRun(c, start+c.run()[start:end].squeezeOut(element), end, 0)
	}
	return found
}

// settle restores every invariant after chunks from to to were added or changed.
func (d *deque) settle(from, to int) {
	d.renumber(from, to)
	d.tidy(from, to)
}

// renumber mends the positions from chunks from to to out to the nearer end.
func (d *deque) renumber(from, to int) {
	chunks := d.chunks.items()
	if from < len(chunks)-to {
		for i := to - 1; i >= 0; i-- {
			chunks[i].position = chunks[i+1].position - int(chunks[i].count)
		}
		return
	}
	for i := max(from, 1); i < len(chunks); i++ {
		chunks[i].position = chunks[i-1].position + int(chunks[i-1].count)
	}
}

// tidy deletes, merges and shrinks among chunks from to to and the two on each
// side: one of those may have just ceased to be an end, where waste is allowed.
func (d *deque) tidy(from, to int) {
	chunks := d.chunks.items()
	from, to = max(from-2, 0), min(to+2, len(chunks))
	kept := from
	for i := from; i < to; i++ {
		c := &chunks[i]
		switch {
		case c.count == 0:
			d.release(c)
		case kept > from && chunks[kept-1].mergesWith(c):
			previous := &chunks[kept-1]
			copy(d.resizeRun(previous, previous.len(), previous.len(), c.len()), c.items())
			previous.count += c.count
			d.release(c)
		default:
			chunks[kept] = *c
			kept++
		}
	}
	if kept < to {
		d.deleteChunks(kept, to)
		chunks = d.chunks.items()
	}
	for i := max(from, 1); i < min(kept, len(chunks)-1); i++ {
		if c := &chunks[i]; c.sparse() {
			d.bufferBytes -= cap(c.buffer)
			c.shrink()
			d.bufferBytes += cap(c.buffer)
			c.shared = false
		}
	}
}
