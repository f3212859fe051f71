package alert

import (
	"log/slog"
	"time"
)

// Job is a script that runs or waits to.
type Job struct {
	Args []string      // the path first
	PID  int           // zero unless it runs
	Time time.Duration // for which it has run, or has yet to wait
	Runs int           // so far, with the one under way
}

// Scripts runs the operator's scripts.
type Scripts struct{}

// NewScripts returns a queue that runs until Stop.
func NewScripts(*slog.Logger) *Scripts { return new(Scripts) }

// Run queues a script, and never waits.
func (s *Scripts) Run(path string, args ...string) {}

// Pending returns the jobs, oldest first.
func (s *Scripts) Pending() []Job { return nil }

// Stop ends the scripts that run.
func (s *Scripts) Stop() {}
