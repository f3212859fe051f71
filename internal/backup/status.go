package backup

import (
	"cmp"
	"sync"
	"time"
)

// task is one of an Archiver's jobs. They fail and recover apart from each other.
type task int

const (
	logTask task = iota
	sessionTask
	snapshotTask
	upkeepTask
	taskCount
)

type failures struct {
	failuresMu sync.Mutex
	byTask     [taskCount]error
}

// report logs only the start and the end of a failure, however often it is retried.
func (a *Archiver) report(of task, err error) {
	a.failuresMu.Lock()
	previous := a.byTask[of]
	a.byTask[of] = err
	isWell := cmp.Or(a.byTask[:]...) == nil
	a.failuresMu.Unlock()
	switch {
	case err != nil && previous == nil:
		a.Logger.Warn("A step of the backup has failed", "cause", err)
	case previous != nil && isWell:
		a.Logger.Info("The backup works again")
	}
}

func (f *failures) failure(tasks ...task) error {
	f.failuresMu.Lock()
	defer f.failuresMu.Unlock()
	for _, of := range tasks {
		if err := f.byTask[of]; err != nil {
			return err
		}
	}
	return nil
}

// Status is what an Archiver has achieved since it was made.
type Status struct {
	// IsStandby is for a Roster that has no shard to archive.
	IsStandby bool
	// Name is that of the backup being extended. Without one, From and To are zero.
	Name     string
	From, To Point
	// Lag is the age of the oldest write that may not be archived.
	Lag               time.Duration
	UploadingSnapshot bool
	SnapshotBytes     int64 // uploaded in all
	Err               error // until its cause is mended
}

// Status never waits for the destination.
func (a *Archiver) Status() Status {
	s := Status{
		UploadingSnapshot: a.uploadingSnapshot.Load(), SnapshotBytes: a.uploadedBytes.Load(),
		Err: a.failure(logTask, sessionTask, snapshotTask, upkeepTask),
	}
	behindSince := a.created
	if t := a.current.Load(); t != nil {
		s.Name, s.From = t.folder, t.from
		s.To, behindSince, _ = t.state()
	}
	if !behindSince.IsZero() {
		s.Lag = max(0, time.Since(behindSince))
	}
	return s
}
