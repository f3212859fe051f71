package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	maxIncludeDepth = 16
	maxFiles        = 1000
)

// include loads the files that s names. As in Redis, a relative path starts
// from the dir given so far, and a pattern may match nothing.
func (l *loader) include(s *statement) error {
	pattern, err := s.text(oneWord)
	if err != nil {
		return err
	}
	paths := []string{resolve(l.config.Dir, pattern)}
	if isGlob(pattern) {
		if paths, err = expand(l.config.Dir, pattern); err != nil {
			return err
		}
	}
	for _, path := range paths {
		if err := l.loadFile(path); err != nil {
			return err
		}
	}
	return nil
}

var globEscaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`)

// expand matches a pattern as a shell does, which leaves out hidden files such
// as an editor's.
func expand(dir, pattern string) ([]string, error) {
	// Glob takes an unreadable directory for an empty one.
	if _, err := os.ReadDir(filepath.Dir(resolve(dir, pattern))); errors.Is(err, fs.ErrPermission) {
		return nil, err
	}
	isHidden := func(path string) bool { return strings.HasPrefix(filepath.Base(path), ".") }
	paths, err := filepath.Glob(resolve(globEscaper.Replace(dir), pattern))
	if !isHidden(pattern) {
		paths = slices.DeleteFunc(paths, isHidden)
	}
	return paths, err
}

func (l *loader) loadFile(path string) error {
	if l.filesRead++; l.filesRead > maxFiles {
		return fmt.Errorf("more than %d files are included", maxFiles)
	}
	if len(l.open) > maxIncludeDepth {
		return fmt.Errorf("includes are nested more than %d deep", maxIncludeDepth)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if slices.ContainsFunc(l.open, func(outer fs.FileInfo) bool { return os.SameFile(outer, info) }) {
		return fmt.Errorf("%s includes itself", path)
	}
	l.open = append(l.open, info)
	defer func() { l.open = l.open[:len(l.open)-1] }()
	return l.load(path, file)
}
