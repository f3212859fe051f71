package config

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"redoubt/internal/glob"
)

// Live is the configuration of a running server. It is safe for concurrent use.
type Live struct {
	current  atomic.Pointer[Config]
	file     string
	startDir string // where the file's relative paths start

	rewriting sync.Mutex // apart from mu, so that Set never waits for the disk

	mu      sync.Mutex // orders changes
	ignored []string
}

// Current returns the settings now in force.
func (l *Live) Current() *Config { return l.current.Load() }

// Level makes Live a slog.Leveler that follows loglevel.
func (l *Live) Level() slog.Level { return l.Current().LogLevel }

// File returns the absolute path of the config file, or "" if there is none.
func (l *Live) File() string { return l.file }

// Ignored names, once each, the directives given so far that have no effect.
func (l *Live) Ignored() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.ignored)
}

// Get answers CONFIG GET with name, value, name, value and so on. As in Redis,
// a name given in full comes back in the caller's own case.
func (l *Live) Get(patterns ...string) []string {
	c := l.Current()
	var pairs []string
	seen := make(map[string]bool)
	add := func(name string, d *directive) {
		if lower := strings.ToLower(name); !seen[lower] {
			seen[lower] = true
			pairs = append(pairs, name, c.texts[d])
		}
	}
	for _, pattern := range patterns {
		if !isGlob(pattern) {
			if d := byName[strings.ToLower(pattern)]; d != nil {
				add(pattern, d)
			}
			continue
		}
		compiled := []byte(pattern)
		for _, d := range table {
			for _, name := range d.names() {
				if !d.is(unlisted) && glob.MatchFold(compiled, []byte(name)) {
					add(name, d)
				}
			}
		}
	}
	return pairs
}

func isGlob(pattern string) bool { return strings.ContainsAny(pattern, "*?[") }

// Set answers CONFIG SET, given name, value, name, value and so on. It changes
// every directive or none. Its errors are Redis's, without the "ERR " prefix.
//
// If an implemented directive changes, apply (unless nil) sees the new settings
// while Current still returns the old ones, and may refuse them. It must not
// call Set or Ignored.
//
// Set returns the names that it added to Ignored, for the log.
func (l *Live) Set(pairs []string, apply func(next *Config) error) (newlyIgnored []string, err error) {
	return l.set(pairs, protected, apply)
}

// SetProtected is Set for a client to whom enable-protected-configs applies.
func (l *Live) SetProtected(pairs []string, apply func(next *Config) error) (newlyIgnored []string, err error) {
	return l.set(pairs, 0, apply)
}

func (l *Live) set(pairs []string, barred trait, apply func(next *Config) error) (newlyIgnored []string, err error) {
	directives, err := settable(pairs, barred)
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()

	previous := l.Current()
	next := previous.clone()
	var firstChanged string
	for i, d := range directives {
		if err := d.assign(next, pairs[2*i+1]); err != nil {
			return nil, setFailed(strings.ToLower(pairs[2*i]), err)
		}
		if d.is(reread) {
			next.TLS.Rereads++
		}
		if d.class == classImplemented && (next.texts[d] != previous.texts[d] || d.is(reread)) {
			firstChanged = cmp.Or(firstChanged, d.name)
		}
	}
	if firstChanged != "" && apply != nil {
		if err := apply(next); err != nil {
			if blamed, ok := errors.AsType[*Fault](err); ok {
				firstChanged = blamed.Directive
			}
			return nil, setFailed(firstChanged, err)
		}
	}
	l.current.Store(next)
	return l.noteIgnored(directives), nil
}

// Fault is an error of Set's apply that knows which directive is its cause.
type Fault struct {
	Directive string
	Reason    string
}

func (f *Fault) Error() string { return f.Reason }

// settable looks up the directives that pairs name.
func settable(pairs []string, barred trait) ([]*directive, error) {
	if len(pairs)%2 != 0 {
		return nil, errors.New("syntax error")
	}
	var directives []*directive
	for pair := range slices.Chunk(pairs, 2) {
		name := pair[0]
		d := byName[strings.ToLower(name)]
		switch {
		case d == nil:
			return nil, redisError("Unknown option or number of arguments for CONFIG SET - '" + name + "'")
		case d.is(immutable):
			return nil, setFailed(name, errors.New("can't set immutable config"))
		case d.is(barred):
			return nil, setFailed(name, errors.New("can't set protected config"))
		case slices.Contains(directives, d):
			return nil, setFailed(name, errors.New("duplicate parameter"))
		}
		directives = append(directives, d)
	}
	return directives, nil
}

func setFailed(name string, cause error) error {
	return fmt.Errorf("CONFIG SET failed (possibly related to argument '%s') - %w", name, cause)
}

func (l *Live) noteIgnored(given []*directive) (added []string) {
	for _, d := range given {
		if d.class == classIgnored && !slices.Contains(l.ignored, d.name) {
			l.ignored, added = append(l.ignored, d.name), append(added, d.name)
		}
	}
	return added
}
