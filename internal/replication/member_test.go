package replication

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"slices"
	"testing"
	"testing/iotest"

	"redoubt/internal/remote"
	"redoubt/internal/store"
)

func frame(committed int64, payload string) []byte {
	header := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, uint64(committed)), uint64(len(payload)))
	return append(header, payload...)
}

// FuzzFrameReader compares the reader, however the bytes arrive, with a reading of all at once.
func FuzzFrameReader(f *testing.F) {
	f.Add(slices.Concat(frame(nothingCommitted, "first"), frame(5, ""), frame(5, "and a second, longer one")), uint8(6), false)
	f.Add(frame(1, "cut short")[:20], uint8(0), true)
	f.Add(bytes.Repeat([]byte{0xff}, 40), uint8(200), false)
	f.Fuzz(func(t *testing.T, wire []byte, roomBytes uint8, trickles bool) {
		var want, got []byte
		wantCommitted := int64(nothingCommitted)
		for rest := wire; len(rest) >= frameHeaderBytes; {
			end := frameHeaderBytes + min(binary.LittleEndian.Uint64(rest[8:]), uint64(len(rest)-frameHeaderBytes))
			wantCommitted, want, rest = int64(binary.LittleEndian.Uint64(rest)), append(want, rest[frameHeaderBytes:end]...), rest[end:]
		}

		var source io.Reader = bytes.NewReader(wire)
		if trickles {
			source = iotest.OneByteReader(source)
		}
		conn := &remote.Conn{In: bufio.NewReader(source)}
		frames, room := &frameReader{conn: conn, from: conn, committed: nothingCommitted}, make([]byte, int(roomBytes)+1)
		for err := error(nil); err == nil; {
			var n int
			n, err = frames.Read(room)
			got = append(got, room[:n]...)
		}
		if !bytes.Equal(got, want) || frames.committed != wantCommitted {
			t.Fatalf("got %q committed to %d, want %q and %d", got, frames.committed, want, wantCommitted)
		}
	})
}

// FuzzSyncRequest checks that whatever a replica claims, it is never offered a place that the primary lacks.
func FuzzSyncRequest(f *testing.F) {
	f.Add(`{"address":"a:1","epoch":2,"lineage":[{"id":"old","offset":70}]}`)
	f.Add(`{"address":"a:1","lineage":[{"id":"new","offset":-1},{"id":"","offset":9223372036854775807}]}`)
	f.Add(`{"address":"a\r\nb:1","lineage":null}`)
	f.Add(`null`)
	primary := store.Lineage{{ID: "new", Offset: 100}, {ID: "old", Offset: 50}}
	f.Fuzz(func(t *testing.T, text string) {
		request, address, err := parseSyncRequest([]byte(text))
		if err != nil {
			return
		}
		if bytes.ContainsAny([]byte(address.String()), "\r\n, ") {
			t.Fatalf("the address %q would break INFO", address)
		}
		if offset, related := primary.Common(request.Lineage); offset < 0 || offset > primary[0].Offset || related && len(request.Lineage) == 0 {
			t.Fatalf("%+v goes on from %d", request, offset)
		}
	})
}
