package rdb

import (
	"math"
	"math/bits"
	"strconv"
)

var errZiplist = corruptf("a ziplist is malformed")

// walkZiplist decodes the packed sequence of Redis 2.2 to 6.2: its size, the
// offset of the last entry and a saturating count, then entries that each start
// with the size of the one before.
func walkZiplist(blob, digits []byte, to *builder) error {
	c := cursor{data: blob}
	totalBytes, lastOffset, stated := c.unsigned(4), c.unsigned(4), c.unsigned(2)
	count, start := uint32(0), c.next
	for ; c.atEntry(); count++ {
		previousBytes := c.next - start
		start = c.next
		statedPreviousBytes := wideningLength(&c)
		element := ziplistElement(&c, digits)
		if c.broken || int(statedPreviousBytes) != previousBytes {
			return errZiplist
		}
		if err := to.add(element); err != nil {
			return err
		}
	}
	if !c.atEnd() || int(totalBytes) != len(blob) || int(lastOffset) != start || (stated != count && stated != math.MaxUint16) {
		return errZiplist
	}
	return nil
}

// wideningLength reads one byte, or the four that follow a byte of 254.
func wideningLength(c *cursor) uint32 {
	if n := c.unsigned(1); n != 254 {
		return n
	}
	return c.unsigned(4)
}

func ziplistElement(c *cursor, digits []byte) []byte {
	switch tag := c.unsigned(1); {
	case tag < 0x40:
		return c.bytes(tag)
	case tag < 0x80:
		return c.bytes(tag&0x3f<<8 | c.unsigned(1))
	case tag < 0xc0:
		return c.bytes(bits.ReverseBytes32(c.unsigned(4)))
	case tag == 0xfe:
		return c.decimal(digits, 1)
	case tag == 0xc0:
		return c.decimal(digits, 2)
	case tag == 0xf0:
		return c.decimal(digits, 3)
	case tag == 0xd0:
		return c.decimal(digits, 4)
	case tag == 0xe0:
		return c.decimal(digits, 8)
	case tag >= 0xf1 && tag <= 0xfd:
		return strconv.AppendInt(digits, int64(tag-0xf1), 10)
	}
	c.abandon()
	return nil
}
