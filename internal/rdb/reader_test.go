package rdb

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"redoubt/internal/types"
)

func TestEveryEncoding(t *testing.T) {
	for name, sample := range samples {
		t.Run(name, func(t *testing.T) {
			want := entry{key: "k", kind: sample.kind, elements: strings.Fields(sample.want)}
			requireEntries(t, strings.NewReader(unsummed(sample.encoded)), []entry{want})
		})
	}
}

func TestHeaders(t *testing.T) {
	body := keyed(0, "\x01v") + "\xff"
	for _, file := range []string{
		"REDIS0001" + body, "REDIS0004" + body,
		"REDIS0005" + body + little(0, 8), "REDIS0014" + body + little(0, 8), "VALKEY080" + body + little(0, 8),
	} {
		requireEntries(t, strings.NewReader(file), []entry{{key: "k", kind: types.String, elements: []string{"v"}}})
	}
	for _, header := range []string{"REDIS0000", "REDIS00x1", "REDIS-001", "000000011", "*2\r\n$6\r\nS"} {
		if _, err := decode(strings.NewReader(header + body + little(0, 8))); !errors.Is(err, ErrCorrupt) {
			t.Errorf("%q gave %v", header, err)
		}
	}
}

func TestEmptyCollectionsVanishWithTheirExpiry(t *testing.T) {
	var entries string
	for _, empty := range []string{
		keyed(1, "\x00"), keyed(2, "\x00"), keyed(4, "\x00"), keyed(5, "\x00"), keyed(9, str("\x00\xff")),
		keyed(14, "\x01"+ziplistOf()), keyed(11, str(little(2, 8))), keyed(17, listpackOf()),
	} {
		entries += "\xfc" + little(5, 8) + empty
	}
	entries += "\x00\x01a\x00" + "\xfe\x03\xfd" + little(7, 4) + "\x00\x01b\x00"
	requireEntries(t, strings.NewReader(unsummed(entries)), []entry{
		{key: "a", kind: types.String, elements: []string{""}},
		{key: "b", kind: types.String, elements: []string{""}, db: 3, expiresAtMs: 7000},
	})
}

func TestWhatWeCannotHoldIsRefusedByName(t *testing.T) {
	for file, want := range map[string]string{
		unsummed(keyed(6, "")):  `key "k": module values`,
		unsummed(keyed(28, "")): `key "k": arrays`,
		unsummed("\xf3\x01meta\x03four\x04eight...\x05\x01s\x00" + keyed(0, "\x01v")): `key "k": keys with a module's metadata`,
		"VALKEY080\xf3": "offset 10: slots that are still being imported",
		"VALKEY080" + keyed(22, "\x01\x01f\x01v"+little(1<<48, 8)): `key "k": field times beyond`,
		"VALKEY080" + keyed(27, ""):                                `key "k": entries of the unknown type 27`,
		"VALKEY080" + keyed(25, ""):                                `key "k": entries of the unknown type 25`,
		unsummed("\x08\x02\n\x1b"):                                 `key "\n\x1b": entries of the unknown type 8`,
		unsummed("\xf5"):                                           "offset 10: function libraries",
		unsummed(moduleState("\x02\x01")):                          "state of the module type ft_index0",
	} {
		if _, err := decode(strings.NewReader(file)); !errors.Is(err, ErrUnsupported) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAReadErrorIsKeptAndFinal(t *testing.T) {
	failure := errors.New("bad sector")
	reader := NewReader(io.MultiReader(strings.NewReader("REDIS0011\x00\x01k"), iotest.ErrReader(failure)), &types.DefaultLimits)
	for range 2 {
		if _, err := reader.Next(); !errors.Is(err, failure) || errors.Is(err, ErrCorrupt) || reader.Offset() != 12 {
			t.Errorf("got %v at offset %d", err, reader.Offset())
		}
	}
}
