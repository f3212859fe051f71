package dataset

import (
	"bytes"
	"testing"

	"redoubt/internal/rdb"
)

func TestASnapshotHasTheOldestVersionThatHoldsIt(t *testing.T) {
	d := newDataset(t)
	for _, step := range [][2]string{
		{"SET k v", "REDIS0009"}, {"XADD s 1-1 f v", "REDIS0011"}, {"XADD s 1-2 f v", "REDIS0011"},
		{"COPY s t DB 3", "REDIS0011"}, {"SET s v", "REDIS0011"}, {"FLUSHALL", "REDIS0009"},
		{"XADD s 1-1 f v", "REDIS0011"}, {"RENAME s t", "REDIS0011"}, {"DEL t", "REDIS0009"},
	} {
		replay(t, d, step[0])
		var file bytes.Buffer
		if err := d.WriteSnapshot(t.Context(), &file, rdb.Redis, pinning(func() {})); err != nil || !bytes.HasPrefix(file.Bytes(), []byte(step[1])) {
			t.Errorf("after %s: %v, and the header %.9s, want %s", step[0], err, &file, step[1])
		}
	}
}
