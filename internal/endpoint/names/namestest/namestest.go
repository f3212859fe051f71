// Package namestest has a directory and a log for the tests of DNS.
package namestest

import (
	"log/slog"
	"strings"
	"sync"

	"redoubt/internal/endpoint"
)

// Directory says what it was last told.
type Directory struct {
	mu       sync.Mutex
	services []endpoint.Service
	changed  chan struct{}
}

// NewDirectory returns one with some services.
func NewDirectory(services ...endpoint.Service) *Directory {
	return &Directory{services: services, changed: make(chan struct{})}
}

// Decide replaces the services, and announces that.
func (d *Directory) Decide(services ...endpoint.Service) {
	d.mu.Lock()
	defer d.mu.Unlock()
	close(d.changed)
	d.services, d.changed = services, make(chan struct{})
}

// Notice replaces the services unannounced, as a silence does.
func (d *Directory) Notice(services ...endpoint.Service) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.services = services
}

// Services implements endpoint.Directory.
func (d *Directory) Services() []endpoint.Service {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.services
}

// Changed implements endpoint.Directory.
func (d *Directory) Changed() <-chan struct{} {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.changed
}

// Service takes lists of addresses with spaces between them. This node speaks for it.
func Service(name, primaries, replicas string) endpoint.Service {
	return endpoint.Service{Name: name, Primaries: strings.Fields(primaries), Replicas: strings.Fields(replicas), Speaks: true}
}

// Log keeps what is logged.
type Log struct {
	mu   sync.Mutex
	text []byte
}

// Logger returns one that writes to the log.
func (l *Log) Logger() *slog.Logger { return slog.New(slog.NewTextHandler(l, nil)) }

func (l *Log) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.text = append(l.text, line...)
	return len(line), nil
}

func (l *Log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return string(l.text)
}
