package dataset

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"redoubt/internal/command/records"
	"redoubt/internal/config"
	"redoubt/internal/keyspace"
	"redoubt/internal/resp"
	"redoubt/internal/store"
	"redoubt/internal/types"
	"redoubt/internal/types/hash"
	"redoubt/internal/types/list"
	"redoubt/internal/types/set"
	"redoubt/internal/types/zset"
)

func newDataset(t *testing.T, args ...string) *Dataset {
	t.Helper()
	settings, err := config.Load(args)
	if err != nil {
		t.Fatal(err)
	}
	return New(settings)
}

// logOf encodes commands whose arguments are between single spaces.
func logOf(lines ...string) []byte {
	var w resp.Writer
	for _, line := range lines {
		w.Request(bytes.Split([]byte(line), []byte(" ")))
	}
	return w.Bytes
}

func replay(t *testing.T, d *Dataset, lines ...string) {
	t.Helper()
	if err := d.Replay(logOf(lines...)); err != nil {
		t.Fatal(err)
	}
}

// dump describes every key, expired or not, under the name "database/key".
func dump(d *Dataset) map[string]string {
	all, view, recorder := map[string]string{}, d.Space.NewView(nil), new(records.Recorder)
	view.Expiry = keyspace.KeepExpired
	for view.DB = range view.Databases() {
		view.Scan(0, view.Len()+1, func(key []byte, kind types.Kind) {
			value := view.Get(key)
			record := recorder.Of(view.DB, key, &value)
			all[fmt.Sprintf("%d/%s", view.DB, key)] = fmt.Sprintf("%v %q%q until %d",
				kind, record.String, elementsOf(record.Collection), value.ExpiresAtMs)
		})
	}
	return all
}

func elementsOf(collection types.Collection) (elements []string) {
	switch c := collection.(type) {
	case *list.List:
		for element := range c.All() {
			elements = append(elements, string(element))
		}
		return elements
	case *set.Set:
		for member := range c.All() {
			elements = append(elements, string(member))
		}
	case *hash.Hash:
		for field, value := range c.All() {
			elements = append(elements, string(field)+"="+string(value))
		}
	case *zset.SortedSet:
		for member, score := range c.All() {
			elements = append(elements, string(member)+"="+strconv.FormatFloat(score, 'g', -1, 64))
		}
	}
	slices.Sort(elements)
	return elements
}

func expectDump(t *testing.T, d *Dataset, want map[string]string) {
	t.Helper()
	got := dump(d)
	for key := range want {
		if got[key] != want[key] {
			t.Errorf("%.20s: got %.80s, want %.80s", key, got[key], want[key])
		}
	}
	if len(got) != len(want) {
		t.Errorf("got %d keys, want %d", len(got), len(want))
	}
}

func expectError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got the error %v, want one with %q", err, part)
	}
}

func pinning(atPin func()) func() store.Origin {
	return func() store.Origin {
		atPin()
		return store.Origin{}
	}
}
