package offheap

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

const (
	chunkBytes    = 64 << 20
	unitsPerChunk = chunkBytes / unitBytes
	pagesPerChunk = chunkBytes / pageBytes
	maxChunks     = 1 << RefBits / unitsPerChunk

	// A server with little data should not be rounded up to huge pages.
	smallStartBytes = 4 << 20
)

type chunk struct {
	memory *[chunkBytes]byte
	pages  *[pagesPerChunk]page
}

// chunks is global so that a Ref resolves without a pointer to its owner. An
// element is written once, before any of its pages leaves the pool.
var chunks [maxChunks]chunk

var pool pagePool

type pagePool struct {
	mu         sync.Mutex
	resident   []*page // free, and still backed by memory
	trimmed    []*page // free, and handed back to the system
	idle       int     // the fewest resident pages since the last Trim
	chunkCount int
	unused     []page // the rest of the newest chunk
	taken      int
}

func (p *pagePool) take() *page {
	p.mu.Lock()
	defer p.mu.Unlock()
	var taken *page
	switch {
	case len(p.resident) > 0:
		taken = pop(&p.resident)
		p.idle = min(p.idle, len(p.resident))
	case len(p.trimmed) > 0:
		taken = pop(&p.trimmed)
	default:
		if len(p.unused) == 0 {
			p.mapChunk()
		}
		taken, p.unused = &p.unused[0], p.unused[1:]
	}
	p.taken++
	return taken
}

func (p *pagePool) give(free *page) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.taken--
	p.resident = append(p.resident, free)
}

func (p *pagePool) mapChunk() {
	memory, err := unix.Mmap(-1, 0, chunkBytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		panic(fmt.Errorf("out of memory: mapping %d MB more for keys: %w", chunkBytes>>20, err))
	}
	pages := new([pagesPerChunk]page)
	for i := range pages {
		pages[i].base = Ref(p.chunkCount)*unitsPerChunk + Ref(i)*unitsPerPage
	}
	chunks[p.chunkCount] = chunk{(*[chunkBytes]byte)(memory), pages}
	p.unused = pages[:]
	if p.chunkCount == 0 {
		p.unused = pages[1:] // Ref zero names no block
		memory = memory[smallStartBytes:]
	}
	preferHugePages(memory)
	p.chunkCount++
}

// Trim hands back to the system the free pages that nobody has needed since
// the call before.
func Trim() { trim(false) }

// TrimAll hands back every free page.
func TrimAll() { trim(true) }

func trim(all bool) {
	pool.mu.Lock()
	if all {
		pool.idle = len(pool.resident)
	}
	idle := slices.Clone(pool.resident[:pool.idle])
	pool.resident = slices.Delete(pool.resident, 0, pool.idle)
	pool.idle = len(pool.resident)
	pool.mu.Unlock()

	slices.SortFunc(idle, func(a, b *page) int { return cmp.Compare(a.base, b.base) })
	for len(idle) > 0 {
		run := idle[:adjacentPages(idle)]
		idle = idle[len(run):]
		memory, start := chunks[run[0].base/unitsPerChunk].memory[:], int(run[0].base%unitsPerChunk*unitBytes)
		discard(memory, wholeSystemPages(memory, start, start+len(run)*pageBytes, os.Getpagesize()))

		pool.mu.Lock()
		pool.trimmed = append(pool.trimmed, run...)
		pool.mu.Unlock()
	}
}

// wholeSystemPages rounds memory[start:end] inwards. A kernel with 64 KB pages
// would round the length up, and wipe the live page that follows.
func wholeSystemPages(memory []byte, start, end, systemPageBytes int) []byte {
	start, end = (start+systemPageBytes-1)/systemPageBytes*systemPageBytes, end/systemPageBytes*systemPageBytes
	return memory[min(start, end):end]
}

// adjacentPages counts the leading pages that are neighbours within one chunk.
func adjacentPages(sorted []*page) int {
	n := 1
	for n < len(sorted) && sorted[n].base == sorted[n-1].base+unitsPerPage && sorted[n].base%unitsPerChunk != 0 {
		n++
	}
	return n
}

// Usage returns the size of the pages that arenas hold, and of those together
// with the free pages not yet trimmed.
func Usage() (activeBytes, residentBytes int64) {
	pool.mu.Lock()
	defer pool.mu.Unlock()
	return int64(pool.taken) * pageBytes, int64(pool.taken+len(pool.resident)) * pageBytes
}

func pop(stack *[]*page) *page {
	last := len(*stack) - 1
	top := (*stack)[last]
	*stack = (*stack)[:last]
	return top
}
