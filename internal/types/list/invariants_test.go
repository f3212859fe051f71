package list

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
)

// check returns the first broken invariant.
func (l *List) check() error {
	if l.large != nil {
		return l.large.check()
	}
	if len(l.small) > maxPackedBytes || len(l.small) > 0 && l.small.count() == 0 {
		return fmt.Errorf("%d elements are packed in %d bytes", l.small.count(), len(l.small))
	}
	return l.small.run().check(l.small.count())
}

func (r run) check(count int) error {
	for offset := 0; offset < len(r); count-- {
		element, end := r.after(offset)
		if mirrored, start := r.before(end); start != offset || !bytes.Equal(element, mirrored) {
			return fmt.Errorf("the entry at %d reads differently backwards", offset)
		}
		if len(element) > maxInlineBytes {
			return fmt.Errorf("an element of %d bytes is inline", len(element))
		}
		offset = end
	}
	if count != 0 {
		return fmt.Errorf("the count is off by %d", count)
	}
	return nil
}

func (c *chunk) check() error {
	switch {
	case c.count <= 0:
		return errors.New("empty")
	case c.long && (c.count != 1 || !c.shared || c.len() <= maxInlineBytes):
		return errors.New("not one frozen long element")
	case c.long:
		return nil
	case cap(c.buffer) > maxChunkBytes:
		return fmt.Errorf("a buffer of %d bytes", cap(c.buffer))
	}
	return c.run().check(int(c.count))
}

func (d *deque) check() error {
	chunks := d.chunks.items()
	length, bufferBytes := 0, 0
	for i := range chunks {
		c := &chunks[i]
		err := c.check()
		switch {
		case c.position != chunks[0].position+length:
			err = errors.New("misnumbered")
		case i > 0 && i < len(chunks)-1 && c.sparse():
			err = fmt.Errorf("uses %d of %d bytes", c.len(), cap(c.buffer))
		case i > 0 && i < len(chunks)-2 && c.mergesWith(&chunks[i+1]):
			err = errors.New("not merged with the next")
		}
		if err != nil {
			return fmt.Errorf("chunk %d of %d: %w", i, len(chunks), err)
		}
		length += int(c.count)
		bufferBytes += cap(c.buffer)
	}
	if length != d.length || bufferBytes != d.bufferBytes {
		return fmt.Errorf("%d elements in %d bytes are recorded as %d in %d", length, bufferBytes, d.length, d.bufferBytes)
	}
	slots := d.chunks.buffer
	free := slices.Concat(slots[:d.chunks.start], slots[len(slots):cap(slots)])
	if slices.ContainsFunc(free, func(c chunk) bool { return c.buffer != nil }) {
		return errors.New("a free slot keeps a buffer alive")
	}
	if d.chunks.sparse() {
		return fmt.Errorf("%d chunks have %d slots", len(chunks), cap(slots))
	}
	return nil
}
