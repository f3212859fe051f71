package test

import (
	"os"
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
