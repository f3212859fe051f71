package watch

import "time"

// One failover is hurried. A thousand at once, as when a host dies, would then leave the sentinel too busy to finish any.

const (
	// maxAttempts is how many failovers one sentinel begins by itself at a time.
	maxAttempts = 16

	pausePerTroubled = 4 * time.Millisecond
	restPerSet       = 100 * time.Microsecond
)

// workload is counted at each tick.
type workload struct {
	troubled int // servers that fail their probes, or have yet to follow
	attempts int
}

func (w *Watcher) noteWorkload() {
	w.workload = workload{}
	for _, s := range w.sets {
		for _, v := range s.servers() {
			if v.fault != nil || v.isOwed {
				w.troubled++
			}
		}
		if s.isFailingOver {
			w.attempts++
		}
	}
}

// urgentInterval is the time between the probes of a server on which a failover may depend.
func (w *Watcher) urgentInterval() time.Duration {
	return max(urgentProbeInterval, time.Duration(w.troubled)*pausePerTroubled)
}

// rest follows whatever work goes through all the sets, however urgent the next round is.
func (w *Watcher) rest() time.Duration { return time.Duration(len(w.sets)) * restPerSet }
