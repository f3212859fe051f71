package test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"redoubt/test/harness"
)

func asAppendOnly(lines ...string) (text string) {
	for _, line := range lines {
		text += harness.Encode(strings.Split(line, " ")...)
	}
	return text
}

// givenAppendOnlyFile prepares our server in a dir as Redis left it before version 7.
func givenAppendOnlyFile(t *testing.T, text string, flags ...string) *harness.Server {
	t.Helper()
	harness.RedoubtOnly(t)
	ours := harness.Subject(t).New(t, flags...)
	writeFile(t, filepath.Join(ours.Dir, "appendonly.aof"), text)
	return ours
}

func TestCommandsOfOldReleasesAreImported(t *testing.T) {
	t.Parallel()
	ours := givenAppendOnlyFile(t, asAppendOnly(
		"SET a v", "EXPIRE a 5000", "SETEX b 5000 v", "PSETEX c 5000000 v", "set d v ex 5000",
		"SET gone 1", "EXPIREAT gone 1000", "INCR gone", "HMSET h f v", "RPUSH l x y", "RPOPLPUSH l l", "GETSET s v",
		"SCRIPT LOAD return", "SCRIPT FLUSH",
		"SELECT 2", "XADD empty MAXLEN 0 0-1 x y", "XSETID empty 5-5", "XGROUP CREATE empty g 5-5",
	)).Start()
	c := ours.Connect()
	for _, key := range []string{"a", "b", "c", "d"} {
		if seconds := c.Must("TTL", key).Int(); seconds < 4000 || seconds > 5000 {
			t.Errorf("%s lasts %d seconds", key, seconds)
		}
	}
	c.Send("EXISTS gone\r\nHGET h f\r\nLRANGE l 0 -1\r\nGET s\r\nSELECT 2\r\nXLEN empty\r\nXGROUP DESTROY empty g\r\n")
	c.ExpectNext(":0", `"v"`, `["y" "x"]`, `"v"`, "+OK", ":0", ":1")
	want := ours.Dataset()
	ours.Crash().ExpectDataset(want, "after a restart, which must not count the times anew")
}

func TestAPreambleLendsUsNoHistory(t *testing.T) {
	t.Parallel()
	redis := harness.Redis(t).New(t, "--save", "", "--repl-diskless-sync", "no").Start()
	replica := harness.Redis(t).New(t, "--replicaof", "127.0.0.1", fmt.Sprint(redis.Port)).Start().Connect()
	harness.Eventually(t, "a history", func() bool { return replica.Info("master_link_status") == "up" })
	c := redis.Connect()
	c.Pipeline([][]string{{"SELECT", "3"}, {"SET", "k", "in 3"}, {"SAVE"}})
	id, preamble := c.Info("master_replid"), readFile(t, dumpPath(redis))
	expectMentions(t, preamble, id)

	ours := givenAppendOnlyFile(t, preamble+asAppendOnly("SET k 0"), "--appendonly", "no").Start()
	c = ours.Connect()
	c.Send("GET k\r\nSELECT 3\r\nGET k\r\n")
	if c.ExpectNext(`"0"`, "+OK", `"in 3"`); strings.Contains(c.Must("INFO", "replication").Text+readFile(t, dumpPath(ours)), id) {
		t.Error("the server claims the history of the preamble, which its data has left")
	}
	expectMentions(t, givenAppendOnlyFile(t, preamble[:len(preamble)-3]).Refusal(), "appendonly.aof", "RDB offset")
}

func TestAnUnfinishedWriteIsLeftOutOfAnImport(t *testing.T) {
	t.Parallel()
	whole := asAppendOnly("SET k whole")
	for name, tail := range map[string]string{"command": asAppendOnly("SET k cut")[:20], "transaction": asAppendOnly("MULTI", "SET k cut")} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ours := givenAppendOnlyFile(t, whole+tail, "--aof-load-truncated", "no")
			expectMentions(t, ours.Refusal(), fmt.Sprint("appendonly.aof: offset ", len(whole)), "aof-load-truncated")
			ours.Flags = nil
			ours.Start().Connect().Expect(`"whole"`, "GET", "k")
			if expectMentions(t, ours.Output(), "unfinished write"); readFile(t, filepath.Join(ours.Dir, "appendonly.aof")) != whole+tail {
				t.Error("the import changed the file")
			}
		})
	}
}

func TestWhatCannotBeImportedIsRefusedByFileAndOffset(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ before, bad, cause string }{
		"unknown command": {"SET a 1", asAppendOnly("JSON.SET k $ 1"), "JSON.SET"},
		"script":          {"SET a 1", asAppendOnly("EVAL return 0"), "in place of its effects"},
		"failing command": {"SET a 1", asAppendOnly("LPUSH a 1"), "WRONGTYPE"},
		"high database":   {"SET a 1", asAppendOnly("SELECT 16"), "databases"},
		"wrong length":    {"SET a 1", "*2\r\n$3\r\nDEL\r\n$91\r\na\r\n", "damaged"},
		"zeros":           {"SET a 1", "\x00\x00\x00", "damaged"},
		"damaged EXEC":    {"MULTI", asAppendOnly("EXEB"), "EXEB"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			before, after := asAppendOnly(test.before), asAppendOnly("SET z 26")
			ours := givenAppendOnlyFile(t, before+test.bad+after)
			expectMentions(t, ours.Refusal(), fmt.Sprint("appendonly.aof: offset ", len(before)), test.cause)

			// A refusal does not use up the first start.
			harness.Check(t, os.WriteFile(filepath.Join(ours.Dir, "appendonly.aof"), []byte(after), 0o600))
			ours.Start().Connect().Expect(`["z"]`, "KEYS", "*")
		})
	}
}
