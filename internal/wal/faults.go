package wal

import (
	"cmp"
	"fmt"
	"sync"
)

type faultKind int

const (
	syncFault  faultKind = iota // lasts until the log has fresh files
	writeFault                  // lasts until the write is retried with success
	spareFault                  // lasts until a spare segment is ready
	faultKinds
)

var faultDescriptions = [faultKinds]string{
	syncFault:  "the log could not be made durable and must be rewritten",
	writeFault: "the log cannot be written",
	spareFault: "the log cannot reserve disk space",
}

type faults struct {
	mu     sync.Mutex
	byKind [faultKinds]error
}

// Fault returns why the log should be given no more writes, or nil. What it is
// given all the same is committed when that becomes possible.
func (l *Log) Fault() error {
	l.faults.mu.Lock()
	defer l.faults.mu.Unlock()
	return cmp.Or(l.faults.byKind[:]...)
}

// Broken reports that the log's files cannot be trusted with more frames, and
// that only Detach, Begin and Attach will mend it.
func (l *Log) Broken() bool { return l.fault(syncFault) != nil }

func (l *Log) fault(kind faultKind) error {
	l.faults.mu.Lock()
	defer l.faults.mu.Unlock()
	return l.faults.byKind[kind]
}

// setFault records the outcome of an operation, and returns it with its description.
func (l *Log) setFault(kind faultKind, err error) error {
	if err != nil {
		err = fmt.Errorf("%s: %w", faultDescriptions[kind], err)
	}
	l.faults.mu.Lock()
	changed := (err == nil) != (l.faults.byKind[kind] == nil)
	l.faults.byKind[kind] = err
	l.faults.mu.Unlock()
	if changed {
		l.options.OnFault()
	}
	return err
}

func (l *Log) clearFaults() {
	for kind := range faultKinds {
		_ = l.setFault(kind, nil)
	}
}
