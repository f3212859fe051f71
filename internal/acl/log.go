package acl

import (
	"slices"
	"strings"
	"sync"
	"time"
)

// A denial joins an entry like it that is among the latest few, and recent.
const (
	groupingDepth  = 10
	groupingWindow = time.Minute
)

// MaxLoggedBytes is how much an entry keeps of a name, since the client who was denied chose it.
const MaxLoggedBytes = 4096

// Denial is what entries of the log are grouped by.
type Denial struct {
	Reason   Reason
	Context  string // "toplevel" or "multi"
	Object   string // the command, the key or the channel
	Username string
}

// Entry is a denial, with how often and when it happened.
type Entry struct {
	Denial
	ID, Count        int64
	Client           string // the latest one
	Created, Updated time.Time
}

// Log is the latest denials, and a count of all. It is safe for concurrent use.
type Log struct {
	mu      sync.Mutex
	entries []Entry // the latest last
	nextID  int64
	counts  [reasons]int64
}

// Add records a denial, and keeps at most limit entries.
func (l *Log) Add(denial Denial, client string, now time.Time, limit int) {
	for _, name := range []*string{&denial.Object, &denial.Username} {
		*name = strings.Clone((*name)[:min(len(*name), MaxLoggedBytes)])
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.counts[denial.Reason]++
	entry, found := l.take(denial, now)
	if !found {
		entry = Entry{Denial: denial, ID: l.nextID, Created: now}
		l.nextID++
	}
	entry.Count, entry.Client, entry.Updated = entry.Count+1, client, now
	l.entries = append(l.entries, entry)
	excess := max(len(l.entries)-limit, 0)
	clear(l.entries[:excess])
	l.entries = l.entries[excess:]
}

func (l *Log) take(denial Denial, now time.Time) (entry Entry, found bool) {
	for at := len(l.entries) - 1; at >= max(len(l.entries)-groupingDepth, 0); at-- {
		if entry = l.entries[at]; entry.Denial == denial && now.Sub(entry.Updated) <= groupingWindow {
			l.entries = slices.Delete(l.entries, at, at+1)
			return entry, true
		}
	}
	return Entry{}, false
}

// Latest returns up to count entries, the latest first.
func (l *Log) Latest(count int) []Entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	latest := slices.Clone(l.entries[len(l.entries)-min(count, len(l.entries)):])
	slices.Reverse(latest)
	return latest
}

// Clear forgets the entries, but not the counts.
func (l *Log) Clear() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries = nil
}

// Count returns how many denials there have been for a reason.
func (l *Log) Count(reason Reason) int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.counts[reason]
}

// ResetCounts starts the counts again from zero.
func (l *Log) ResetCounts() {
	l.mu.Lock()
	defer l.mu.Unlock()
	clear(l.counts[:])
}
