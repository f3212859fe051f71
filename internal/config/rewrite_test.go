package config

import (
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"redoubt/internal/words"
)

func expectFile(t *testing.T, path, want string) {
	t.Helper()
	if got := string(must(os.ReadFile(path))); got != want {
		t.Errorf("%s is\n%q, want\n%q", path, got, want)
	}
}

func TestRewrite(t *testing.T) {
	const heading = additionsHeading + "\n"
	for name, test := range map[string]struct {
		before string
		set    []string
		after  string
	}{
		"right lines stay": {
			"# note\nPORT\t1\ndir ./\nproto-max-bulk-len 1GB\nhz 5", nil,
			"# note\nPORT\t1\ndir ./\nproto-max-bulk-len 1GB\nhz 5",
		},
		"in place": {
			"# a\n  slave-priority 1\n# b\n", []string{"replica-priority", "100"},
			"# a\n  replica-priority 100\n# b\n",
		},
		"BOM and CRLF": {
			byteOrderMark + "hz 1\r\nport 1", []string{"hz", "2", "timeout", "3"},
			byteOrderMark + "hz 2\r\nport 1\r\n" + additionsHeading + "\r\ntimeout 3\r\n",
		},
		"one heading": {heading + "hz 1\n", []string{"timeout", "1"}, heading + "hz 1\ntimeout 1\n"},
		"save lines": {
			"save 1 1\nhz 1\nsave 2 2\nport 1\n", []string{"save", "3 3 4 4"},
			"hz 1\nsave 3 3\nsave 4 4\nport 1\n",
		},
		"no save rules": {"", []string{"save", ""}, heading + "save \"\"\n"},
		"after an include": {
			"hz 1\ntimeout 1\ninclude other\nsave 1 1\n", []string{"hz", "2", "timeout", "2", "save", "2 2"},
			"timeout 2\ninclude other\nsave \"\"\nsave 2 2\n" + heading + "hz 2\n",
		},
		"text stays text": {
			"", []string{"requirepass", "a\"\r\nport 1"},
			heading + `requirepass "a\"\r\nport 1"` + "\n",
		},
		"old passwords go": {
			"requirepass x\nrequirepass a\n", []string{"requirepass", "b"},
			"requirepass b\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			const other = "hz 9\nsave 9 9\n"
			inTempDir(t, "redis.conf", test.before, "other", other)
			live := load(t, "redis.conf")
			set(t, live, test.set...)
			succeed(t, live.Rewrite(nil))
			expectFile(t, "redis.conf", test.after)
			expectFile(t, "other", other)
		})
	}
}

func TestRewriteAfterTheFileWasEdited(t *testing.T) {
	inTempDir(t, "redis.conf", "hz 5\n")
	live := load(t, "redis.conf")
	writeFile(t, "redis.conf", "future-directive 1\n\"half\nport none\nhz 6\n")
	succeed(t, live.Rewrite(nil))
	expectFile(t, "redis.conf", "future-directive 1\n\"half\nport 6379\nhz 5\n")

	writeFile(t, "redis.conf", "include gone\n")
	expectError(t, live.Rewrite(nil), "Rewriting config file: ")
	expectFile(t, "redis.conf", "include gone\n")

	succeed(t, os.Remove("redis.conf"))
	succeed(t, live.Rewrite(nil))
	expectFile(t, "redis.conf", additionsHeading+"\nhz 5\n")
}

func TestRewriteFollowsALinkAndKeepsTheMode(t *testing.T) {
	inTempDir(t, "etc/real.conf", "port 1\n")
	succeed(t, os.Chmod("etc/real.conf", 0o640))
	succeed(t, os.Symlink("etc/real.conf", "redis.conf"))
	succeed(t, load(t, "redis.conf", "--port", "2").Rewrite(nil))
	expectFile(t, "etc/real.conf", "port 2\n")
	if mode := must(os.Stat("etc/real.conf")).Mode(); mode != 0o640 {
		t.Errorf("mode %v", mode)
	}
	if entries := must(os.ReadDir("etc")); len(entries) != 1 {
		t.Errorf("left behind: %v", entries)
	}
}

func TestRewriteRefusesAFileTooLargeToLoad(t *testing.T) {
	inTempDir(t, "redis.conf", "port 1\n")
	live := load(t, "redis.conf", "--masteruser", strings.Repeat("x", maxTotalBytes))
	expectError(t, live.Rewrite(nil), "would not load")
	expectFile(t, "redis.conf", "port 1\n")
}

func TestRewriteNeedsARegularFile(t *testing.T) {
	expectError(t, load(t).Rewrite(nil), "The server is running without a config file")

	inTempDir(t, "redis.conf", "")
	live := load(t, "redis.conf")
	succeed(t, os.Remove("redis.conf"))
	succeed(t, os.Mkdir("redis.conf", 0o700))
	expectError(t, live.Rewrite(nil), "not a regular file")
}

func TestARewrittenFileGivesTheRunningSettings(t *testing.T) {
	dir := inTempDir(t, "a/keep", "", "b/keep", "")
	choices := [][]string{
		{"hz", "1", "10"},
		{"slave-priority", "1", "100"},
		{"save", "", "1 1", "2 2 3 3"},
		{"requirepass", "", "#a b", "\x00\xff'\n"},
		{"client-output-buffer-limit", "normal 1 1 1", "normal 0 0 0", "pubsub 1kb 0 0"},
		{"latency-tracking-info-percentiles", "", "1 2"},
		{"bind", "", "* ::1"},
		{"dir", dir + "/a", dir + "/b"},
	}
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from [][]string) (name, value string) {
		choice := from[random.IntN(len(from))]
		return choice[0], choice[1+random.IntN(len(choice)-1)]
	}
	someLines := func() (text string) {
		for range random.IntN(4) {
			name, value := pick(choices)
			text += name + " " + words.Quote(value) + "\n"
		}
		return text
	}
	for range 100 {
		for _, path := range []string{"other", "a/other", "b/other"} {
			writeFile(t, path, someLines())
		}
		writeFile(t, "redis.conf", someLines()+"include other\n"+someLines())
		name, value := pick(choices)
		live := load(t, "redis.conf", "--"+name, value)
		for range 3 {
			name, value := pick(choices[:6])
			set(t, live, name, value)
		}
		succeed(t, live.Rewrite(nil))
		rewritten := string(must(os.ReadFile("redis.conf")))
		if !slices.Equal(load(t, "redis.conf").Get("*"), live.Get("*")) || !strings.Contains(rewritten, "include other") {
			t.Fatalf("the settings changed:\n%s", rewritten)
		}
		succeed(t, live.Rewrite(nil))
		expectFile(t, "redis.conf", rewritten)
	}
}
