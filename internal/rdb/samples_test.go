package rdb

import (
	"encoding/binary"
	"strings"

	"redoubt/internal/types"
)

// The functions here assemble what only old or rare servers write.

// unsummed frames entries as a file whose checksum is absent.
func unsummed(entries string) string {
	return "REDIS0012" + entries + "\xff" + strings.Repeat("\x00", 8)
}

func little(n, widthBytes int) string {
	return string(binary.LittleEndian.AppendUint64(nil, uint64(n))[:widthBytes])
}

// str frames a string of less than 16 KiB.
func str(text string) string {
	return string([]byte{length14Bit | byte(len(text)>>8), byte(len(text))}) + text
}

// keyed is the entry of a key named k.
func keyed(valueType byte, value string) string { return string([]byte{valueType}) + "\x01k" + value }

func ziplistOf(encoded ...string) string {
	const headerBytes = 10
	var body, previous string
	for _, element := range encoded {
		prefix := little(len(previous), 1)
		if len(previous) >= 254 {
			prefix = "\xfe" + little(len(previous), 4)
		}
		previous = prefix + element
		body += previous
	}
	end := headerBytes + len(body)
	return str(little(end+1, 4) + little(end-len(previous), 4) + little(len(encoded), 2) + body + "\xff")
}

// listpackOf takes entries of less than 128 bytes.
func listpackOf(encoded ...string) string {
	var body string
	for _, element := range encoded {
		body += element + little(len(element), 1)
	}
	return str(little(len(body)+7, 4) + little(len(encoded), 2) + body + "\xff")
}

// moduleState is what a module stores before the keys.
func moduleState(items string) string {
	return "\xf7\x81" + string(binary.BigEndian.AppendUint64(nil, moduleID("ft_index0", 2))) + "\x02\x01" + items + "\x00"
}

var wide = strings.Repeat("w", 300)

// samples hold one key named k each, in every encoding.
var samples = map[string]struct {
	encoded string
	kind    types.Kind
	want    string // the elements, separated by spaces
}{
	"8-bit string":  {keyed(0, "\xc0\x80"), types.String, "-128"},
	"16-bit string": {keyed(0, "\xc1\x00\x80"), types.String, "-32768"},
	"32-bit string": {keyed(0, "\xc2\xff\xff\xff\x7f"), types.String, "2147483647"},
	"32-bit length": {keyed(0, "\x80\x00\x00\x00\x02hi"), types.String, "hi"},
	"64-bit length": {keyed(0, "\x81\x00\x00\x00\x00\x00\x00\x00\x02hi"), types.String, "hi"},
	"LZF":           {keyed(0, "\xc3\x09\x11\x02abc\x20\x02\xe0\x02\x01"), types.String, "abcabcbcbcbcbcbcb"},
	"hints": {
		"\xfa\x01a\xc0\x01" + "\xfb\x01\x00" + "\xf4\x40\xff\x01\x00" + "\xf8\x40\xff" + "\xf9\xff" + keyed(0, "\x01v"),
		types.String, "v",
	},

	"list":          {keyed(1, "\x03\x01a\xc0\x07\x01a"), types.List, "a 7 a"},
	"set":           {keyed(2, "\x02\x01a\xc0\x07"), types.Set, "a 7"},
	"text scores":   {keyed(3, "\x03\x01a\x031.5\x01b\xfe\x01c\xff"), types.SortedSet, "a 1.5 b +Inf c -Inf"},
	"hash":          {keyed(4, "\x01\x01f\x01v"), types.Hash, "f v"},
	"binary scores": {keyed(5, "\x01\x01a\x00\x00\x00\x00\x00\x00\xf8\x3f"), types.SortedSet, "a 1.5"},
	"zipmap": {
		keyed(9, str("\x02\x01f\x01\x02v.."+"\x01g\xfe\x2c\x01\x00\x00\x00"+wide+"\xff")),
		types.Hash, "f v g " + wide,
	},
	"ziplist of integers": {
		keyed(10, ziplistOf("\xf1", "\xfd", "\xfe\xff", "\xc0\x00\x80", "\xf0\x00\x00\x80", "\xd0\x00\x00\x00\x80", "\xe0\x00\x00\x00\x00\x00\x00\x00\x80")),
		types.List, "0 12 -1 -32768 -8388608 -2147483648 -9223372036854775808",
	},
	"ziplist of strings": {keyed(10, ziplistOf("\x01a", "\x41\x2c"+wide, "\x80\x00\x00\x00\x01b")), types.List, "a " + wide + " b"},
	"intset":             {keyed(11, str("\x02\x00\x00\x00\x02\x00\x00\x00\xff\xff\x00\x01")), types.Set, "-1 256"},
	"sorted ziplist":     {keyed(12, ziplistOf("\x01a", "\xf2", "\xf3", "\x03inf")), types.SortedSet, "a 1 2 +Inf"},
	"hash ziplist":       {keyed(13, ziplistOf("\xf2", "\xf3")), types.Hash, "1 2"},
	"ziplist nodes":      {keyed(14, "\x03"+ziplistOf("\x01a")+ziplistOf()+ziplistOf("\x01b")), types.List, "a b"},
	"hash listpack":      {keyed(16, listpackOf("\x7f", "\xd0\x00")), types.Hash, "127 -4096"},
	"sorted listpack":    {keyed(17, listpackOf("\x81a", "\x84-inf", "\x81b", "\x05")), types.SortedSet, "a -Inf b 5"},
	"listpack nodes":     {keyed(18, "\x02\x01\x01a\x02"+listpackOf("\xe0\x01b", "\xf0\x01\x00\x00\x00c")), types.List, "a b c"},
	"set listpack": {
		keyed(20, listpackOf("\xf1\x00\x80", "\xf2\x00\x00\x80", "\xf3\x00\x00\x00\x80", "\xf4\xff\xff\xff\xff\xff\xff\xff\x7f")),
		types.Set, "-32768 -8388608 -2147483648 9223372036854775807",
	},
	"uncounted listpack": {keyed(20, str("\x09\x00\x00\x00\xff\xff\x01\x01\xff")), types.Set, "1"},
	"uncounted ziplist":  {keyed(10, str("\x0d\x00\x00\x00\x0a\x00\x00\x00\xff\xff\x00\xf2\xff")), types.List, "1"},
	"uncounted zipmap":   {keyed(9, str("\xfe\x01f\x01\x00v\xff")), types.Hash, "f v"},
}
