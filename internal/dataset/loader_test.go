package dataset

import (
	"fmt"
	"strings"
	"testing"

	"redoubt/internal/rdb"
	"redoubt/internal/types/list"
)

// manyRecords fills several batches, by count and by bytes, and changes database within them.
func manyRecords() (all []rdb.Record, want map[string]string) {
	want = map[string]string{}
	for i := range 5 * loaderBatchKeys {
		text := fmt.Sprint(i)
		if i%1000 == 0 {
			text = strings.Repeat("x", i*100) // up to twice a batch
		}
		record, description := rdb.Record{DB: i / 3000 % 2, Key: fmt.Append(nil, "k", i)}, fmt.Sprintf(`string %q[] until 0`, text)
		if record.String = []byte(text); i%3 == 1 {
			l := new(list.List)
			l.PushBack(record.String)
			record.Collection, description = l, fmt.Sprintf(`list ""[%q] until 0`, text)
		}
		all, want[fmt.Sprintf("%d/%s", record.DB, record.Key)] = append(all, record), description
	}
	return all, want
}

func TestKeysOfManyBatchesLoadWhole(t *testing.T) {
	all, want := manyRecords()
	d := newDataset(t)
	if _, err := d.LoadSnapshot(fileOf(t, all...)); err != nil {
		t.Fatal(err)
	}
	expectDump(t, d, want)
}

func TestARepeatedKeyIsNoticedWhileLaterOnesAreRead(t *testing.T) {
	all, _ := manyRecords()
	all[2500] = all[1]
	_, err := newDataset(t).LoadSnapshot(fileOf(t, all...))
	expectError(t, err, "occurs twice")
}
