package rdb

import (
	"bytes"
	"encoding/binary"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestCorruptValuesAreNamed(t *testing.T) {
	for entries, want := range map[string]string{
		keyed(2, "\x02\x017\xc0\x07"):                          `"7" occurs twice`,
		keyed(11, str(little(2, 4)+little(2, 4)+little(0, 4))): `"0" occurs twice`,
		keyed(16, listpackOf("\x01", "\x02", "\x01", "\x03")):  `"1" occurs twice`,
		keyed(12, ziplistOf("\xf2", "\xf3", "\xf2", "\xf4")):   `"1" occurs twice`,
		keyed(3, "\x01\x01a\xfd"):                              "not a number",
		keyed(5, "\x01\x01a"+little(-1, 8)):                    "not a number",
		keyed(17, listpackOf("\x81a", "\x83nan")):              "not a number",
		keyed(17, listpackOf("\x81a", "\x821x")):               "not a number",
		keyed(13, ziplistOf("\x01f")):                          "lacks its value",
		keyed(10, ziplistOf("\xc1")):                           "ziplist is malformed",
		keyed(10, ziplistOf("\x3fshort")):                      "ziplist is malformed",
		keyed(20, listpackOf("\xf5")):                          "listpack is malformed",
		keyed(20, str("\x09\x00\x00\x00\x02\x00\x01\x01\xff")): "listpack is malformed",
		keyed(20, str("\x09\x00\x00\x00\x01\x00\x01\x02\xff")): "listpack is malformed",
		keyed(11, str(little(3, 4)+little(1, 4)+little(0, 3))): "intset is malformed",
		keyed(9, str("\x01\x01f\x01\x09v\xff")):                "zipmap is malformed",
		keyed(18, "\x01\x03"):                                  "unknown form 3",
		keyed(0, "\xc3\x02\x03\x20\x00"):                       "compressed string",
		keyed(0, "\xc3\x02\x02\x00a"):                          "compressed string",
		keyed(0, "\xc4"):                                       "no length starts with 0xc4",
		"\xfe\x81" + little(-1, 8):                             "out of range",
	} {
		if _, err := decode(strings.NewReader(unsummed(entries))); !errors.Is(err, ErrCorrupt) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", entries, err, want)
		}
	}
}

func TestAStatedLengthAllocatesNothing(t *testing.T) {
	for _, lie := range []string{"\x80\x7f\xff\xff\xff", "\x81" + little(-1, 8)} {
		for _, entries := range []string{
			keyed(0, lie), keyed(0, "\xc3"+lie+"\x01"), keyed(0, "\xc3\x02"+lie+"\x00a"), "\x00" + lie,
			keyed(1, lie), keyed(4, lie), keyed(5, lie), keyed(18, lie), keyed(16, lie),
		} {
			var err error
			spent := allocatedBytes(func() { _, err = decode(strings.NewReader(unsummed(entries))) })
			if !errors.Is(err, ErrCorrupt) || spent > 2*bufferBytes {
				t.Errorf("%q: allocated %d bytes and gave %v", entries, spent, err)
			}
		}
	}
}

// everyEncoding is a small, sound file with a checksum.
func everyEncoding(t *testing.T) []byte {
	t.Helper()
	file := []byte("REDIS0012\xfe\x01\xfc" + little(5, 8))
	for _, name := range slices.Sorted(maps.Keys(samples)) {
		if !strings.Contains(samples[name].encoded, wide) {
			file = append(file, samples[name].encoded...)
		}
	}
	file = append(file, opEnd)
	file = binary.LittleEndian.AppendUint64(file, updateChecksum(0, file))
	skim(t, file)
	return file
}

func TestTruncationAtEveryByte(t *testing.T) {
	file := everyEncoding(t)
	for size := range file {
		if _, err := decode(bytes.NewReader(file[:size])); !errors.Is(err, errTruncated) || !strings.Contains(err.Error(), "offset") {
			t.Errorf("the first %d bytes gave %v", size, err)
		}
	}
}

func TestEveryBitFlipIsNoticed(t *testing.T) {
	file := everyEncoding(t)
	for bit := range 8 * len(file) {
		file[bit/8] ^= 1 << (bit % 8)
		if _, err := decode(bytes.NewReader(file)); !errors.Is(err, ErrCorrupt) && !errors.Is(err, ErrUnsupported) {
			t.Errorf("flipping bit %d of byte %d gave %v", bit%8, bit/8, err)
		}
		file[bit/8] ^= 1 << (bit % 8)
	}
}

// FuzzReader requires that whatever is accepted survives being written again.
func FuzzReader(f *testing.F) {
	for _, sample := range samples {
		f.Add(sample.encoded)
	}
	f.Fuzz(func(t *testing.T, encoded string) {
		entries, err := decode(strings.NewReader(unsummed(encoded)))
		if err == nil {
			requireEntries(t, bytes.NewReader(encode(t, entries)), entries)
		} else if !errors.Is(err, ErrCorrupt) && !errors.Is(err, ErrUnsupported) {
			t.Errorf("an error of no known class: %v", err)
		}
	})
}
