package dict

// A slot is one place in a segment's index. Its upper half is the entry's
// fragment: the 16 bits of its hash that follow the segment's prefix. These
// say where the entry belongs in the index and spare nearly every comparison
// with a wrong key. Its lower half says where the entry is.
type slot uint32

const (
	fragmentBits = 16

	vacant       slot = 0
	inlineFlag   slot = 1 << 14 // the position is an offset in segment.inline
	longFlag     slot = 1 << 15 // the position is an index of segment.long
	positionMask slot = 1<<14 - 1
)

func newSlot(fragment uint32, flag slot, position int) slot {
	return slot(fragment)<<fragmentBits | flag | slot(position)
}

func (s slot) fragment() uint32 { return uint32(s >> fragmentBits) }
func (s slot) isLong() bool     { return s&longFlag != 0 }
func (s slot) position() int    { return int(s & positionMask) }

func (s slot) movedTo(position int) slot { return s&^positionMask | slot(position) }

// An index is a linear-probing table of any length, with a vacant slot at least.
type index []slot

// newIndex returns an index that entries fill to two thirds at most.
func newIndex(entries int) index {
	slots := withRoom[slot](entries + entries/2 + 2)
	return slots[:cap(slots)]
}

// holds reports whether entries would leave probes short.
func (x index) holds(entries int) bool { return 5*entries <= 4*len(x) }

func (x index) home(fragment uint32) int { return int(fragment) * len(x) >> fragmentBits }

func (x index) after(at int) int {
	if at++; at == len(x) {
		return 0
	}
	return at
}

func (x index) distance(from, to int) int {
	if to < from {
		return to - from + len(x)
	}
	return to - from
}

func (x index) add(s slot) {
	at := x.home(s.fragment())
	for x[at] != vacant {
		at = x.after(at)
	}
	x[at] = s
}

// remove closes the gap with later slots, so that churn leaves no tombstones.
func (x index) remove(gap int) {
	for at := x.after(gap); x[at] != vacant; at = x.after(at) {
		if x.distance(x.home(x[at].fragment()), at) >= x.distance(gap, at) {
			x[gap], gap = x[at], at
		}
	}
	x[gap] = vacant
}
