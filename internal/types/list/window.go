package list

import "slices"

// window is a slice with free room before it as well as behind it. It holds
// both the bytes of a chunk and the chunks of a list.
type window[T any] struct {
	buffer []T // the items are buffer[start:]
	start  int
}

func (w *window[T]) items() []T { return w.buffer[w.start:] }

func (w *window[T]) len() int { return len(w.buffer) - w.start }

func (w *window[T]) room(end End) int {
	if end == Front {
		return w.start
	}
	return cap(w.buffer) - len(w.buffer)
}

// extend takes n of the room at one end, for the caller to fill.
func (w *window[T]) extend(end End, n int) (gap []T) {
	if end == Front {
		w.start -= n
		return w.buffer[w.start : w.start+n]
	}
	w.buffer = w.buffer[:len(w.buffer)+n]
	return w.buffer[len(w.buffer)-n:]
}

// cut gives up n items at one end without writing to them.
func (w *window[T]) cut(end End, n int) {
	if end == Front {
		w.start += n
	} else {
		w.buffer = w.buffer[:len(w.buffer)-n]
	}
}

// resize turns items from to to into a gap of n for the caller to fill, by
// moving whichever side is shorter. The result must fit in maxCapacity.
func (w *window[T]) resize(from, to, n, maxCapacity int) (gap []T) {
	growth := n - (to - from)
	side := End(from < w.len()-to)
	if growth > w.room(side) {
		w.makeRoom(side, growth, maxCapacity)
	}
	old := w.items()
	w.cut(side, -growth)
	switch {
	case growth == 0:
	case side == Front:
		copy(w.items(), old[:from])
		clear(old[:max(0, -growth)])
	default:
		copy(w.items()[from+n:], old[to:])
		clear(old[min(len(old), w.len()):])
	}
	return w.items()[from : from+n]
}

// makeRoom frees n at one end and, up to maxCapacity, a share of the size on
// top, which pays for the move. The other end keeps up to half of that slack,
// so that pushes at alternate ends do not move the items to and fro.
func (w *window[T]) makeRoom(end End, n, maxCapacity int) {
	size := w.len() + n
	buffer := w.buffer
	if wanted := min(size+size/2, maxCapacity); cap(buffer) < wanted {
		buffer = allocate[T](wanted)
	}
	start := min(w.room(!end), (cap(buffer)-size)/2)
	if end == Front {
		start = cap(buffer) - w.len() - start
	}
	w.moveTo(buffer, start)
}

// moveTo puts the items at start in buffer, which may be their present one.
func (w *window[T]) moveTo(buffer []T, start int) {
	buffer = buffer[:cap(buffer)]
	end := start + copy(buffer[start:], w.items())
	// Stale copies of chunks would keep their buffers from the collector.
	clear(buffer[:start])
	clear(buffer[end:])
	w.buffer, w.start = buffer[:end], start
}

// sparse reports whether the buffer is over a few items and mostly unused.
func (w *window[T]) sparse() bool { return cap(w.buffer) > 4*w.len()+16 }

func (w *window[T]) shrink() { w.moveTo(allocate[T](w.len()), 0) }

// allocate rounds the capacity up to what the allocator really sets aside.
func allocate[T any](capacity int) []T { return slices.Grow([]T(nil), capacity) }
