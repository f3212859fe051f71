package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func loadSentinelFile(t *testing.T, text string, flags ...string) (*Live, error) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "sentinel.conf")
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return LoadSentinel(append([]string{file}, flags...), nil)
}

func TestSentinelFileHasTheDefaultsOfRedis(t *testing.T) {
	live := must(loadSentinelFile(t, "dir /tmp\nmasterauth stray\nSENTINEL resolve-hostnames no\nsentinel auth-pass m \"#a b\"\nsentinel monitor m ::1 6379 2\n"))
	c := live.Current()
	options := c.Watching.Primaries[0].Options.Read(c.Alerts)
	if want := (WatchOptions{Quorum: 2, ParallelSyncs: 1, DownAfter: 30 * time.Second, FailoverTimeout: 3 * time.Minute, Password: "#a b"}); options != want {
		t.Errorf("the options are %+v", options)
	}
	if c.Port != 26379 || c.Bind[0].Host != "0.0.0.0" || c.Replication.Password != "" || c.Watching.StateDir != live.File()+".state" {
		t.Errorf("port %d, bind %v, a password of %q for fellows, and the state in %s", c.Port, c.Bind, c.Replication.Password, c.Watching.StateDir)
	}
}

func TestMistakesInASentinelFileAreNamed(t *testing.T) {
	for line, want := range map[string]string{
		"sentinel":                             "a value is missing",
		"sentinel monitor m a 1 2":             "m is there twice",
		"sentinel monitor n a 1":               "monitor takes 4 values, not 3",
		"sentinel monitor n a 1 0":             "Quorum must be",
		"sentinel monitor a,b a 1 1":           "without spaces or commas",
		"sentinel auth-pass n secret":          "no line says: sentinel monitor n",
		"sentinel failover-timeout m -1":       "must be between",
		"sentinel down-after m 1":              `unknown directive "down-after"`,
		"sentinel myid 1":                      "40 letters",
		"sentinel known-replica m \"a b\" 1":   "Invalid IP address",
		"sentinel parallel-syncs m 1 # or two": "a comment needs a line of its own",
	} {
		if _, err := loadSentinelFile(t, "sentinel monitor m a 1 2\n"+line); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "sentinel.conf:2: ") {
			t.Errorf("%s: got %v, want %q and the place", line, err, want)
		}
	}
	if _, err := loadSentinelFile(t, "sentinel monitor m a 1 2", "--peers", "a:1"); err == nil || !strings.Contains(err.Error(), "run one for each") {
		t.Errorf("with peers: %v", err)
	}
	if _, err := Load([]string{"--sentinel", "monitor", "m", "a", "1", "2"}); err == nil || !strings.Contains(err.Error(), "redoubt sentinel FILE") {
		t.Errorf("on a server: %v", err)
	}
}
