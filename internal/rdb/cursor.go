package rdb

import "strconv"

// cursor walks a structure that is nested in a string. Reading past the end
// sets broken, consumes all that was left and yields zeros.
type cursor struct {
	data   []byte
	next   int
	broken bool
}

func (c *cursor) remaining() int { return len(c.data) - c.next }

func (c *cursor) abandon() { c.next, c.broken = len(c.data), true }

func (c *cursor) bytes(n uint32) []byte {
	if uint64(n) > uint64(c.remaining()) {
		c.abandon()
		return nil
	}
	c.next += int(n)
	return c.data[c.next-int(n) : c.next]
}

func (c *cursor) byte() byte {
	if c.next >= len(c.data) {
		c.broken = true
		return 0
	}
	c.next++
	return c.data[c.next-1]
}

// unsigned reads a little-endian integer of up to four bytes.
func (c *cursor) unsigned(widthBytes uint32) (n uint32) {
	for i, b := range c.bytes(widthBytes) {
		n |= uint32(b) << (8 * i)
	}
	return n
}

// decimal reads a signed little-endian integer and appends it to dst as text.
func (c *cursor) decimal(dst []byte, widthBytes uint32) []byte {
	return strconv.AppendInt(dst, signed(c.bytes(widthBytes)), 10)
}

// terminator closes a ziplist, a listpack or a zipmap.
const terminator = 0xff

// atEntry reports whether an entry comes before the terminator.
func (c *cursor) atEntry() bool {
	return c.remaining() > 0 && c.data[c.next] != terminator
}

// atEnd reports whether all went well and only the terminator is left.
func (c *cursor) atEnd() bool {
	return c.remaining() == 1 && c.data[c.next] == terminator
}
