package engine

import (
	"time"

	"redoubt/internal/command"
	"redoubt/internal/diagnosis"
)

// stopwatch times commands. Reading the clock costs a tenth of a GET, so a run
// of quick commands of one kind shares a reading, and each is charged the mean.
type stopwatch struct {
	started time.Time
	elapsed time.Duration // at the last reading

	run       *command.Request // the last of the run
	runCalls  int64
	runIsOpen bool
}

const (
	maxQuickArgs = 6

	// Below this threshold a run could pass it that none of its commands does.
	minSharedThreshold = time.Millisecond
)

func (w *worker) startClock() {
	w.started, w.elapsed = time.Now(), 0
	w.Keys.NowMs = w.started.UnixMilli()
}

// readClock returns the time since the last reading. For keys, time stands still in a transaction.
func (w *worker) readClock() (since time.Duration) {
	before := w.elapsed
	if w.elapsed = time.Since(w.started); !w.inTransaction {
		w.Keys.NowMs = (w.started.UnixNano() + int64(w.elapsed)) / int64(time.Millisecond)
	}
	return w.elapsed - before
}

func (w *worker) joinRun(request *command.Request) {
	isQuick := w.engine.traits[request.Spec.ID]&quick != 0 && len(request.Args) <= maxQuickArgs
	if w.run != nil && (!w.runIsOpen || !isQuick || w.run.Spec != request.Spec) {
		w.endRun()
	}
	threshold := w.settings.SlowLogThreshold
	w.run, w.runIsOpen = request, isQuick && (threshold < 0 || threshold >= minSharedThreshold)
	w.runCalls++
}

// dropRun leaves a command that has only blocked to be counted when it ends.
func (w *worker) dropRun() { w.run, w.runCalls = nil, 0 }

func (w *worker) endRun() {
	if w.run != nil {
		w.charge(w.run, w.runCalls, w.readClock())
		w.dropRun()
	}
}

func (w *worker) charge(request *command.Request, calls int64, took time.Duration) {
	e, spec, settings := w.engine, request.Spec, w.engine.Settings.Current() // which the command may have changed
	stats := w.tally.of(spec)
	stats.Calls += calls
	stats.Time += took
	if settings.LatencyTracking {
		w.tally.histogramOf(spec).Add(took/time.Duration(calls), calls)
	}
	if spec.Flags&command.Fast != 0 {
		e.Spikes.Note("fast-command", took, settings.LatencyThreshold)
	} else {
		e.Spikes.Note("command", took, settings.LatencyThreshold)
	}
	if threshold := settings.SlowLogThreshold; threshold >= 0 && took >= threshold && spec.Flags&command.SkipSlowLog == 0 {
		e.SlowLog.Add(diagnosis.SlowCommand{
			At: time.Now(), Took: took, Args: diagnosis.Abridge(redact(spec, request.Args)), Client: w.session.addr, Name: w.session.name,
		}, settings.SlowLogLength)
	}
}
