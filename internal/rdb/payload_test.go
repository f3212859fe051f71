package rdb

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"testing"

	"redoubt/internal/types"
	"redoubt/internal/types/bloom"
)

func sealed(body string, version Version) []byte { return appendFooter([]byte(body), 0, version) }

// unkeyed turns the entry of a file into the body of a payload.
func unkeyed(entry string) string { return entry[:1] + entry[len(keyed(0, "")):] }

func versionOf(payload []byte) Version {
	return Version(binary.LittleEndian.Uint16(payload[len(payload)-footerBytes:]))
}

const valkeyTimedHash = "\x16\x02\x01a\x011\x09\x00\x00\x00\x00\x00\x00\x00\x01b\x012\xff\xff\xff\xff\xff\xff\xff\xff"

func TestPayloadsComeBackAsTheyWent(t *testing.T) {
	for _, e := range randomEntries(4, 200) {
		payload, err := AppendPayload([]byte("prefix"), e.record(t), Redis)
		check(t, err)
		record, err := ReadPayload(payload[len("prefix"):], &types.DefaultLimits)
		check(t, err)
		clear(payload)
		if got, want := entryOf(&record), (entry{kind: e.kind, elements: e.elements}); got.String() != want.String() {
			t.Errorf("\n got %.200q\nwant %.200q", got, want)
		}
	}
}

func TestAPayloadHasTheOldestVersionThatHoldsIt(t *testing.T) {
	const streamOfOne, groupless = "\x15\x01", "\x00"
	node, idle := str(rawID(0))+nodeOf("1 0 1f0  201y4"), "\x01"+str("g")+"\x00\x00\x00\x00\x00"
	for _, test := range []struct {
		payload          []byte
		inRedis, inOther Version
	}{
		{sealed("\x00\x01v", Redis88), Redis26, Redis26},
		{sealed(unkeyed(samples["hash listpack"].encoded), Valkey9), Redis26, Redis26},
		{sealed(unkeyed(samples["sorted listpack"].encoded), Redis88), Redis4, Redis4},
		{sealed(streamOfOne+node+"\x01\x05\x01\x05\x01\x00\x00\x01"+groupless, Redis88), Redis5, Redis5},
		{sealed(streamOfOne+node+"\x01\x05\x01\x05\x01\x00\x00\x02"+groupless, Redis88), Redis70, Redis70},
		{sealed(streamOfOne+node+"\x01\x05\x01\x05\x01\x04\x00\x01"+groupless, Redis88), Redis70, Redis70},
		{sealed(streamOfOne+node+"\x01\x05\x01\x05\x01\x00\x00\x01"+idle, Redis88), Redis70, Redis70},
		{sealed(unkeyed(sampleStream(typeStream3).encoded()), Redis88), Redis72, Redis72},
		{sealed(unkeyed(timedHashes[3]), Redis88), Redis74, Valkey9},
		{sealed(valkeyTimedHash, Valkey9), Redis74, Valkey9},
	} {
		record, err := ReadPayload(test.payload, &types.DefaultLimits)
		check(t, err)
		for dialect, want := range map[Dialect]Version{Redis: test.inRedis, Valkey: test.inOther} {
			if again, err := AppendPayload(nil, &record, dialect); err != nil || versionOf(again) != want {
				t.Errorf("%q became %q, %v; want version %d", test.payload, again, err, want)
			}
		}
	}
}

func TestBadPayloadsAreToldApart(t *testing.T) {
	flipped := sealed("\x00\x01v", Redis72)
	flipped[2]++
	for payload, want := range map[string]error{
		"":                                    ErrFooter,
		string(flipped):                       ErrFooter,
		string(sealed("\x00\x01v", 15)):       ErrFooter,
		string(sealed("\x00\x01v", 81)):       ErrFooter,
		string(sealed("", Redis72)):           ErrCorrupt,
		string(sealed("\x00\x02v", Redis72)):  ErrCorrupt,
		string(sealed("\x00\x01vv", Redis72)): ErrCorrupt,
		string(sealed("\x01\x00", Redis72)):   ErrCorrupt,
		string(sealed("\x08", Redis72)):       ErrUnknownType,
		string(sealed("\xf3\x01", Redis88)):   errKeyMetadata,
	} {
		if _, err := ReadPayload([]byte(payload), &types.DefaultLimits); !errors.Is(err, want) {
			t.Errorf("%q gave %v, want %v", payload, err, want)
		}
	}
}

func TestLibrariesInAPayload(t *testing.T) {
	for _, want := range [][][]byte{nil, {[]byte("one"), []byte(wide)}} {
		if got, err := ReadLibrariesPayload(AppendLibrariesPayload(nil, want)); err != nil || !slices.EqualFunc(got, want, bytes.Equal) {
			t.Errorf("%q came back as %q, %v", want, got, err)
		}
	}
	for body, want := range map[string]error{"\x00\x01v": ErrNotLibrary, "\xf5\x09cut": ErrCorrupt, "\xf6": ErrUnsupported} {
		if _, err := ReadLibrariesPayload(sealed(body, Redis70)); !errors.Is(err, want) {
			t.Errorf("%q gave %v, want %v", body, err, want)
		}
	}
}

func TestASmallPayloadNeedsLittleMemory(t *testing.T) {
	payload := sealed(unkeyed(samples["hash"].encoded), Redis72)
	spent := allocatedBytes(func() {
		record, err := ReadPayload(payload, &types.DefaultLimits)
		check(t, err)
		_, err = AppendPayload(nil, &record, Redis)
		check(t, err)
	})
	if spent > 16<<10 {
		t.Errorf("allocated %d bytes", spent)
	}
}

// crumbledFilter claims a gigabyte, and sets one byte in each of so many chunks.
func crumbledFilter(chunks int) string {
	header := "RBF\x01" + little(bloom.MaxCapacity, 4) + little(6, 2) + little(0, 2) + little(1, 2) + little(0, 8)
	w := encoder{buffer: []byte{typeModule}}
	w.number(moduleID(bloomModule, bloomVersion))
	w.buffer = append(w.buffer, "\x05"+str(header)...)
	for chunk := range chunks {
		w.number(tagUnsigned)
		w.length(chunk << 13)
		w.buffer = append(w.buffer, "\x05\x01\xff"...)
	}
	return string(w.buffer) + "\x00"
}

func TestAFilterInCrumbsCannotClaimItsWholeSize(t *testing.T) {
	payload := sealed(crumbledFilter(100_000), Redis72)
	var err error
	spent := allocatedBytes(func() { _, err = ReadPayload(payload, &types.DefaultLimits) })
	if !errors.Is(err, ErrCorrupt) || !strings.Contains(err.Error(), "too small") || spent > 64<<20 {
		t.Errorf("allocated %d bytes and gave %v", spent, err)
	}
}

// FuzzPayload gives any body a valid footer. What is accepted must come back from a payload of our own.
func FuzzPayload(f *testing.F) {
	for _, sample := range samples {
		f.Add(unkeyed(sample.encoded), false)
	}
	for _, encoded := range timedHashes {
		f.Add(unkeyed(encoded), false)
	}
	f.Add(unkeyed(sampleStream(typeStream3).encoded()), false)
	f.Add("\x1b"+unkeyed(sampleStream(typeStream3).encoded())[1:]+"\x00\x40\x64\x40\x64\x01\x01p\x00\x00\x00", false)
	f.Add(valkeyTimedHash, true)
	f.Add("\xf5\x04code", false)
	f.Fuzz(func(t *testing.T, body string, fromValkey bool) {
		payload := sealed(body, map[bool]Version{false: Redis88, true: Valkey9}[fromValkey])
		if _, err := ReadLibrariesPayload(payload); err != nil {
			requireKnownClass(t, err)
		}
		record, err := ReadPayload(payload, &types.DefaultLimits)
		if err != nil {
			requireKnownClass(t, err)
			return
		}
		for _, dialect := range []Dialect{Redis, Valkey} {
			ours, err := AppendPayload(nil, &record, dialect)
			check(t, err)
			again, err := ReadPayload(ours, &types.DefaultLimits)
			check(t, err)
			if got, want := entryOf(&again).String(), entryOf(&record).String(); got != want || record.Collection != nil && again.Collection.Len() != record.Collection.Len() {
				t.Errorf("\n got %q\nwant %q", got, want)
			}
		}
	})
}

func requireKnownClass(t *testing.T, err error) {
	t.Helper()
	if !errors.Is(err, ErrCorrupt) && !errors.Is(err, ErrUnsupported) {
		t.Errorf("an error of no known class: %v", err)
	}
}
