package test

import (
	"archive/zip"
	"os"
	"testing"

	"redoubt/test/harness"
)

// The archive is a data folder in format 1, with every type in its snapshot and
// in its log. It must never be made again: every later release has to open it.
func TestFormat1Opens(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	archive, err := zip.OpenReader("testdata/format1.zip")
	harness.Check(t, err)
	server := harness.Subject(t).New(t)
	harness.Check(t, os.CopyFS(server.Dir, archive))
	harness.Check(t, archive.Close())

	c := server.Start().Connect()
	for _, db := range []string{"0", "1"} { // from the snapshot, and from the log
		c.Must("SELECT", db)
		c.Expect(":10", "DBSIZE")
		c.Expect(`"text"`, "GET", "string")
		c.Expect(":4102444800", "EXPIRETIME", "string")
		c.Expect(`["a" "b"]`, "LRANGE", "list", "0", "-1")
		c.Expect(`["1" "2"]`, "SMEMBERS", "set")
		c.Expect(`["m" "1.5"]`, "ZRANGE", "zset", "0", "-1", "WITHSCORES")
		c.Expect(`["f" "v"]`, "HGETALL", "hash")
		c.Expect("[:4102444800]", "HEXPIRETIME", "timed", "FIELDS", "1", "f")
		c.Expect(`[["1-1" ["f" "v"]]]`, "XRANGE", "stream", "-", "+")
		c.Expect(`[:1 "1-1" "1-1" [["reader" "1"]]]`, "XPENDING", "stream", "group")
		c.Expect(":3", "PFCOUNT", "hll")
		c.Expect("[:1 :0]", "BF.MEXISTS", "bloom", "in", "out")
		c.Expect(`"2"`, "GET", "counter")
	}
}
