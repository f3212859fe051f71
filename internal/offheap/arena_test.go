package offheap

import (
	"bytes"
	"math/rand/v2"
	"runtime"
	"sync"
	"testing"
)

// block is filled with one byte, so that a block which overlaps it spoils it.
type block struct {
	ref  Ref
	size int
	fill byte
}

func allocate(a *Arena, size int, fill byte) block {
	b := block{a.Alloc(size), size, fill}
	copy(b.ref.Bytes(), bytes.Repeat([]byte{fill}, size))
	return b
}

func verify(t *testing.T, a *Arena, live []block) {
	t.Helper()
	var usedBytes int64
	for _, b := range live {
		if b.ref == 0 || !b.ref.Fits(b.size) || bytes.Count(b.ref.Bytes()[:b.size], []byte{b.fill}) != b.size {
			t.Errorf("%+v is spoilt", b)
			return
		}
		usedBytes += int64(classBytes[classOf(b.size)])
	}
	if a.UsedBytes() != usedBytes {
		t.Errorf("UsedBytes() = %d, want %d", a.UsedBytes(), usedBytes)
	}
}

func TestSizeClassesWasteLittle(t *testing.T) {
	for size := 1; size <= MaxBlockBytes; size++ {
		if got := int(classBytes[classOf(size)]); got < size || got-size > max(unitBytes-1, size/4) {
			t.Fatalf("%d bytes get a block of %d", size, got)
		}
	}
}

func TestBlocksKeepTheirContentsWhileArenasShareThePool(t *testing.T) {
	var arenas sync.WaitGroup
	for seed := range uint64(3) {
		arenas.Go(func() {
			random := rand.New(rand.NewPCG(seed, 0))
			var a Arena
			var live []block
			for range 30 {
				wanted, maxBytes := random.IntN(4000), 1<<(2+random.IntN(11))
				for len(live) < wanted {
					live = append(live, allocate(&a, 1+random.IntN(maxBytes), byte(1+random.IntN(255))))
				}
				random.Shuffle(len(live), func(i, j int) { live[i], live[j] = live[j], live[i] })
				for _, b := range live[wanted:] {
					a.Free(b.ref)
				}
				live = live[:wanted]
				Trim()
				verify(t, &a, live)
			}
			a.Release()
			verify(t, &a, nil)
		})
	}
	arenas.Wait()
	if active, _ := Usage(); active != 0 {
		t.Errorf("%d bytes are active after every Release", active)
	}
}

func TestAFreedBlockIsUsedBeforeANewPage(t *testing.T) {
	var a Arena
	defer a.Release()
	var last Ref
	for range pageBytes / MaxBlockBytes {
		last = a.Alloc(MaxBlockBytes)
	}
	a.Free(last)
	if got := a.Alloc(MaxBlockBytes); got != last {
		t.Errorf("got block %d, while %d is free", got, last)
	}
}

func TestTrimHandsBackPagesThatStayedIdle(t *testing.T) {
	expectUsage := func(when string, wantActive, wantResident int64) {
		t.Helper()
		if active, resident := Usage(); active != wantActive || resident != wantResident {
			t.Fatalf("%s: Usage() = %d, %d, want %d, %d", when, active, resident, wantActive, wantResident)
		}
	}
	Trim()
	Trim()
	const totalBytes = chunkBytes + 1<<20
	var a Arena
	var blocks []block
	for range totalBytes / MaxBlockBytes {
		blocks = append(blocks, allocate(&a, MaxBlockBytes, 1))
	}
	verify(t, &a, blocks)
	expectUsage("filled", totalBytes, totalBytes)
	for _, b := range blocks {
		a.Free(b.ref)
	}
	Trim()
	expectUsage("just freed", 0, totalBytes)
	Trim()
	expectUsage("idle", 0, 0)
	if runtime.GOOS == "linux" && blocks[len(blocks)/2].ref.Bytes()[MaxBlockBytes-1] != 0 {
		t.Error("a trimmed page is still backed by memory")
	}
}

func TestTrimSparesNeighboursInALargeSystemPage(t *testing.T) {
	const systemPageBytes = 2 * pageBytes
	memory := make([]byte, 6*pageBytes)
	for page := range 6 {
		memory[page*pageBytes] = byte(page)
	}
	for _, c := range []struct{ from, to, wantFrom, wantPages int }{
		{0, 1, 0, 0}, {1, 2, 0, 0}, {1, 3, 0, 0}, {0, 3, 0, 2}, {1, 5, 2, 2}, {2, 6, 2, 4},
	} {
		got := wholeSystemPages(memory, c.from*pageBytes, c.to*pageBytes, systemPageBytes)
		if len(got) != c.wantPages*pageBytes || len(got) > 0 && int(got[0]) != c.wantFrom {
			t.Errorf("%+v: got %d pages", c, len(got)/pageBytes)
		}
	}
}
