package offheap

import "encoding/binary"

// Slack is the part of an arena's pages that holds no block.
type Slack struct {
	SpareBytes    int64 // whole pages that Compact could free
	StrandedBytes int64 // the rest: up to a page for each class in use
}

// Slack takes a time that does not depend on the arena's size.
func (a *Arena) Slack() Slack {
	spareBytes, _ := a.loosest()
	return Slack{spareBytes, int64(a.pages)*pageBytes - a.usedBytes - spareBytes}
}

// loosest also returns the class whose pages can be freed with the least copying.
func (a *Arena) loosest() (spareBytes int64, class uint8) {
	var highest float32
	for i := range a.bins {
		b := &a.bins[i]
		if b.free == 0 || b.free < int(b.open.first.capacity) {
			continue
		}
		spare := b.free / int(b.open.first.capacity)
		spareBytes += int64(spare) * pageBytes
		if share := float32(spare) / float32(b.pages); share > highest {
			highest, class = share, uint8(i)
		}
	}
	return spareBytes, class
}

// Compact empties sparse pages into the holes of others, until at most
// toleratedBytes are spare. It tells moved of each block that it has copied,
// while the old one is still intact. It stops after about budget blocks, and
// then reports that there is more to do.
func (a *Arena) Compact(toleratedBytes int64, budget int, moved func(from, to Ref)) (more bool) {
	for int64(a.pages)*pageBytes-a.usedBytes > toleratedBytes {
		spareBytes, class := a.loosest()
		if spareBytes <= toleratedBytes {
			break
		}
		if budget <= 0 {
			return true
		}
		sparse := a.bins[class].open.sparseOne()
		budget -= int(sparse.live)
		a.evacuate(sparse, moved)
	}
	return false
}

// sparseOne is the emptiest of the first few pages.
func (l *pageList) sparseOne() *page {
	const lookedAt = 16
	emptiest := l.first
	for p, n := l.first, 0; p != nil && n < lookedAt; p, n = p.next, n+1 {
		if p.live < emptiest.live {
			emptiest = p
		}
	}
	return emptiest
}

// evacuate takes no new page, since the class has a page's worth of holes.
func (a *Arena) evacuate(p *page, moved func(from, to Ref)) {
	var isFree [unitsPerPage / 64]uint64
	for offset := p.freed; offset != noBlock; offset = binary.LittleEndian.Uint16((p.base + Ref(offset)).Bytes()) {
		isFree[offset/64] |= 1 << (offset % 64)
	}
	a.detach(p)
	size := classBytes[p.class]
	for offset := uint16(0); offset < p.untouched; offset += size / unitBytes {
		if isFree[offset/64]&(1<<(offset%64)) == 0 {
			from, to := p.base+Ref(offset), a.Alloc(int(size))
			copy(to.Bytes()[:size], from.Bytes())
			a.usedBytes -= int64(size)
			moved(from, to)
		}
	}
	pool.give(p)
}
