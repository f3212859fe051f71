// Package offheap allocates small blocks in memory that the garbage collector
// neither scans nor counts.
//
// The process maps chunks of 64 MB and cuts them into pages of 16 KB. An Arena
// takes pages from the shared pool and fills each with blocks of one size
// class; a page whose last block is freed goes back to the pool, and Trim
// hands idle pages back to the system. Compact moves blocks together, with
// their owner's help, so that a few cannot keep many pages.
//
// Chunks are never unmapped and blocks are reached through bounds-checked
// slices, so a stale Ref can read wrong bytes but cannot fault.
//
// Large []byte slabs on the Go heap would also go unscanned, but they count
// towards the collector's pacing, and a part of one cannot be given back.
package offheap

// Ref names a block. It fits in RefBits bits, and zero names none.
type Ref uint64

// RefBits is the width of a Ref, which counts four-byte units: 4 TB in all.
const RefBits = 40

// Bytes returns the memory from the start of the block onwards. The caller
// knows the block's length.
func (r Ref) Bytes() []byte {
	return chunks[uint16(r/unitsPerChunk)].memory[r%unitsPerChunk*unitBytes:]
}

// Fits reports whether Alloc would choose a block like this one for size bytes.
func (r Ref) Fits(size int) bool {
	return r.page().class == classOf(size)
}

// Size is the length of the block.
func (r Ref) Size() int { return int(classBytes[r.page().class]) }

func (r Ref) page() *page {
	return &chunks[uint16(r/unitsPerChunk)].pages[r%unitsPerChunk/unitsPerPage]
}

// Arena owns blocks that can be released together. The zero value is empty.
// It is not safe for concurrent use.
type Arena struct {
	usedBytes int64
	pages     int
	full      pageList
	bins      [classCount]bin
}

// bin is an arena's share of one class.
type bin struct {
	open        pageList // pages with a free block
	pages, free int
}

// Alloc returns a block of at least size bytes, which is at most MaxBlockBytes.
// Its contents are arbitrary.
func (a *Arena) Alloc(size int) Ref {
	class := classOf(size)
	b := &a.bins[class]
	p := b.open.first
	if p == nil {
		p = pool.take()
		p.format(class)
		b.open.push(p)
		a.pages, b.pages, b.free = a.pages+1, b.pages+1, b.free+int(p.capacity)
	}
	b.free--
	ref := p.takeBlock()
	if p.isFull() {
		b.open.remove(p)
		a.full.push(p)
	}
	a.usedBytes += int64(classBytes[class])
	return ref
}

// Free gives back a block of this arena.
func (a *Arena) Free(ref Ref) {
	p := ref.page()
	b := &a.bins[p.class]
	if p.isFull() {
		a.full.remove(p)
		b.open.push(p)
	}
	b.free++
	p.returnBlock(ref)
	a.usedBytes -= int64(classBytes[p.class])
	if p.live == 0 {
		a.detach(p)
		pool.give(p)
	}
}

// detach takes an open page out of the arena.
func (a *Arena) detach(p *page) {
	b := &a.bins[p.class]
	b.open.remove(p)
	a.pages, b.pages, b.free = a.pages-1, b.pages-1, b.free-int(p.capacity-p.live)
}

// Release frees every block, in a time that grows with the number of pages.
func (a *Arena) Release() {
	a.full.release()
	for class := range a.bins {
		a.bins[class].open.release()
	}
	*a = Arena{}
}

// UsedBytes is the size of all live blocks.
func (a *Arena) UsedBytes() int64 { return a.usedBytes }
