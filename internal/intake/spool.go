package intake

import (
	"fmt"
	"io"
	"os"
	"sync"
)

// scratchFile has no name, so nothing is left behind however the process ends.
func scratchFile(dir string) (*os.File, error) {
	file, err := os.CreateTemp(dir, "redoubt-import-")
	if err != nil {
		return nil, fmt.Errorf("--spool-dir: %w", err)
	}
	return file, os.Remove(file.Name())
}

// spool is a pipe whose buffer is a file, so that its writer never waits for its reader.
type spool struct {
	mu            sync.Mutex
	changed       sync.Cond
	file          *os.File
	read, written int64
	isClosed      bool
}

func newSpool(file *os.File) *spool {
	s := &spool{file: file}
	s.changed.L = &s.mu
	return s
}

func (s *spool) Write(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	n, err := s.file.WriteAt(data, s.written)
	s.written += int64(n)
	s.changed.Signal()
	return n, err
}

func (s *spool) Read(buffer []byte) (int, error) {
	const keptBytes = 16 << 20
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.read == s.written && !s.isClosed {
		s.changed.Wait()
	}
	if s.isClosed {
		return 0, io.ErrClosedPipe
	}
	n, err := s.file.ReadAt(buffer[:min(int64(len(buffer)), s.written-s.read)], s.read)
	if s.read += int64(n); err == nil && s.read == s.written && s.read > keptBytes {
		s.read, s.written = 0, 0
		err = s.file.Truncate(0)
	}
	return n, err
}

func (s *spool) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.isClosed = true
	s.changed.Signal()
	_ = s.file.Close() // nothing in it is needed any more
}
