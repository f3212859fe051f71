package test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"redoubt/test/harness"
)

func dumpPath(server *harness.Server) string { return filepath.Join(server.Dir, "dump.rdb") }

func TestSaveRule(t *testing.T) {
	t.Parallel()
	server := harness.Start(t, "--appendonly", "no", "--save", "1 3")
	c := server.Connect()
	started := c.Must("LASTSAVE").Int()
	c.Must("SET", "a", "1")
	c.Must("SET", "b", "2")
	harness.Eventually(t, "the rule's second to pass", func() bool { return c.Must("TIME").Items[0].Int() > started+2 })
	if exists(t, dumpPath(server)) {
		t.Fatal("two changes set off a rule that needs three")
	}
	c.Must("SET", "c", "3")
	harness.Eventually(t, "the rule to save", func() bool { return c.Must("LASTSAVE").Int() > started })
	if n := c.InfoInt("rdb_changes_since_last_save"); n != 0 {
		t.Errorf("rdb_changes_since_last_save is %d", n)
	}
	server.Crash().Connect().Expect(`["1" "2" "3"]`, "MGET", "a", "b", "c")
}

func TestBackgroundSaveIsOfTheInstantOfItsReply(t *testing.T) {
	t.Parallel()
	server := harness.Start(t, "--appendonly", "no", "--save", "")
	c := server.Connect()
	c.Send("SET k saved\r\nBGSAVE\r\nSET k later\r\n")
	c.ExpectNext("+OK", "+Background saving started", "+OK")
	c.AwaitPersistence()
	server.Crash().Connect().Expect(`"saved"`, "GET", "k")
}

func TestFlushAllEmptiesTheDump(t *testing.T) {
	t.Parallel()
	server := harness.Start(t, "--appendonly", "no", "--save", "3600 1")
	server.Connect().Pipeline([][]string{{"SET", "k", "v"}, {"SAVE"}, {"FLUSHALL"}})
	server.Crash().Connect().Expect(":0", "DBSIZE")
}

func TestAppendOnlyNoKeepsOnlyWhatWasSaved(t *testing.T) {
	t.Parallel()
	server := harness.Start(t, "--appendonly", "no", "--save", "", "--dbfilename", "other.rdb")
	server.Connect().Must("SET", "unsaved", "1")
	if size := diskUsage(t, server.Dir); size > 4096 {
		t.Errorf("a cache wrote %d bytes: %v", size, listFiles(t, server.Dir))
	}
	c := server.Crash().Connect()
	c.Send("DBSIZE\r\nSET saved 1\r\nSAVE\r\nSET unsaved 1\r\n")
	c.ExpectNext(":0", "+OK", "+OK", "+OK")
	if !exists(t, filepath.Join(server.Dir, "other.rdb")) {
		t.Error("SAVE ignored dbfilename")
	}
	server.Crash().Connect().Expect(`["saved"]`, "KEYS", "*")
}

func TestTurningAppendOnlyOnLogsWhatIsThere(t *testing.T) {
	t.Parallel()
	server := harness.Start(t, "--appendonly", "no", "--appendfsync", "always", "--save", "")
	c := server.Connect()
	c.Must("RPUSH", "l", "before")
	c.Must("CONFIG", "SET", "appendonly", "yes")
	c.AwaitPersistence()
	c.Must("RPUSH", "l", "after")
	server.Flags = durable
	server.Crash().Connect().Expect(`["before" "after"]`, "LRANGE", "l", "0", "-1")
}

func TestFailingSnapshotsStopWritesUntilOneSucceeds(t *testing.T) {
	t.Parallel()
	server := harness.Start(t, "--appendonly", "no", "--save", "3600 1")
	c := server.Connect()
	c.Must("SET", "k", "v")
	harness.Check(t, os.MkdirAll(filepath.Join(dumpPath(server), "in the way"), 0o700))
	c.Must("BGSAVE")
	c.AwaitPersistence()
	if status, reply := c.Info("rdb_last_bgsave_status"), c.Do("SET", "k", "w"); status != "err" || !strings.HasPrefix(reply.Text, "MISCONF") {
		t.Fatalf("after a failed BGSAVE the status is %s, and SET says %v", status, reply)
	}
	c.Expect(`"v"`, "GET", "k")

	harness.Check(t, os.RemoveAll(dumpPath(server)))
	c.Must("SAVE")
	c.Expect("+OK", "SET", "k", "w")
}

func TestDamagedDumpIsRefusedAndKept(t *testing.T) {
	t.Parallel()
	server := harness.Start(t, "--appendonly", "no", "--save", "3600 1")
	server.Connect().Must("SET", "k", "precious")
	stop(t, server, "SHUTDOWN")
	damaged := strings.Replace(readFile(t, dumpPath(server)), "precious", "precioux", 1)
	writeFile(t, dumpPath(server), damaged)
	expectMentions(t, server.Refusal(), "checksum")
	if readFile(t, dumpPath(server)) != damaged {
		t.Error("the server changed the file that it refused")
	}
}
