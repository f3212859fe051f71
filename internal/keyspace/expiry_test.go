package keyspace

import (
	"testing"

	"redoubt/internal/types"
)

func TestExpiryModes(t *testing.T) {
	for _, c := range []struct {
		name          string
		mode          ExpiryMode
		nowMs         int64
		visible, kept bool
	}{
		{"at the last moment", DeleteExpired, startMs, true, true},
		{"delete", DeleteExpired, startMs + 1, false, false},
		{"hide", HideExpired, startMs + 1, false, true},
		{"keep", KeepExpired, startMs + 1, true, true},
	} {
		r := newRig(t, 1, 1)
		r.putSmall(0, startMs)
		r.Logged(0)
		r.Expiry, r.NowMs = c.mode, c.nowMs
		scanned := false
		r.Scan(0, 10, func([]byte, types.Kind) { scanned = true })
		value := r.Get([]byte(keyNumber(0)))
		_, drawn := r.RandomKey()
		r.Sweep(1, 100)
		if value.Exists() != c.visible || scanned != c.visible || drawn != c.visible {
			t.Errorf("%s: read %v, scanned %v, drawn %v", c.name, value.Exists(), scanned, drawn)
		}
		if kept := r.Len() == 1; kept != c.kept || r.HasWritten() == kept {
			t.Errorf("%s: kept %v, written %v", c.name, kept, r.HasWritten())
		}
		r.verify()
	}
}

func TestRandomKeyFindsTheLastLiveKey(t *testing.T) {
	for _, mode := range []ExpiryMode{HideExpired, DeleteExpired} {
		r := newRig(t, 1, 2)
		for n := range 10_000 {
			r.putSmall(n, startMs)
		}
		r.putSmall(7, 0)
		r.Expiry, r.NowMs = mode, startMs+1
		if key, ok := r.RandomKey(); !ok || string(key) != keyNumber(7) {
			t.Errorf("mode %d: got %q, %v", mode, key, ok)
		}
	}
}

func TestSweepFindsExactlyTheExpiredKeys(t *testing.T) {
	const keys, spanMs = 16_000, 1000
	r := newRig(t, 1, 2)
	later := func() int64 { return r.NowMs + r.random.Int64N(spanMs) }
	for n := range keys {
		r.putSmall(n, later())
	}
	r.fill(0, 100)
	for round := range 24 {
		r.NowMs += spanMs / 10
		for _, stripe := range []Stripes{1, 2} {
			for r.Sweep(stripe, 1+r.random.IntN(300)) {
				if round < 12 { // behind the sweep's cursor as well as ahead of it
					r.putSmall(100+r.random.IntN(keys), r.NowMs+r.random.Int64N(spanMs/10))
				}
			}
		}
		for n, h := range r.model {
			if r.HasPassed(h.expiresAtMs) {
				t.Fatalf("round %d left %.20q", round, n.key)
			}
		}
		if round%3 == 0 {
			r.verify()
		}
	}
	if r.Len() != 100 {
		t.Errorf("%d keys are left, want the 100 that never expire", r.Len())
	}
}

func TestSweepStopsNearItsBudget(t *testing.T) {
	const keys, budget = 5000, 50
	r := newRig(t, 1, 1)
	for n := range keys {
		r.putSmall(n, startMs)
	}
	r.NowMs++
	if more, swept := r.Sweep(1, budget), keys-r.Len(); !more || swept < budget || swept > 2*budget {
		t.Errorf("swept %d keys, more: %v", swept, more)
	}
}

func TestSweepComesBackForAKeyThatWasSetBehindItsCursor(t *testing.T) {
	r := newRig(t, 1, 1)
	r.fill(0, 8000)
	early := 0
	for r.space.Hash([]byte(keyNumber(early)))>>56 != 0 {
		early++
	}
	r.putSmall(-1, startMs)
	r.NowMs++
	for r.space.stripes[0].tables[0].expiries.cursor == 0 {
		r.Sweep(1, 1)
	}
	r.putSmall(early, r.NowMs)
	for range 2 {
		for r.Sweep(1, 1) {
			continue
		}
		r.NowMs++
	}
	if got := r.space.Census(0).ExpiringKeys; got != 0 {
		t.Errorf("%d expired keys are left", got)
	}
}
