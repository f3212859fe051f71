package store

import (
	"context"
	"errors"
	"time"
)

// Reasons why a snapshot was not started.
var (
	ErrSaveInProgress       = errors.New("a background save is in progress")
	ErrCompactionInProgress = errors.New("a compaction of the log is in progress")
	ErrLogOff               = errors.New("the log is off")
	ErrNotLoaded            = errors.New("the dataset is not loaded")
	ErrClosed               = errors.New("the store is closed")
)

type jobKind string

const (
	saving     jobKind = "save"
	retirement jobKind = "save that ends the log"
	compaction jobKind = "compaction"
	seeding    jobKind = "snapshot that starts the log"
	exporting  jobKind = "snapshot for a replica or a backup"
	replacing  jobKind = "full sync"
)

func (k jobKind) writesDump() bool { return k == saving || k == retirement }
func (k jobKind) writesBase() bool { return k == compaction || k == seeding }

// job is one snapshot, from its start until its files are in place.
type job struct {
	kind       jobKind
	requested  bool                        // by a user
	foreground bool                        // a caller waits for its result, and no other may cancel it
	work       func(context.Context) error // of an export or a replacement

	// These are as they were at the start.
	dumpName    string
	modeChanges int
	syncLog     bool
	started     time.Time

	changes int64 // at the pin
	cancel  context.CancelFunc
	pinned  chan struct{} // closed at the instant of a save
	done    chan struct{}
	err     error
}

// available returns why no snapshot may be started, whatever is running. The caller holds mu.
func (s *Store) available() error {
	switch {
	case s.closing.Err() != nil:
		return ErrClosed
	case !s.loaded:
		return ErrNotLoaded
	}
	return nil
}

// start runs j in the background. The caller holds mu, and nothing is running.
func (s *Store) start(j *job) {
	// While the files and the options disagree, any snapshot that can settle that does.
	switch {
	case j.kind == saving && s.needsRetirement():
		j.kind = retirement
	case j.kind == compaction && s.needsSeeding():
		j.kind = seeding
	}
	if j.kind.writesBase() {
		s.compactionScheduled = false
	} else if j.kind.writesDump() {
		s.saveScheduled = false
	}
	ctx, cancel := context.WithCancel(s.closing)
	j.cancel, j.pinned, j.done, j.started = cancel, make(chan struct{}), make(chan struct{}), time.Now()
	j.dumpName, j.modeChanges, j.syncLog = s.options.DBFilename, s.modeChanges, j.kind == saving && s.logIsSound()
	s.running = j
	s.goroutines.Go(func() {
		defer cancel()
		j.err = s.perform(ctx, j)
		s.mu.Lock()
		defer s.mu.Unlock()
		s.running = nil
		if j.err != nil && ctx.Err() != nil {
			s.reschedule(j)
		} else if j.work == nil {
			s.record(j)
		}
		s.updateRefusal()
		s.startPending()
		close(j.done)
	})
}

// await releases mu until j is done.
func (s *Store) await(j *job) error {
	s.waiters++
	s.mu.Unlock()
	<-j.done
	s.mu.Lock()
	s.waiters--
	return j.err
}

// runInTurn waits until nothing runs, and then runs a job if it is still wanted.
// yield sees each job that is in the way, and may cancel it or give up.
func (s *Store) runInTurn(j *job, wanted func() bool, yield func(running *job) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.startPending()
	for wanted() {
		if err := s.available(); err != nil {
			return err
		}
		if s.running == nil {
			s.start(j)
			return s.await(j)
		}
		if err := yield(s.running); err != nil {
			return err
		}
		_ = s.await(s.running)
	}
	return nil
}

func always() bool { return true }

// Save writes the dump file, and blocks until it is durable. It waits its turn
// behind a compaction, but a background save makes it return ErrSaveInProgress.
func (s *Store) Save() error {
	return s.runInTurn(&job{kind: saving, foreground: true}, always, func(running *job) error {
		if running.kind.writesDump() && !running.foreground {
			return ErrSaveInProgress
		}
		return nil
	})
}

// SaveNow is Save, but cancels a background snapshot, which starts again afterwards.
func (s *Store) SaveNow() error {
	return s.runInTurn(&job{kind: saving, foreground: true}, always, func(running *job) error {
		if !running.foreground {
			running.cancel()
		}
		return nil
	})
}

// Sync makes all that was appended durable. If the log is yet to be started or
// rewritten, that takes a snapshot, so the dataset must be able to write one.
func (s *Store) Sync() error {
	err := s.runInTurn(&job{kind: compaction, foreground: true}, func() bool { return s.loaded && s.needsSeeding() }, func(running *job) error {
		if running.kind != seeding && !running.foreground {
			running.cancel()
		}
		return nil
	})
	s.mu.Lock()
	hasLog := s.logIsTruth
	s.mu.Unlock()
	if err != nil || !hasLog {
		return err
	}
	if err := s.log.Sync(); s.Logging() {
		return err
	}
	return nil // the log was retired meanwhile
}

// StartSave starts a save in the background. During a compaction it either
// schedules one for afterwards or returns ErrCompactionInProgress. Behind
// replication it always schedules one.
func (s *Store) StartSave(schedule bool) (scheduled bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch err := s.available(); {
	case err != nil:
		return false, err
	case s.running == nil:
		s.start(&job{kind: saving, requested: true})
		return false, nil
	case s.running.kind.writesDump():
		return false, ErrSaveInProgress
	case s.running.kind.writesBase() && !schedule:
		return false, ErrCompactionInProgress
	}
	s.saveScheduled = true
	return true, nil
}

// AwaitSaveInstant returns once the running save, if any, can see no further change.
func (s *Store) AwaitSaveInstant() {
	s.mu.Lock()
	j := s.running
	s.mu.Unlock()
	if j != nil && j.kind.writesDump() {
		select {
		case <-j.pinned:
		case <-j.done:
		}
	}
}

// StartCompaction starts a compaction in the background, or schedules one for
// after the running save. It returns ErrLogOff if there is no log to compact.
func (s *Store) StartCompaction() (scheduled bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch err := s.available(); {
	case err != nil:
		return false, err
	case !s.options.AppendOnly:
		return false, ErrLogOff
	case s.running == nil:
		s.start(&job{kind: compaction, requested: true})
		return false, nil
	case s.running.kind.writesBase():
		return false, ErrCompactionInProgress
	}
	s.compactionScheduled = true
	return true, nil
}
