package backup

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"slices"
	"strings"
	"testing"
	"time"

	"redoubt/internal/store"
)

var sampleLink = link{5, Point{store.Origin{ID: strings.Repeat("a", 40), Offset: 19}, time.UnixMicro(1798769310000001)}, "0000000a", "0000000b"}

func sampleBody() []byte {
	return appendPiece(nil, store.Piece{Time: time.UnixMicro(258), Bytes: ping})
}

func TestALinkIsAsDocumented(t *testing.T) {
	const name = "link-000000000000000005-000000000000000019-1798769310000001-aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa-0000000a-0000000b"
	want := []byte("redoubt-backup format 1\n" + name + "\n\x02\x01\x00\x00\x00\x00\x00\x00\x0e\x00\x00\x00\x00\x00\x00\x00*1\r\n$4\r\nPING\r\n")
	want = binary.LittleEndian.AppendUint32(want, crc32.Checksum(want, crc32.MakeTable(crc32.Castagnoli)))
	if parsed, ok := parseLink(name); !ok || parsed != sampleLink || !bytes.Equal(sampleLink.seal(sampleBody()), want) {
		t.Errorf("the format has changed: %+v, %q", parsed, sampleLink.seal(sampleBody()))
	}
	newer := bytes.Replace(want[:len(want)-crc32.Size], []byte("format 1"), []byte("format 2"), 1)
	if _, err := sampleLink.unseal(binary.LittleEndian.AppendUint32(newer, crc32.Checksum(newer, castagnoli))); err == nil || !strings.Contains(err.Error(), "newer release") {
		t.Errorf("a newer version gives %v", err)
	}
}

func TestEveryChangeToAnObjectIsNoticed(t *testing.T) {
	simulate(t, func(r *rig) {
		r.work(1, 0)
		r.start()
		r.work(2, time.Minute)
		r.shutDown()
		b, names := r.backups()[0], r.bucket.names("")
		for i, name := range names {
			sound := r.bucket.objects[name]
			changes := [][]byte{append(slices.Clone(sound), 0), r.bucket.objects[names[(i+1)%len(names)]]}
			for at := range sound {
				flipped := slices.Clone(sound)
				flipped[at] ^= 1
				changes = append(changes, flipped, sound[:at])
			}
			for _, r.bucket.objects[name] = range changes {
				if _, err := restore(r.Context(), b, time.Now()); err == nil || !strings.Contains(err.Error(), name) {
					r.Fatalf("%s as %q gives %v", name, r.bucket.objects[name], err)
				}
			}
			r.bucket.objects[name] = sound
		}
	})
}

func FuzzObject(f *testing.F) {
	f.Add(sampleBody())
	f.Add(sampleLink.seal(sampleBody()))
	f.Add(encodeIndex([]part{{1, 2}}))
	f.Fuzz(func(t *testing.T, data []byte) {
		if body, err := sampleLink.unseal(data); err == nil && !bytes.Equal(sampleLink.seal(body), data) {
			t.Error("the seal does not round-trip")
		}
		if parts, err := decodeIndex(data); err == nil && !bytes.Equal(encodeIndex(parts), data) {
			t.Error("the index does not round-trip")
		}
		if pieces, err := sampleLink.pieces(data); err == nil {
			var body []byte
			for _, piece := range pieces {
				body = appendPiece(body, piece)
			}
			if !bytes.Equal(body, data) {
				t.Error("the pieces do not round-trip")
			}
		}
	})
}

func FuzzNames(f *testing.F) {
	index, loop := link{5, Point{store.Origin{ID: sampleLink.end.ID, Offset: 5}, time.UnixMicro(1)}, noLink, "0000000a"}, sampleLink
	loop.start, loop.previous = loop.end.Offset, loop.tag
	f.Add(index.String() + " " + sampleLink.String() + " " + loop.String())
	f.Fuzz(func(t *testing.T, names string) {
		chains, _ := joinLinks(strings.Fields(names))
		for _, chain := range chains {
			for i, l := range chain[1:] {
				if l.start != chain[i].end.Offset || l.previous != chain[i].tag || !strings.Contains(names, l.String()) {
					t.Errorf("%v does not follow %v", l, chain[i])
				}
			}
		}
	})
}

const (
	multi = "*1\r\n$5\r\nMULTI\r\n"
	exec  = "*1\r\n$4\r\nexec\r\n"
)

func TestASplitterKeepsTransactionsWhole(t *testing.T) {
	input := string(ping) + multi + string(ping) + exec
	for sizeBytes := range len(input) + 1 {
		want := min(sizeBytes/len(ping), 1) * len(ping)
		if sizeBytes == len(input) {
			want = sizeBytes
		}
		if got, err := new(Splitter).Whole([]byte(input[:sizeBytes])); got != want || err != nil {
			t.Errorf("%q gives %d, %v", input[:sizeBytes], got, err)
		}
	}
}

func FuzzSplitter(f *testing.F) {
	f.Add([]byte(string(ping)+multi+"*1\r\n$99999999999\r\n"), 3)
	f.Add([]byte(multi+string(ping)+exec+"PING\r\n"), 20)
	f.Fuzz(func(t *testing.T, input []byte, cut int) {
		atOnce, err := new(Splitter).Whole(input)
		var s Splitter
		first, firstErr := s.Whole(input[:uint(cut)%uint(len(input)+1)])
		if firstErr != nil || err != nil {
			return
		}
		if second, err := s.Whole(input[first:]); err != nil || first+second != atOnce {
			t.Errorf("%d at once, but %d and %d in two steps: %v", atOnce, first, second, err)
		}
	})
}
