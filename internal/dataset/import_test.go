package dataset

import (
	"bytes"
	"slices"
	"testing"

	"redoubt/internal/rdb"
)

func TestMatchesSeesEveryChangeAndNoOrder(t *testing.T) {
	const future = " 4102444800000"
	start := []string{
		"SET string v", "RPUSH list a b", "SADD set a b", "HSET hash a 1 b 2", "ZADD zset 1 a 2 b", "PFADD sketch a", "BF.ADD filter a",
		"XADD stream 1-1 f v", "XGROUP CREATE stream g 0", "XCLAIM stream g c 0 1-1 FORCE",
	}
	d := newDataset(t)
	replay(t, d, start...)
	var file bytes.Buffer
	if err := d.WriteSnapshot(t.Context(), &file, rdb.Redis, pinning(func() {})); err != nil {
		t.Fatal(err)
	}
	expect := func(want bool, changes ...string) {
		t.Helper()
		other := newDataset(t)
		replay(t, other, slices.Concat(start, changes)...)
		if got, err := other.Matches(bytes.NewReader(file.Bytes())); got != want || err != nil {
			t.Errorf("after %q: got %t and %v", changes, got, err)
		}
	}
	expect(true, "SREM set a", "SADD set a", "HDEL hash a", "HSET hash a 1", "PFMERGE sketch", "SET gone v PXAT 1", "HSETEX faded PXAT 1 FIELDS 1 f v")
	for _, change := range []string{
		"SET string w", "SET new v", "DEL string", "RENAME string other", "MOVE string 1", "PEXPIREAT string" + future,
		"LMOVE list list LEFT RIGHT", "SADD set c", "HSET hash a 2 b 1", "HPEXPIREAT hash" + future + " FIELDS 1 a", "ZADD zset 1.5 a",
		"PFADD sketch b", "BF.ADD filter b", "XDEL stream 1-1", "XSETID stream 2-0", "XACK stream g 1-1", "XCLAIM stream g d 0 1-1", "XGROUP SETID stream g 1-1",
	} {
		expect(false, change)
	}
}
