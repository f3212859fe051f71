package store

import (
	"slices"
	"time"
)

const (
	superviseInterval = 100 * time.Millisecond
	firstRetryDelay   = time.Second
	// Writes may be refused until a save or a seeding succeeds, so those retry soon.
	maxRetryDelay           = 8 * time.Second
	maxCompactionRetryDelay = 5 * time.Minute
)

// scheduler is the state that decides which snapshot comes next. Store.mu guards it.
type scheduler struct {
	running *job
	waiters int // callers that go before any background job

	saveScheduled, compactionScheduled bool

	saves, compactions outcomes
	transitions        outcomes // seedings and retirements
	lastSave           time.Time
	changesAtLastSave  int64
}

// outcomes is the history of one kind of job.
type outcomes struct {
	successes    int64
	failures     int64 // since the last success
	err          error
	lastDuration time.Duration
	retryAt      time.Time
}

func (o *outcomes) add(j *job, maxDelay time.Duration) {
	o.err, o.lastDuration = j.err, time.Since(j.started)
	if j.err == nil {
		o.successes, o.failures, o.retryAt = o.successes+1, 0, time.Time{}
		return
	}
	o.retryAt = time.Now().Add(min(firstRetryDelay<<min(o.failures, 16), maxDelay))
	o.failures++
}

func (o *outcomes) mayRetry() bool { return !time.Now().Before(o.retryAt) }

func (s *Store) logIsSound() bool      { return s.logIsTruth && !s.log.Broken() }
func (s *Store) needsSeeding() bool    { return s.options.AppendOnly && !s.logIsSound() }
func (s *Store) needsRetirement() bool { return !s.options.AppendOnly && s.Logging() }

func (s *Store) record(j *job) {
	if j.err != nil {
		s.logger.Error("A "+string(j.kind)+" failed", "cause", j.err)
	} else {
		s.logger.Info("Finished a "+string(j.kind), "took", time.Since(j.started).Round(time.Millisecond))
	}
	if j.kind == seeding || j.kind == retirement {
		s.transitions.add(j, maxRetryDelay)
	}
	switch {
	case j.kind == seeding && j.foreground && j.err == nil:
		s.compactions.err = nil // a first start is not a rewrite
	case j.kind.writesBase():
		s.compactions.add(j, maxCompactionRetryDelay)
	case j.err == nil:
		s.saves.add(j, maxRetryDelay)
		s.lastSave, s.changesAtLastSave = time.Now(), j.changes
	case !j.foreground: // else the caller has the error, and writes go on, as in Redis
		s.saves.add(j, maxRetryDelay)
	}
}

// reschedule remembers a cancelled job. Automatic ones come due again by themselves.
func (s *Store) reschedule(j *job) {
	if j.requested && j.kind.writesBase() {
		s.compactionScheduled = true
	} else if j.requested {
		s.saveScheduled = true
	}
}

func (s *Store) idle() bool { return s.running == nil && s.waiters == 0 && s.available() == nil }

// startPending starts a job that is owed, if any. The caller holds mu.
func (s *Store) startPending() {
	s.compactionScheduled = s.compactionScheduled && s.options.AppendOnly
	switch {
	case !s.idle():
	case s.needsSeeding() && s.transitions.mayRetry(), s.compactionScheduled:
		s.start(&job{kind: compaction, requested: s.compactionScheduled})
	case s.needsRetirement() && s.transitions.mayRetry(), s.saveScheduled:
		s.start(&job{kind: saving, requested: s.saveScheduled})
	}
}

// supervise starts the jobs that come due with time.
func (s *Store) supervise() {
	ticker := time.NewTicker(superviseInterval)
	defer ticker.Stop()
	for {
		select {
		case <-s.closing.Done():
			return
		case <-ticker.C:
		}
		s.makeRoom()
		changes := s.dataset.Changes()
		s.mu.Lock()
		s.startPending()
		switch {
		case !s.idle():
		case s.saveIsDue(changes - s.changesAtLastSave):
			s.start(&job{kind: saving})
		case s.compactionIsDue():
			s.start(&job{kind: compaction})
		}
		s.mu.Unlock()
	}
}

func (s *Store) saveIsDue(unsavedChanges int64) bool {
	elapsedSeconds := int64(time.Since(s.lastSave) / time.Second)
	// While writes are refused, no rule may ever be met.
	return s.saves.mayRetry() && (s.stoppedBySave() || slices.ContainsFunc(s.options.SaveRules, func(rule SaveRule) bool {
		return unsavedChanges >= rule.Changes && elapsedSeconds >= rule.Seconds
	}))
}

func (s *Store) compactionIsDue() bool {
	if !s.options.AppendOnly || s.options.CompactPercent <= 0 || !s.logIsSound() || !s.compactions.mayRetry() {
		return false
	}
	logBytes := int64(s.log.Committed() - s.base.position)
	return logBytes > 0 && s.base.sizeBytes+logBytes >= s.options.CompactMinBytes &&
		100*float64(logBytes) >= float64(s.options.CompactPercent)*float64(s.base.sizeBytes)
}
