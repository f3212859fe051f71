package diagnosis

import (
	"maps"
	"slices"
	"sync"
	"time"
)

const maxSpikes = 160

// Spike is the longest that an event took within one second.
type Spike struct {
	UnixSecond int64
	Took       time.Duration
}

// Series is the latest spikes of one event, oldest first.
type Series struct {
	Spikes []Spike
	Worst  time.Duration // ever
}

// Spikes is the history of events that took long. The zero value is ready for use.
type Spikes struct {
	mu      sync.Mutex
	byEvent map[string]Series
}

// Note records an event, if there is a threshold and it took that long.
func (s *Spikes) Note(event string, took, threshold time.Duration) {
	if threshold > 0 && took >= threshold {
		s.add(event, Spike{time.Now().Unix(), took})
	}
}

func (s *Spikes) add(event string, spike Spike) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byEvent == nil {
		s.byEvent = make(map[string]Series)
	}
	series := s.byEvent[event]
	if last := len(series.Spikes) - 1; last >= 0 && series.Spikes[last].UnixSecond == spike.UnixSecond {
		series.Spikes[last].Took = max(series.Spikes[last].Took, spike.Took)
	} else {
		series.Spikes = append(series.Spikes[max(0, len(series.Spikes)-maxSpikes+1):], spike)
	}
	series.Worst = max(series.Worst, spike.Took)
	s.byEvent[event] = series
}

// All returns a copy of every series, by event.
func (s *Spikes) All() map[string]Series {
	s.mu.Lock()
	defer s.mu.Unlock()
	all := maps.Clone(s.byEvent)
	for event, series := range all {
		all[event] = Series{slices.Clone(series.Spikes), series.Worst}
	}
	return all
}

// Reset forgets some events, or all if none is named, and counts those that had spikes.
func (s *Spikes) Reset(events ...string) (forgotten int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := len(s.byEvent)
	maps.DeleteFunc(s.byEvent, func(event string, _ Series) bool { return len(events) == 0 || slices.Contains(events, event) })
	return before - len(s.byEvent)
}
