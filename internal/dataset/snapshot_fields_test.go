package dataset

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"redoubt/internal/rdb"

	"redoubt/internal/keyspace"
	"redoubt/internal/types/bloom"
	"redoubt/internal/types/hash"
)

func TestASnapshotKeepsFieldTimesAndFiltersAsTheyWereAtItsPin(t *testing.T) {
	const keys = 20
	d := newDataset(t)
	for i := range keys {
		value := strings.Repeat("v", 1+i%2*20_000) // small hashes and large, in a file of several parts
		replay(t, d, fmt.Sprintf("HSETEX h%d PXAT 7 FIELDS 2 a %s b %[2]s", i, value), fmt.Sprintf("BF.ADD f%d early", i))
	}
	var file bytes.Buffer
	changing := writerFunc(func(data []byte) (int, error) {
		for i := range keys {
			replay(t, d, fmt.Sprintf("HPEXPIREAT h%d 9 FIELDS 1 a", i), fmt.Sprintf("HPERSIST h%d FIELDS 2 a b", i), fmt.Sprintf("BF.ADD f%d late", i))
		}
		return file.Write(data)
	})
	if err := d.WriteSnapshot(t.Context(), changing, rdb.Redis, pinning(func() {})); err != nil || !strings.HasPrefix(file.String(), "REDIS0012") {
		t.Fatalf("%v, with the header %.9s", err, &file)
	}
	loaded := newDataset(t)
	if _, err := loaded.LoadSnapshot(&file); err != nil {
		t.Fatal(err)
	}
	view := loaded.Space.NewView(nil)
	view.Expiry = keyspace.KeepExpired
	for i := range keys {
		h, filter := view.Get(fmt.Append(nil, "h", i)).Large.(*hash.Hash), view.Get(fmt.Append(nil, "f", i)).Large.(*bloom.Filter)
		if h.ExpiresAtMs([]byte("a")) != 7 || h.ExpiresAtMs([]byte("b")) != 7 || !filter.MayHold([]byte("early")) || filter.MayHold([]byte("late")) {
			t.Errorf("h%d or f%[1]d is not as it was at the pin", i)
		}
	}
	file.Reset()
	if err := d.WriteSnapshot(t.Context(), &file, rdb.Redis, pinning(func() {})); err != nil || !strings.HasPrefix(file.String(), "REDIS0009") {
		t.Errorf("with no time left: %v, and the header %.9s", err, &file)
	}
}
