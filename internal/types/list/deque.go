package list

import (
	"math"
	"reflect"
	"slices"
	"sort"
)

var (
	dequeHeaderBytes = int(reflect.TypeFor[deque]().Size())
	chunkHeaderBytes = int(reflect.TypeFor[chunk]().Size())
)

// deque is a large list. This file reads it and works on its ends.
type deque struct {
	chunks      window[chunk]
	length      int
	bufferBytes int // the capacity of all the chunks' buffers
	// spare is the last full-size buffer given up, so that a queue, which
	// empties chunks as fast as it fills them, allocates nothing.
	spare []byte
}

func (d *deque) bytes() int {
	return dequeHeaderBytes + cap(d.chunks.buffer)*chunkHeaderBytes + d.bufferBytes + cap(d.spare)
}

func (d *deque) clone() *deque {
	chunks := d.chunks.items()
	for i := range chunks {
		chunks[i].shared = true
	}
	return &deque{chunks: window[chunk]{buffer: slices.Clone(chunks)}, length: d.length, bufferBytes: d.bufferBytes}
}

// nth returns the index of the chunk that has n others between it and one end.
func (d *deque) nth(end End, n int) int {
	if end == Front {
		return n
	}
	return d.chunks.len() - 1 - n
}

func (d *deque) outermost(end End) *chunk { return &d.chunks.items()[d.nth(end, 0)] }

// locate finds the chunk with the element at index, and its index there.
func (d *deque) locate(index int) (i, within int) {
	chunks := d.chunks.items()
	if index < int(chunks[0].count) {
		return 0, index
	}
	position := chunks[0].position + index
	i = len(chunks) - 1
	if position < chunks[i].position {
		i = sort.Search(i, func(j int) bool { return chunks[j+1].position > position })
	}
	return i, position - chunks[i].position
}

func (d *deque) at(index int) []byte {
	i, within := d.locate(index)
	c := &d.chunks.items()[i]
	if c.long {
		return c.items()
	}
	return c.run().without(Front, within, int(c.count)).peek(Front)
}

func (d *deque) walk(from End, skip int, yield func([]byte) bool) {
	chunks := d.chunks.items()
	var i, step int
	if from == Front {
		i, skip = d.locate(skip)
		step = 1
	} else {
		i, skip = d.locate(d.length - 1 - skip)
		skip, step = int(chunks[i].count)-1-skip, -1
	}
	for 0 <= i && i < len(chunks) && chunks[i].walk(from, skip, yield) {
		i, skip = i+step, 0
	}
}

func (d *deque) push(end End, element []byte) {
	if d.length == 0 || len(element) > maxInlineBytes {
		d.pushChunk(end, chunkOf(element))
		return
	}
	c, size := d.outermost(end), entryBytes(element)
	switch {
	case !c.shared && c.room(end) >= size:
	case c.holds(size, maxMovedBytes):
		d.own(c)
		d.bufferBytes -= cap(c.buffer)
		c.makeRoom(end, size, maxChunkBytes)
		d.bufferBytes += cap(c.buffer)
	case c.long:
		// The next element may be long too, so this chunk starts small.
		d.pushChunk(end, chunkOf(element))
		return
	default:
		d.pushChunk(end, d.roomyChunkOf(end, element))
		return
	}
	putEntry(c.extend(end, size), element)
	c.adjust(end, 1)
	d.length++
}

// roomyChunkOf returns a full-size chunk of one element, with its room at end.
func (d *deque) roomyChunkOf(end End, element []byte) chunk {
	buffer := d.spare
	d.spare = nil
	if buffer == nil {
		buffer = allocate[byte](maxChunkBytes)
	}
	start := 0
	if end == Front {
		start = cap(buffer)
	}
	c := chunk{window: window[byte]{buffer[:start], start}, count: 1}
	putEntry(c.extend(end, entryBytes(element)), element)
	return c
}

// pushChunk adds a chunk of one element.
func (d *deque) pushChunk(end End, c chunk) {
	i := 0
	if end == Back {
		i = d.chunks.len()
	}
	d.chunks.resize(i, i, 1, math.MaxInt)[0] = c
	d.bufferBytes += cap(c.buffer)
	d.length++
	d.settle(i, i+1)
}

func (d *deque) drop(end End, n int) {
	d.length -= n
	for n > 0 {
		c := d.outermost(end)
		if n < int(c.count) {
			c.cut(end, c.len()-len(c.run().without(end, n, int(c.count))))
			c.adjust(end, -n)
			return
		}
		n -= int(c.count)
		d.release(c)
		i := d.nth(end, 0)
		d.deleteChunks(i, i+1)
	}
}

func (d *deque) deleteChunks(from, to int) {
	d.chunks.resize(from, to, 0, math.MaxInt)
	if d.chunks.sparse() {
		d.chunks.shrink()
	}
}

// own makes c's buffer safe to write.
func (d *deque) own(c *chunk) {
	if c.shared {
		c.moveTo(make([]byte, cap(c.buffer)), c.start)
		c.shared = false
	}
}

// release gives up c's buffer and leaves it empty.
func (d *deque) release(c *chunk) {
	d.bufferBytes -= cap(c.buffer)
	if !c.shared && cap(c.buffer) == maxChunkBytes {
		d.spare = c.buffer
	}
	*c = chunk{}
}
