package diagnosis

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func TestPercentilesAreAtMostAnEighthTooHigh(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	var halves [2]Histogram
	all := make([]time.Duration, 1000)
	for i := range all {
		all[i] = time.Duration(rng.Int64N(1 << (1 + rng.IntN(39))))
		halves[i%2].Add(all[i], 1)
	}
	slices.Sort(all)
	halves[0].Merge(&halves[1])
	for percent := 1; percent <= 100; percent++ {
		if got, want := halves[0].Percentile(float64(percent)), all[10*percent-1]; got < want || got > want+want/8 {
			t.Errorf("p%d is %v, want %v", percent, got, want)
		}
	}
}

func TestSpikesKeepTheWorstOfEachRecentSecond(t *testing.T) {
	var s Spikes
	s.Note("quick", time.Millisecond, time.Second)
	s.Note("unwatched", time.Second, 0)
	for second := range int64(2 * maxSpikes) {
		s.add("event", Spike{second, time.Duration(1000 - second)})
		s.add("event", Spike{second, 1})
	}
	all := s.All()
	if got := all["event"]; len(all) != 1 || len(got.Spikes) != maxSpikes || got.Spikes[0] != (Spike{maxSpikes, 1000 - maxSpikes}) || got.Worst != 1000 {
		t.Errorf("got %v", all)
	}
	if s.Reset("other") != 0 || s.Reset() != 1 {
		t.Error("Reset miscounts")
	}
}
