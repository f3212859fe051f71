package keyspace

import (
	"testing"

	"redoubt/internal/types"
)

func (r *rig) usage(key string) Usage {
	_, usage := r.Inspect([]byte(key))
	return usage
}

// Each is one command, on the key "k".
var uses = map[string]func(*View, []byte){
	"read":      func(v *View, k []byte) { v.Get(k) },
	"overwrite": func(v *View, k []byte) { v.Put(k, Value{Kind: types.String, Bytes: make([]byte, 5000)}) },
	"edit":      func(v *View, k []byte) { v.Put(k, v.Edit(k)) },
	"patch":     func(v *View, k []byte) { v.Get(k); v.Patch(k, 100, k) },
	"expire":    func(v *View, k []byte) { v.Get(k); v.SetExpiry(k, never) },
	"move": func(v *View, k []byte) {
		v.Get(k)
		v.Move(k, 0, []byte("other"))
		v.NoTouch = true
		v.Move([]byte("other"), 0, k)
	},
}

func TestEachCommandIsOneUseUnlessNoTouch(t *testing.T) {
	const idleMs = 10 * tickMs
	for what, use := range uses {
		after := func(order Order, noTouch bool) Usage {
			r := newRig(t, 1, 1)
			r.space.SetPolicy(Policy{Order: order})
			r.put("k", Value{Kind: types.String})
			r.Logged(0)
			r.NowMs, r.NoTouch = r.NowMs+idleMs, noTouch
			use(&r.View, []byte("k"))
			return r.usage("k")
		}
		if used, spared := after(LeastRecent, false).IdleMs, after(LeastRecent, true).IdleMs; used != 0 || spared != idleMs {
			t.Errorf("%s leaves %d ms of idleness, and %d under NoTouch", what, used, spared)
		}
		if used, spared := after(LeastFrequent, false).Frequency, after(LeastFrequent, true).Frequency; used != firstCount+1 || spared != firstCount {
			t.Errorf("%s leaves a frequency of %d, and %d under NoTouch", what, used, spared)
		}
	}
}

func TestFrequencyRisesSlowlyAndDecays(t *testing.T) {
	p := &Policy{LogFactor: 10, DecayMinutes: 2}
	c := tickClock(startMs) // as a key has that was made under another policy
	for range 10_000 {
		c = c.counted(startMs, p)
	}
	count := c.count(startMs, p)
	if count < 25 || count > 80 {
		t.Errorf("10,000 uses give a count of %d, want about 50", count)
	}
	if later, muchLater := c.count(startMs+6*minuteMs, p), c.count(startMs+600*minuteMs, p); later != count-3 || muchLater != 0 {
		t.Errorf("%d decays to %d and then %d", count, later, muchLater)
	}
	if got := countClock(startMs, 255).counted(startMs, &Policy{}).count(startMs, p); got != 255 {
		t.Errorf("the highest count becomes %d", got)
	}
}

func TestClocksSurviveWrappingAndAnEarlierNow(t *testing.T) {
	const dayMs = 24 * 60 * minuteMs
	for usedMs := int64(1_800_000_000_000); usedMs < 1_800_000_000_000+200*dayMs; usedMs += dayMs + 1 {
		for _, nowMs := range []int64{usedMs - 60*minuteMs, usedMs, usedMs + 89*dayMs} {
			ticks, counts := tickClock(usedMs).usedAtMs(nowMs), countClock(usedMs, 7).usedAtMs(nowMs)
			if ticks != usedMs/tickMs*tickMs || counts != usedMs/minuteMs*minuteMs {
				t.Fatalf("at %d, a use at %d reads as %d and %d", nowMs, usedMs, ticks, counts)
			}
		}
	}
}
