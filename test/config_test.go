package test

import (
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"redoubt/test/harness"
)

func configured(t *testing.T, text string, flags ...string) *harness.Server {
	t.Helper()
	server := harness.Subject(t).New(t, flags...)
	server.ConfigFile = filepath.Join(server.Dir, "redis.conf")
	writeFile(t, server.ConfigFile, text)
	return server
}

func expectSettings(t *testing.T, c *harness.Client, settings map[string]string) {
	t.Helper()
	for name, want := range settings {
		if got := c.Must("CONFIG", "GET", name).Texts(); len(got) != 2 || got[1] != want {
			t.Errorf("CONFIG GET %s gives %q, want %q", name, got, want)
		}
	}
}

func TestConfigFileAsPeopleSaveIt(t *testing.T) {
	t.Parallel()
	const clean = `timeout 500
# A comment, and a blank line.

  MaxClients	77
requirepass "two words\x21"
client-query-buffer-limit 2MB
hash-max-ziplist-entries 9
slave-read-only no
save 900 1
save 300 10
tcp-keepalive 1
include included.conf
databases 2
appendfsync 'everysec'`
	const byteOrderMark = "\xef\xbb\xbf"
	for name, saved := range map[string]func(string) string{
		"LF":   func(text string) string { return text + "\n" },
		"CRLF": strings.NewReplacer("\n", "\r\n").Replace,
		"BOM":  func(text string) string { return byteOrderMark + strings.ReplaceAll(text, "\n", "\r\n") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if name == "BOM" {
				harness.RedoubtOnly(t)
			}
			server := configured(t, saved(clean), "--databases", "4")
			writeFile(t, filepath.Join(server.Dir, "included.conf"), saved("tcp-keepalive 60\nappendfsync no"))
			c := server.Start().Connect()
			c.Expect("+OK", "AUTH", "two words!")
			expectSettings(t, c, map[string]string{
				"timeout": "500", "maxclients": "77", "client-query-buffer-limit": "2097152",
				"hash-max-listpack-entries": "9", "replica-read-only": "no", "save": "900 1 300 10",
				"tcp-keepalive": "60", "appendfsync": "everysec", "databases": "4",
			})
			c.Expect("+OK", "SELECT", "3")
			c.Expect("-ERR DB index is out of range", "SELECT", "4")
		})
	}
}

func TestBadConfigIsRefusedWithItsPlace(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	for line, facts := range map[string][]string{
		"apendonly yes":             {"apendonly", "appendonly"},
		"appendfsync sometimes":     {"appendfsync", "everysec"},
		`requirepass "unclosed`:     {"quote"},
		"include absent.conf":       {"absent.conf"},
		`rename-command FLUSHAL ""`: {"rename-command", "no such command"},
	} {
		t.Run(strings.Fields(line)[0], func(t *testing.T) {
			t.Parallel()
			expectMentions(t, configured(t, "# first\ntimeout 0\n"+line+"\n").Refusal(), append(facts, "redis.conf:3")...)
		})
	}
	expectMentions(t, harness.Subject(t).New(t, "--maxclient", "5").Refusal(), "maxclient")
	expectMentions(t, harness.Subject(t).New(t, "--dir", "absent").Refusal(), "absent")
}

func TestMeaninglessDirectiveIsNamedOnce(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	server := configured(t, "activerehashing no\nactiverehashing yes\n").Start()
	if times := strings.Count(server.Output(), "activerehashing"); times != 1 {
		t.Errorf("the log names the directive %d times", times)
	}
}

func TestConfigRewriteThenRestart(t *testing.T) {
	t.Parallel()
	const comment = "# Why the timeout is what it is."
	server := configured(t, comment+"\r\ntimeout 100\r\nsave 900 1\r\nzset-max-ziplist-entries 5", "--maxclients", "50")
	settings := map[string]string{
		"timeout": "200", "save": "", "zset-max-listpack-entries": "6", "appendfsync": "no",
		"requirepass": "a \"b\" \\ #\nmaxclients 1\n\xff",
	}
	c := server.Start().Connect()
	for name, value := range settings {
		c.Must("CONFIG", "SET", name, value)
	}
	c.Expect("+OK", "CONFIG", "REWRITE")
	expectMentions(t, readFile(t, server.ConfigFile), comment)

	server.Flags, settings["maxclients"] = nil, "50"
	c = server.Crash().Connect()
	c.Expect("+OK", "AUTH", settings["requirepass"])
	expectSettings(t, c, settings)
}

func TestPortChangesWhileRunning(t *testing.T) {
	t.Parallel()
	server, free, taken := harness.Start(t), harness.Subject(t).New(t), harness.Start(t)
	c := server.Connect()
	c.Must("SET", "k", "v")
	expectMentions(t, c.Do("CONFIG", "SET", "port", strconv.Itoa(taken.Port)).Text, "unable to listen")
	server.Connect().Expect(`"v"`, "GET", "k")

	c.Must("CONFIG", "SET", "port", strconv.Itoa(free.Port))
	free.Connect().Expect(`"v"`, "GET", "k")
	if c.Expect("+PONG", "PING"); server.Serving() {
		t.Error("the old port is still open")
	}
}
