package test

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"redoubt/test/harness"
)

func TestClusterIsRestoredToBeforeAFlush(t *testing.T) {
	t.Parallel()
	backups := t.TempDir()
	c := startFilledCluster(t, 1, 1, "--backup-to", backups, "--backup-log-period", "1")
	const library = "#!lua name=lib\nredis.register_function('one', function() return 1 end)"
	c.onPrimary(0, "FUNCTION", "LOAD", "REPLACE", library)
	c.addShard(1, "256mb")
	c.fill("during the move", 400)
	c.AwaitWhole()
	c.awaitArchives()

	lost := c.Primary(0)
	c.fill("before the failover", 300)
	lost.Kill()
	lost.Launch()
	c.AwaitWhole()
	c.fill("after the failover", 200)
	for shard := range 2 {
		c.onPrimary(shard, "FLUSHALL")
	}
	before := maps.Clone(c.want)
	clear(c.want)
	c.fill("after the flush", 50)
	c.awaitArchives()

	if folders := glob(t, backups, "*"); len(folders) >= len(c.Members) { // two, unless a failover has cut a snapshot short
		t.Errorf("two shards of two copies have the backups %q", folders)
	}
	if report := succeeds(t, "check", backups); !strings.Contains(report, "all 16384 slots are covered") {
		t.Errorf("check says:\n%s", report)
	}
	expectRestored(t, c.want, backups)
	flags := flagsBefore(t, backups, "--command", "flushall")
	expectRestored(t, before, backups, flags...)

	next := harness.NewCluster(t, 2, 0)
	succeeds(t, append([]string{"restore", backups, "--dir", next.Members[1].Dir}, flags...)...)
	again := filledCluster{next.Start(), t, nil}
	first, second := again.onPrimary(0, "DBSIZE").Int(), again.onPrimary(1, "DBSIZE").Int()
	if first == 0 || second == 0 || int(first+second) != len(before) || again.onPrimary(1, "FCALL", "one", "0").Int() != 1 {
		t.Errorf("a new cluster has %d and %d of %d keys", first, second, len(before))
	}

	for _, member := range c.Running() {
		member.Kill()
	}
	for _, folder := range glob(t, backups, "redoubt-????????0001-*") {
		harness.Check(t, os.RemoveAll(folder))
	}
	failsWith(t, "no backup has slots 8192-16383 (shard 1)", "restore", backups, "--dir", t.TempDir())
	failsWith(t, "no backup has slots 8192-16383 (shard 1)", "check", backups)
}

func TestClusterIsRestoredToTheMiddleOfAMove(t *testing.T) {
	t.Parallel()
	scheduled, taken := t.TempDir(), t.TempDir()
	c := startFilledCluster(t, 1, 0, "--backup-to", scheduled, "--backup-log-period", "1")
	c.fill("large", 6000)
	c.addShard(0, "100kb")
	target := c.Primary(1)
	harness.Eventually(t, "some keys to arrive", func() bool {
		listing, _ := subcommand(t, "check", target.Dir, "--log").Output()
		return bytes.Contains(listing, []byte("key:"))
	})
	c.fill("during the move", 300)
	c.awaitArchives()
	midway, atMidway := timeNow(), maps.Clone(c.want)
	succeeds(t, "backup", taken, "--server", target.Addr())
	sent := filepath.Join(t.TempDir(), "sent.rdb")
	target.CLI("", "--rdb", sent)
	target.Do("SAVE")
	if len(target.Status().Plan.Transfers) == 0 {
		t.Skip("the machine has stalled for all of the move")
	}
	for _, dump := range []string{sent, filepath.Join(target.Dir, "dump.rdb")} {
		if keys := startOnDump(t, dump).Do("DBSIZE").Int(); keys != 0 {
			t.Errorf("%s shows %d keys that have yet to arrive", dump, keys)
		}
	}

	c.setMoveRate("256mb")
	c.AwaitWhole()
	c.fill("after the move", 300)
	c.awaitArchives()
	expectRestored(t, atMidway, scheduled, "--until", midway)
	expectRestored(t, atMidway, taken)
	expectRestored(t, c.want, scheduled)

	failsWith(t, "no backup has slots 0-8191 (shard 0)", "restore", target.Dir, "--dir", t.TempDir())
	if got, want := restored(t, target.Dir, "--partial").Do("DBSIZE").Int(), c.onPrimary(1, "DBSIZE").Int(); got != want {
		t.Errorf("one node's folder gives %d of its %d keys", got, want)
	}
}

func TestClusterIsBackedUpFromOutside(t *testing.T) {
	t.Parallel()
	c, backups := startFilledCluster(t, 2, 0), t.TempDir()
	source, target := c.Owner(15495), c.Owner(0)
	for _, key := range []string{"{a}moved", "{a}left"} {
		c.want[key] = source.Do("SET", key, "OK").Text
	}
	open := target.Do("CLUSTER", "SETSLOT", "15495", "IMPORTING", source.Do("CLUSTER", "MYID").Text)
	host, port, _ := strings.Cut(target.Addr(), ":")
	if moved := source.Do("MIGRATE", host, port, "{a}moved", "0", "60000"); open.IsError() || moved.Text != "OK" {
		t.Fatalf("opening a slot gives %v, and moving a key %v", open, moved)
	}
	first, atFirst := succeeds(t, "backup", backups, "--server", target.Addr()), maps.Clone(c.want)
	c.fill("later", 100)
	succeeds(t, "backup", backups, "--server", source.Addr())
	expectRestored(t, c.want, backups)
	expectRestored(t, atFirst, backups, regexp.MustCompile(`(--backup) (\w+)`).FindStringSubmatch(first)[1:]...)

	source.Do("ACL", "SETUSER", "copier", "on", ">secret", "+psync", "+replconf")
	failsWith(t, "only one shard of a cluster is backed up", "backup", t.TempDir(), "--server", source.Addr(), "--user", "copier", "--password", "secret")
}

func TestClusterIsFollowedAcrossAFailover(t *testing.T) {
	t.Parallel()
	c, backups := startFilledCluster(t, 2, 1), t.TempDir()
	lost := c.Primary(1)
	follower := subcommand(t, "backup", backups, "--server", lost.Addr(), "--follow", "--log-period", "100ms")
	harness.Check(t, follower.Start())
	harness.Eventually(t, "both snapshots", func() bool { return len(glob(t, backups, "*", "link-*-snapshot-????????")) >= 2 })
	lost.Kill()
	c.fill("after the failover", 300)
	harness.Eventually(t, "the writes to be archived", func() bool {
		time.Sleep(100 * time.Millisecond)
		listing, _ := subcommand(t, "check", backups, "--command", "set").Output()
		return bytes.Count(listing, []byte("after the failover")) >= 300
	})
	harness.Check(t, follower.Process.Signal(os.Interrupt))
	harness.Check(t, follower.Wait())
	expectRestored(t, c.want, backups)
}
