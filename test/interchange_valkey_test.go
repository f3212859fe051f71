package test

import (
	"errors"
	"io"
	"strconv"
	"strings"
	"testing"

	"redoubt/internal/rdb"
	"redoubt/internal/types"
	"redoubt/test/harness"
)

// SAVE and DUMP speak Redis's dialect, so this test rewrites what they give.
func TestFieldTimesReachValkeyInItsDialect(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	ours := worked(harness.Start(t, durable...), harness.FieldTimes)
	ours.Connect().Must("SAVE")

	var file strings.Builder
	var restores [][]string
	in := rdb.NewReader(strings.NewReader(readFile(t, dumpPath(ours))), &types.DefaultLimits)
	out := rdb.Valkey.OldestVersion(rdb.Contents{FieldTimes: true}).NewWriter(&file)
	for record, err := in.Next(); !errors.Is(err, io.EOF); record, err = in.Next() {
		harness.Check(t, err)
		payload, err := rdb.AppendPayload(nil, record, rdb.Valkey)
		harness.Check(t, errors.Join(err, out.Write(record)))
		restores = append(restores, []string{"SELECT", strconv.Itoa(record.DB)},
			[]string{"RESTORE", string(record.Key), strconv.FormatInt(record.ExpiresAtMs, 10), string(payload), "ABSTTL"})
	}
	harness.Check(t, out.Close())

	valkey, want := harness.Valkey(t).New(t, "--save", ""), ours.Dataset()
	writeFile(t, dumpPath(valkey), file.String())
	valkey.Start().ExpectDataset(want, "by file")
	valkey.Connect().Pipeline(append([][]string{{"FLUSHALL"}}, restores...))
	valkey.ExpectDataset(want, "by RESTORE")
}
