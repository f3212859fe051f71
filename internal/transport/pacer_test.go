package transport

import (
	"testing"
	"time"
)

func TestPacerPausesOnlyForABusyCrowd(t *testing.T) {
	for _, test := range []struct {
		clients   int
		readEvery time.Duration
		pauses    bool
	}{
		{clients: 50, readEvery: 15 * time.Microsecond, pauses: true},
		{clients: 8, readEvery: 15 * time.Microsecond},
		{clients: 1, readEvery: 15 * time.Microsecond},
		{clients: 50, readEvery: 100 * time.Microsecond},
	} {
		var p pacer
		var longest time.Duration
		windows := make([]uint32, test.clients)
		for read := range 1000 {
			p.noteRead(&windows[read%test.clients])
			now := time.Duration(read) * test.readEvery
			if now >= p.turnStart {
				longest = max(longest, p.pause(now))
			}
		}
		if longest > 0 != test.pauses || longest > maxTurnSpacing {
			t.Errorf("%+v: the longest pause was %v", test, longest)
		}
	}
}
