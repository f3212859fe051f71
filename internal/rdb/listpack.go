package rdb

import (
	"math"
	"strconv"
)

var errListpack = corruptf("a listpack is malformed")

// walkListpack decodes the packed sequence of Redis 7 and later: its size and a
// saturating count, then entries that each end with their own size.
func walkListpack(blob, digits []byte, to builder) error {
	c := cursor{data: blob}
	totalBytes, stated := c.unsigned(4), c.unsigned(2)
	count := uint32(0)
	for ; c.atEntry(); count++ {
		start := c.next
		element := listpackElement(&c, digits)
		if !skipEntrySize(&c, c.next-start) {
			return errListpack
		}
		if err := to.add(element); err != nil {
			return err
		}
	}
	if !c.atEnd() || int(totalBytes) != len(blob) || (stated != count && stated != math.MaxUint16) {
		return errListpack
	}
	return nil
}

func listpackElement(c *cursor, digits []byte) []byte {
	switch tag := c.unsigned(1); {
	case tag < 0x80:
		return strconv.AppendInt(digits, int64(tag), 10)
	case tag < 0xc0:
		return c.bytes(tag & 0x3f)
	case tag < 0xe0:
		const unusedBits = 64 - 13
		return strconv.AppendInt(digits, int64(tag<<8|c.unsigned(1))<<unusedBits>>unusedBits, 10)
	case tag < 0xf0:
		return c.bytes(tag&0x0f<<8 | c.unsigned(1))
	case tag == 0xf0:
		return c.bytes(c.unsigned(4))
	case tag <= 0xf3:
		return c.decimal(digits, tag-0xf1+2)
	case tag == 0xf4:
		return c.decimal(digits, 8)
	}
	c.abandon()
	return nil
}

// skipEntrySize passes the size that ends an entry, seven bits to a byte, and
// reports whether it is right. It goes by the value and does not predict the
// width, because Redis pads a few sizes, such as 16383, with a leading zero.
func skipEntrySize(c *cursor, entryBytes int) bool {
	const maxWidthBytes = 5
	size := 0
	for i := 0; i < maxWidthBytes && size < entryBytes; i++ {
		size = size<<7 | int(c.byte()&0x7f)
	}
	return size == entryBytes && !c.broken
}
