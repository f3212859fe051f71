package offheap

import "encoding/binary"

const (
	unitBytes    = 4
	pageBytes    = 16 << 10
	unitsPerPage = pageBytes / unitBytes
	noBlock      = 0xffff
)

// page is the bookkeeping for pageBytes of blocks of one class. Offsets are in
// units from base.
type page struct {
	previous, next *page
	base           Ref
	freed          uint16 // the last block freed, which holds the offset of the one before
	untouched      uint16 // the first block never handed out
	live, capacity uint16
	class          uint8
}

func (p *page) format(class uint8) {
	*p = page{base: p.base, freed: noBlock, capacity: pageBytes / classBytes[class], class: class}
}

func (p *page) isFull() bool { return p.live == p.capacity }

func (p *page) takeBlock() Ref {
	p.live++
	if p.freed == noBlock {
		ref := p.base + Ref(p.untouched)
		p.untouched += classBytes[p.class] / unitBytes
		return ref
	}
	ref := p.base + Ref(p.freed)
	p.freed = binary.LittleEndian.Uint16(ref.Bytes())
	return ref
}

func (p *page) returnBlock(ref Ref) {
	p.live--
	binary.LittleEndian.PutUint16(ref.Bytes(), p.freed)
	p.freed = uint16(ref - p.base)
}

type pageList struct{ first *page }

func (l *pageList) push(p *page) {
	p.previous, p.next = nil, l.first
	if l.first != nil {
		l.first.previous = p
	}
	l.first = p
}

func (l *pageList) remove(p *page) {
	if p.previous != nil {
		p.previous.next = p.next
	} else {
		l.first = p.next
	}
	if p.next != nil {
		p.next.previous = p.previous
	}
}

func (l *pageList) release() {
	for l.first != nil {
		p := l.first
		l.remove(p)
		pool.give(p)
	}
}
