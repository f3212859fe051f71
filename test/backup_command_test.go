package test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"redoubt/test/harness"
)

func TestBackupFollowsAServerFromOutside(t *testing.T) {
	t.Parallel()
	for name, program := range map[string]func(testing.TB) harness.Program{"Redoubt": harness.Subject, "Redis": harness.Redis8} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := program(t).New(t, "--repl-diskless-sync-delay", "0").Start()
			c, source, workload := server.Connect(), t.TempDir(), harness.NewWorkload(3, harness.NoExtras)
			c.Must("ACL", "SETUSER", "copier", "on", ">secret", "+psync", "+replconf")
			workload.Fill(server)
			take := []string{"backup", source, "--server", server.Addr(), "--user", "copier", "--follow", "--log-period", "10ms", "--password"}
			failsWith(t, "WRONGPASS", append(take, "wrong")...)

			follower := subcommand(t, append(take, "secret")...)
			harness.Check(t, follower.Start())
			isArchived := func(key string) func() bool {
				return func() bool {
					listing, _ := subcommand(t, "check", source, "--key", key, "--command", "set").Output()
					return bytes.Contains(listing, []byte("SET "+key))
				}
			}
			harness.Eventually(t, "the snapshot", func() bool { return len(glob(t, source, "*", "*snapshot*")) > 0 })
			writeSome(server, workload)
			c.Must("SET", "first", "1")
			harness.Eventually(t, "the log", isArchived("first"))
			c.Expect(":0", "WAIT", "1", "1")
			if c.Must("CONFIG", "SET", "min-replicas-to-write", "1"); name == "Redoubt" {
				c.Expect("-NOREPLICAS Not enough good replicas to write.", "SET", "k", "v")
			}
			c.Must("CONFIG", "SET", "min-replicas-to-write", "0")
			c.Expect(":1", "CLIENT", "KILL", "TYPE", "replica")
			writeSome(server, workload)
			c.Must("SET", "second", "1")
			harness.Eventually(t, "the log after a broken link", isArchived("second"))
			harness.Check(t, follower.Process.Signal(os.Interrupt))
			harness.Check(t, follower.Wait())
			if syncs := c.InfoInt("sync_full"); syncs != 1 {
				t.Errorf("there were %d full syncs", syncs)
			}
			restored(t, source).ExpectDataset(server.Dataset(), "restored")
		})
	}
}

func TestBackupSpeaksTLS(t *testing.T) {
	t.Parallel()
	authority := harness.NewAuthority(t)
	own, dir := authority.Issue("localhost"), t.TempDir()
	ca, cert, key := filepath.Join(dir, "ca"), filepath.Join(dir, "cert"), filepath.Join(dir, "key")
	for path, text := range map[string]string{ca: authority.PEM, cert: own.PEM, key: own.KeyPEM} {
		harness.Check(t, os.WriteFile(path, []byte(text), 0o600))
	}
	server := harness.Subject(t).New(t, "--tls-cert-file", cert, "--tls-key-file", key, "--tls-ca-cert-file", ca)
	address, source := strings.Replace(server.OpenTLSPort(), "127.0.0.1", "localhost", 1), t.TempDir()
	server.Start().Connect().Must("SET", "large", strings.Repeat("0123456789", 1<<20)) // more than one part
	failsWith(t, "certificate", "backup", source, "--server", address, "--tls")
	succeeds(t, "backup", source, "--server", address, "--cacert", ca, "--cert", cert, "--key", key)
	restored(t, source).ExpectDataset(server.Dataset(), "restored")
}

func TestCheckListsTheLogSafely(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	c := server.Connect()
	c.Must("SET", "far", "1")
	c.Must("SET", "evil\r\n\x1b[2J", strings.Repeat("x", 1000))
	at := timeNow()
	c.Must("SELECT", "7")
	c.Must("RPUSH", "list", "1", "2", "3", "4", "5", "6", "7", "far")
	c.Must("DEL", "list", "far")
	listing := succeeds(t, "check", server.Dir, "--around", at, "--context", "1")
	for _, want := range []string{`  0  SET "evil\r\n\x1b[2J" "xx`, `"... (1000 bytes)`, "  7  RPUSH list 1 2 3 4 5 6 ... (2 more)\n"} {
		if !strings.Contains(listing, want) || strings.Contains(listing, "far") {
			t.Errorf("the listing should have %q, and nothing far:\n%s", want, listing)
		}
	}
	if listing = succeeds(t, "check", server.Dir, "--key", "far"); !strings.Contains(listing, "DEL list far") || strings.Contains(listing, "RPUSH") {
		t.Errorf("the listing should go by keys, not by values:\n%s", listing)
	}
	failsWith(t, `no command "flushal"`, "check", server.Dir, "--command", "flushal")
}

func TestRestoreRefusesWhatItCannotDo(t *testing.T) {
	t.Parallel()
	source := t.TempDir()
	server := startBackedUp(t, source)
	c := server.Connect()
	for _, directive := range []string{"backup-to", "backup-retention"} {
		if !c.Do("CONFIG", "SET", directive, "1").IsError() {
			t.Errorf("a client can set %s", directive)
		}
	}
	c.Must("SET", "key", "1")
	name, dir := c.Info("backup_name"), filepath.Join(t.TempDir(), "new")
	shutDown(t, server)
	for _, point := range [][]string{{"--until", "2020-01-01"}, {"--until", timeNow()}, {"--until-offset", "1000000"}} {
		for source, covered := range map[string]string{source: name, server.Dir: "redoubt-data"} {
			if output := failsWith(t, "does not cover", "restore", source, "--dir", dir, point[0], point[1]); !strings.Contains(output, covered+"  ") {
				t.Errorf("the error does not say what is covered:\n%s", output)
			}
		}
	}
	failsWith(t, "is not a time", "restore", source, "--dir", dir, "--until", "")
	failsWith(t, "is not empty", "restore", source, "--dir", server.Dir)
	failsWith(t, "no such file", "restore", source+"-misspelt", "--dir", dir)
	if _, err := os.Stat(dir); err == nil {
		t.Error("a refusal made the folder")
	}
	server.Flags = []string{"--backup-to", "s3://name:secret@bucket?endpoint=http://127.0.0.1:1"}
	if output := server.Refusal(); !strings.Contains(output, "cannot hold credentials") || strings.Contains(output, "name:secret") {
		t.Errorf("the refusal is:\n%s", output)
	}
}

// damaged changes a file while do runs.
func damaged(t *testing.T, path string, change func([]byte) []byte, do func()) {
	t.Helper()
	sound, err := os.ReadFile(path)
	harness.Check(t, err)
	harness.Check(t, os.WriteFile(path, change(bytes.Clone(sound)), 0o600))
	do()
	harness.Check(t, os.WriteFile(path, sound, 0o600))
}

func TestDamageIsNamedAndRestoresNothing(t *testing.T) {
	t.Parallel()
	source := t.TempDir()
	server := startBackedUp(t, source)
	server.Connect().Must("SET", "first", "sound")
	shutDown(t, server)
	server.Start().Connect().Must("SET", "second", "doomed")
	shutDown(t, server)
	expectRefusal := func(source, path string) func() {
		return func() {
			dir := t.TempDir()
			failsWith(t, filepath.Base(path), "check", source)
			failsWith(t, filepath.Base(path), "restore", source, "--dir", dir)
			if left := glob(t, dir, "*"); len(left) > 0 {
				t.Errorf("the restore left %q", left)
			}
		}
	}
	halve := func(data []byte) []byte { return data[:len(data)/2] }
	for _, path := range glob(t, source, "*", "*") {
		damaged(t, path, halve, expectRefusal(source, path))
	}
	for _, path := range append(glob(t, server.Dir, "*", "MANIFEST"), glob(t, server.Dir, "*", "*.rdb")...) {
		damaged(t, path, halve, expectRefusal(server.Dir, path))
	}
	dump := filepath.Join(server.Dir, "dump.rdb")
	succeeds(t, "check", dump)
	damaged(t, dump, halve, func() { failsWith(t, "RDB offset", "check", dump) })

	segment := glob(t, server.Dir, "*", "*.log")[0]
	damaged(t, segment, func(data []byte) []byte { return bytes.Replace(data, []byte("doomed"), []byte("DOOMED"), 1) }, func() {
		expectRefusal(server.Dir, segment)()
		advice := strings.Fields(failsWith(t, "can be restored, with", "restore", server.Dir, "--dir", t.TempDir()))
		restored(t, server.Dir, advice[len(advice)-2:]...).Connect().Expect(":1", "DBSIZE")
	})

	links := glob(t, source, "*", "link-*")
	harness.Check(t, os.Remove(links[1]))
	expectRefusal(source, links[2])()
}
