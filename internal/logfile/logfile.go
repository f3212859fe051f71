// Package logfile opens the server's log.
//
// Records are slog's key=value lines, which quote whatever a user supplied, so
// no key or client name can forge a line.
//
// Before each record the path is checked to still name the open file, so
// logrotate needs neither a signal nor copytruncate. Opening the file for each
// record, as Redis does, would fail just when the process has run out of
// descriptors and has most to say.
package logfile

import (
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"sync"
)

// Open returns a logger that appends to the file at path, or writes to standard
// output if path is empty. Level is consulted for every record. Closing never
// closes standard output.
func Open(path string, level slog.Leveler) (*slog.Logger, io.Closer, error) {
	var out io.WriteCloser = keptOpen{os.Stdout}
	if path != "" {
		file := &follower{path: path}
		if err := file.reopen(); err != nil {
			return nil, nil, fmt.Errorf("logfile: %w", err)
		}
		out = file
	}
	return slog.New(slog.NewTextHandler(out, &slog.HandlerOptions{Level: level})), out, nil
}

type keptOpen struct{ io.Writer }

func (keptOpen) Close() error { return nil }

// A follower appends to whichever file has a given path.
type follower struct {
	path string

	mu       sync.Mutex
	file     *os.File // nil once closed
	identity fs.FileInfo
}

func (f *follower) Write(record []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.file == nil {
		return 0, fs.ErrClosed
	}
	if info, err := os.Stat(f.path); err != nil || !os.SameFile(info, f.identity) {
		_ = f.reopen() // on failure the old file is better than none
	}
	return f.file.Write(record)
}

func (f *follower) reopen() error {
	file, err := os.OpenFile(f.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o640)
	if err != nil {
		return err
	}
	identity, err := file.Stat()
	if err != nil {
		_ = file.Close()
		return err
	}
	if f.file != nil {
		_ = f.file.Close()
	}
	f.file, f.identity = file, identity
	return nil
}

func (f *follower) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	file := f.file
	f.file = nil
	return file.Close()
}
