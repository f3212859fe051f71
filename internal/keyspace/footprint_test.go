package keyspace

import "testing"

func (r *rig) compactAll() {
	for i := range r.space.stripes {
		for r.space.Compact(1 << i) {
			continue
		}
	}
}

func TestBytesFollowsTheCensus(t *testing.T) {
	const stripes = 4
	r := newRig(t, 1, stripes)
	for round := range 20 {
		if r.churn(300, 500); round%5 == 0 {
			r.flush(round % databases)
		}
		var want int64
		for db := range databases {
			census := r.space.Census(db)
			want += census.DataBytes + census.IndexBytes
		}
		if drift := r.space.Bytes() - want; max(drift, -drift) > want/1000+stripes*databases*256 {
			t.Fatalf("Bytes() = %d, but the census says %d", r.space.Bytes(), want)
		}
	}
	for db := range databases {
		r.flush(db)
	}
	if got := r.space.Bytes(); got != 0 {
		t.Errorf("%d bytes are left after flushing", got)
	}
}

func TestCompactionFreesPagesUnderARunningSnapshot(t *testing.T) {
	const keys = 20_000
	r := newRig(t, 1, 1)
	r.fill(0, keys)
	want := contents{}
	for n, h := range r.model {
		want[n] = h
	}
	snapshot := r.space.Snapshot(func() {})
	for n := range keys {
		if n%20 > 2 {
			r.delete(keyNumber(n))
		}
	}
	before := r.space.Slack(1).SpareBytes
	r.compactAll()
	if after := r.space.Slack(1).SpareBytes; after >= before/10 {
		t.Errorf("%d spare bytes became %d", before, after)
	}
	r.verify()
	got := contents{}
	if err := snapshot.Read(func(db int, key []byte, value *Value) error {
		got[name{db, string(key)}] = heldOf(value)
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	want.expect(t, got)
}
