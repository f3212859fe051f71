package keyspace

import (
	"maps"
	"testing"

	"redoubt/internal/types"
)

func TestEveryChangeMatchesTheModel(t *testing.T) {
	for seed := range uint64(6) {
		r := newRig(t, seed, 1<<(seed%3))
		for range 60 {
			r.churn(100, 12)
			switch a, b := r.random.IntN(databases), r.random.IntN(databases); r.random.IntN(10) {
			case 0:
				r.flush(a)
			case 1:
				r.swap(a, b)
			}
			r.verify()
		}
	}
}

func TestTablesGrowAndShrinkBackToNothing(t *testing.T) {
	const keys = 20_000
	r := newRig(t, 1, 1)
	for n := range keys {
		if r.putSmall(n, r.anyExpiry()); n%4000 == 0 {
			r.verify()
		}
	}
	grown := r.space.Census(0)
	if r.space.segmentCount() < 4 || grown.Keys != keys || grown.IndexBytes > 2*slotBytes*keys {
		t.Errorf("grown to %d segments: %+v", r.space.segmentCount(), grown)
	}
	for i, n := range r.random.Perm(keys) {
		if r.delete(keyNumber(n)); (keys-i)%4000 == 500 {
			r.verify()
		}
	}
	r.verify()
	if got := r.space.Census(0); got != (Census{IndexBytes: minSegmentSlots * slotBytes}) {
		t.Errorf("emptied: %+v", got)
	}
}

func TestCensusReturnsToZero(t *testing.T) {
	r := newRig(t, 1, 4)
	r.churn(3000, 40)
	for n := range maps.Clone(r.model) {
		r.DB = n.db
		r.delete(n.key)
	}
	for db := range databases {
		if c := r.space.Census(db); c != (Census{IndexBytes: c.IndexBytes}) {
			t.Errorf("db %d after deleting every key: %+v", db, c)
		}
	}
	r.churn(300, 40)
	for db := range databases {
		r.flush(db)
	}
	if got := r.space.HeapBytes(); got != 0 {
		t.Errorf("HeapBytes() = %d after Flush", got)
	}
}

func TestCensusAveragesTimesWhoseSumOverflows(t *testing.T) {
	r := newRig(t, 1, 1)
	for n := range 9 {
		r.putSmall(n, 1<<62)
	}
	r.delete(keyNumber(0))
	if c := r.space.Census(0); c.ExpiringKeys != 8 || c.MeanExpiresAtMs != 1<<62 {
		t.Errorf("got %+v", c)
	}
}

func TestAppendingToALongStringSeldomCopiesIt(t *testing.T) {
	r, key, data := newRig(t, 1, 1), []byte("key"), []byte("more")
	length := r.Patch(key, 1<<20, data)
	copies := 0
	for range 1000 {
		before := &r.Get(key).Bytes[0]
		if length = r.Patch(key, length, data); &r.Get(key).Bytes[0] != before {
			copies++
		}
	}
	if copies > 1 {
		t.Errorf("the string was copied %d times", copies)
	}
}

func TestScanFindsKeysThatStayWhileTablesGrowAndShrink(t *testing.T) {
	const staying, passing = 300, 16_000
	r := newRig(t, 1, 2)
	r.fill(0, staying)
	for _, change := range []func(n int){
		func(n int) { r.putSmall(n, 0) },
		func(n int) { r.delete(keyNumber(n)) },
	} {
		seen, next, segments := map[string]bool{}, staying, r.space.segmentCount()
		visit := func(key []byte, _ types.Kind) { seen[string(key)] = true }
		for cursor := r.Scan(0, 3, visit); cursor != 0; cursor = r.Scan(cursor, 3, visit) {
			if cursor >= 1<<53 {
				t.Fatalf("a float cannot hold the cursor %d", cursor)
			}
			for end := min(next+150, staying+passing); next < end; next++ {
				change(next)
			}
		}
		if r.space.segmentCount() == segments {
			t.Fatal("the tables kept their shape")
		}
		for n := range staying {
			if !seen[keyNumber(n)] {
				t.Fatalf("the scan missed key %d", n)
			}
		}
	}
}

func TestScanOfAStillTableVisitsEachKeyOnce(t *testing.T) {
	const keys = 25_000 // enough for some to have equal tags
	r, seen := newRig(t, 1, 1), map[string]bool{}
	r.fill(0, keys)
	visit := func(key []byte, _ types.Kind) {
		if seen[string(key)] {
			t.Fatalf("%.20q came twice", key)
		}
		seen[string(key)] = true
	}
	for cursor := r.Scan(0, 1, visit); cursor != 0; {
		cursor = r.Scan(cursor, 1, visit)
	}
	if len(seen) != keys {
		t.Errorf("saw %d keys of %d", len(seen), keys)
	}
}

func TestAReaderNeedsThePositionOfTheWriteThatItSaw(t *testing.T) {
	writer := newRig(t, 1, 4)
	reader := writer.space.NewView(nil)
	expectNeeds := func(after string, want int64) {
		t.Helper()
		if got := reader.TakeNeeds(); got != want {
			t.Errorf("%s needs position %d, want %d", after, got, want)
		}
	}
	key, unrelated := []byte(keyNumber(0)), []byte("x")
	for writeBucket(writer.space.Hash(unrelated)) == writeBucket(writer.space.Hash(key)) {
		unrelated = append(unrelated, 'x')
	}

	writer.putSmall(0, 0)
	writer.Logged(10)
	if got := writer.TakeNeeds(); got != 10 || writer.HasWritten() {
		t.Errorf("the writer needs position %d", got)
	}
	reader.Get(key)
	expectNeeds("reading the key", 10)
	reader.Get(unrelated)
	expectNeeds("reading another key", 0)

	writer.Delete(key)
	writer.Logged(20)
	reader.Get(key)
	expectNeeds("missing a deleted key", 20)
	reader.Len()
	expectNeeds("counting keys", 20)

	writer.putSmall(0, startMs-1)
	writer.Logged(30)
	writer.Get(key)
	writer.Logged(40)
	reader.Scan(0, 1, nil)
	expectNeeds("a scan after an expiry", 40)

	writer.Flush(1)
	writer.Logged(50)
	reader.Get(unrelated)
	expectNeeds("any read after a flush", 50)
	writer.Swap(0, 1)
	writer.Logged(60)
	reader.Get(unrelated)
	expectNeeds("any read after a swap", 60)
}

func TestPrefetchLeavesLocksAsItFoundThem(t *testing.T) {
	r := newRig(t, 1, 4)
	r.fill(0, 50)
	var hashes []uint64
	for n := range 100 {
		hashes = append(hashes, r.space.Hash([]byte(keyNumber(n))))
	}
	r.space.Lock(1)
	r.space.Prefetch(0, hashes)
	r.space.Prefetch(1, hashes)
	for i := range r.space.stripes {
		if free := r.space.stripes[i].mu.TryLock(); free != (i != 0) {
			t.Errorf("stripe %d is free: %v", i, free)
		}
	}
}
