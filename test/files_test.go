package test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"redoubt/test/harness"
)

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	harness.Check(t, err)
	return string(text)
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	harness.Check(t, os.WriteFile(path, []byte(text), 0o600))
}

func exists(t *testing.T, path string) bool {
	t.Helper()
	_, err := os.Lstat(path)
	if !errors.Is(err, fs.ErrNotExist) {
		harness.Check(t, err)
	}
	return err == nil
}

// listFiles returns the size of each file under dir, by path.
func listFiles(t *testing.T, dir string) map[string]int64 {
	t.Helper()
	sizes := map[string]int64{}
	harness.Check(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if errors.Is(err, fs.ErrNotExist) { // A running server may remove files.
			return nil
		}
		if err == nil && !info.IsDir() {
			sizes[path] = info.Size()
		}
		return err
	}))
	return sizes
}

func diskUsage(t *testing.T, dir string) (bytes int64) {
	t.Helper()
	for _, size := range listFiles(t, dir) {
		bytes += size
	}
	return bytes
}

// expectMentions checks a message for the facts that a reader needs, in any case.
func expectMentions(t *testing.T, message string, facts ...string) {
	t.Helper()
	for _, fact := range facts {
		if !strings.Contains(strings.ToLower(message), strings.ToLower(fact)) {
			t.Errorf("there is no %q in:\n%s", fact, message)
		}
	}
}
