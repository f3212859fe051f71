package transport

import "time"

// pacer moderates a busy loop's turns, as a network card does its interrupts.
//
// A loop that just keeps up with many clients serves one of them per turn, and
// spends a quarter of its time polling, sleeping and being woken. So while
// requests come thick, a short turn is followed by a pause in which more
// gather. Turns are spaced by at most an eighth of the time that a client takes
// from one request to its next, so a few eager clients are never made to wait.
type pacer struct {
	window      uint32
	windowStart time.Duration
	reads       int64
	clients     int64 // that were read in this window

	spacing   time.Duration // of turns, from the last window
	turnStart time.Duration
}

const (
	paceWindow     = 2 * time.Millisecond
	busyReadEvery  = 25 * time.Microsecond
	maxTurnSpacing = 120 * time.Microsecond

	// minPause is the kernel's default timer slack, which it adds to any sleep.
	minPause = 50 * time.Microsecond
)

// noteRead takes the window in which the client was last read, and updates it.
func (p *pacer) noteRead(lastWindow *uint32) {
	p.reads++
	if *lastWindow != p.window {
		*lastWindow = p.window
		p.clients++
	}
}

// pause returns how long to wait after a turn that has ended now.
func (p *pacer) pause(now time.Duration) time.Duration {
	if elapsed := now - p.windowStart; elapsed >= paceWindow {
		p.spacing = 0
		if p.reads >= int64(elapsed/busyReadEvery) {
			p.spacing = min(elapsed*time.Duration(p.clients)/time.Duration(p.reads)/8, maxTurnSpacing)
		}
		p.window, p.windowStart, p.reads, p.clients = p.window+1, now, 0, 0
	}
	pause := p.turnStart + p.spacing - now
	if pause < minPause {
		pause = 0
	}
	p.turnStart = now + pause
	return pause
}
