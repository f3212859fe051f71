package test

import (
	"path/filepath"
	"strings"
	"testing"

	"redoubt/test/harness"
)

// segmentWith returns the path and the contents of the log segment that holds text.
func segmentWith(t *testing.T, server *harness.Server, text string) (path, contents string) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(server.Dir, "redoubt-data", "*.log"))
	harness.Check(t, err)
	for _, path := range paths {
		if contents := readFile(t, path); strings.Contains(contents, text) {
			return path, contents
		}
	}
	t.Fatalf("none of %q holds %q", paths, text)
	return "", ""
}

func TestTornTailIsCutAndKept(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	server := harness.Start(t)
	server.Connect().Must("SET", "k", "acknowledged")
	server.Kill()
	const junk, frameHeaderBytes = "half of a write", 44
	path, contents := segmentWith(t, server, "acknowledged")
	end := len(strings.TrimRight(contents, "\x00")) + frameHeaderBytes
	writeFile(t, path, contents[:end]+junk+contents[end+len(junk):])

	c := server.Start().Connect()
	c.Expect(`"acknowledged"`, "GET", "k")
	expectMentions(t, server.Output(), "torn tail")
	kept, err := filepath.Glob(path + ".torn-*")
	if err != nil || len(kept) != 1 || !strings.Contains(readFile(t, kept[0]), junk) {
		t.Errorf("the junk was not kept: %q, %v", kept, err)
	}
	c.Must("SET", "later", "1")
	server.Crash().Connect().Expect(":2", "DBSIZE")
}

func TestDamageToSyncedDataIsRefused(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	server := harness.Start(t, "--save", "")
	c := server.Connect()
	c.Must("SET", "first", "precious")
	c.Must("SET", "second", "2")
	server.Kill()
	path, contents := segmentWith(t, server, "precious")
	damaged := strings.Replace(contents, "precious", "precioux", 1)
	writeFile(t, path, damaged)

	expectMentions(t, server.Refusal(), "damaged", filepath.Base(path))
	if readFile(t, path) != damaged {
		t.Error("the server changed the file that it refused")
	}
}
