package test

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"redoubt/test/grammar"
	"redoubt/test/harness"
)

// inDirOf prepares our server in the dir of another, which has stopped.
func inDirOf(t *testing.T, other *harness.Server, flags ...string) *harness.Server {
	t.Helper()
	ours := harness.Subject(t).New(t, flags...)
	ours.Dir = other.Dir
	return ours
}

func folderContents(t *testing.T, dir string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	harness.Check(t, err)
	contents := map[string]string{}
	for _, entry := range entries {
		contents[entry.Name()] = readFile(t, filepath.Join(dir, entry.Name()))
	}
	return contents
}

var appending = []string{"--appendonly", "yes", "--appendfsync", "no", "--save", ""}

func loadLibrary(c *harness.Client, name string) {
	c.Must("FUNCTION", "LOAD", "#!lua name="+name+"\nredis.register_function('"+name+"', function(keys) return redis.call('INCR', keys[1]) end)")
}

func TestEveryTypeIsImportedFromAppendOnlyFiles(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	for _, p := range interchangePeers {
		for _, choice := range []string{"yes", "no"} {
			t.Run(p.name+" preamble "+choice, func(t *testing.T) {
				t.Parallel()
				names := []string{"--appenddirname", "their logs", "--appendfilename", `a "b".aof`}
				theirs := p.program(t).New(t, slices.Concat(appending, names, []string{"--aof-use-rdb-preamble", choice, "--aof-timestamp-enabled", "yes"})...)
				c := worked(theirs.Start(), p.sends).Connect()
				loadLibrary(c, "base")
				loadLibrary(c, "deleted")
				c.Must("BGREWRITEAOF")
				c.AwaitPersistence()
				loadLibrary(c, "increment")
				c.Must("FUNCTION", "DELETE", "deleted")
				c.Must("FCALL", "base", "1", "scripted")
				workload := harness.NewWorkload(*seed+1, p.sends)
				for i := range 300 {
					c.Pipeline([][]string{{"SELECT", strconv.Itoa(i % 2 * 5)}, workload.Write(), {"MULTI"}, workload.Write(), workload.Write(), {"EXEC"}})
				}
				// Redis does not log quite all that consumers do, so the measure is its own restart.
				want := theirs.Crash().Dataset()
				theirs.Kill()
				folder := filepath.Join(theirs.Dir, "their logs")
				before := folderContents(t, folder)

				ours := inDirOf(t, theirs, append(names, "--appendonly", choice)...).Start()
				ours.ExpectDataset(want, "after the import")
				if !maps.Equal(before, folderContents(t, folder)) {
					t.Error("the import changed Redis's files")
				}
				harness.Check(t, os.RemoveAll(folder))
				ours.Crash().ExpectDataset(want, "without Redis's files")
				c = ours.Connect()
				c.Send("FCALL base 1 scripted\r\nFCALL increment 1 scripted\r\nFCALL deleted 0\r\n")
				c.ExpectNext(":2", ":3", "-ERR Function not found")
			})
		}
	}
}

// These leave, in any of the servers or in Valkey alone, what no replay can be held to.
var (
	// A sketch's cached count; a count of reads above the entries, which later releases lower; ties.
	unrepeatable = regexp.MustCompile(`(?is)^pfcount|entriesread|^sort.* by `)
	// Field times beyond our range; a key named as an option, which Valkey leaves out of the log.
	unrepeatableInValkey = regexp.MustCompile(`(?is)^h\w*ex.* \d{11}|^hsetex (f?[nx]x|keepttl|[ep]x(at)?|fields) `)
)

// Each release logs effects of its own choosing, and sends a replica the same.
func TestWhateverTheyLogForOurCommandsIsReplayed(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	for _, p := range interchangePeers {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			theirs := p.program(t).New(t, appending...).Start()
			c, commands := theirs.Connect(), grammar.New(*seed, "[cn][oe]*/*.txt") // commands and newer
			for range *length / 2 {
				args := commands.Next()
				if line := strings.Join(args, " "); !unrepeatable.MatchString(line) && (p.name != "valkey" || !unrepeatableInValkey.MatchString(line)) {
					c.Do(args...)
				}
			}
			want := theirs.Crash().Dataset()
			theirs.Kill()
			harness.Check(t, os.RemoveAll(dumpPath(theirs)))
			inDirOf(t, theirs).Start().ExpectDataset(want, "after the import")
		})
	}
}

func TestEffectsThatNoClientCouldSendUsAreReplayed(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	valkey := harness.Valkey(t).New(t, append([]string{"--stream-node-max-entries", "1"}, appending...)...).Start()
	c := valkey.Connect()
	for _, line := range []string{
		"XADD s 1 f v", "XADD s 2 f v", "XADD s 3 f v", "XADD s 4 f v", "XADD s MAXLEN ~ 0 LIMIT 2 5 f v", "XTRIM s MINID ~ 9 LIMIT 1",
		"RPUSH l a b", "LSET l 4294967297 c", "HSETEX h PXAT 200000000000000 FIELDS 2 f v g w", "HGETDEL h ANYTHING 1 g",
	} {
		c.Must(strings.Fields(line)...)
	}
	want := valkey.Dataset()
	valkey.Kill()
	inDirOf(t, valkey).Start().ExpectDataset(want, "after the import")
}

func TestTheNewerOfADumpAndAppendOnlyFilesIsLoaded(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	// Times in files are in seconds.
	const gap = 1200 * time.Millisecond
	history := func(t *testing.T, lines ...string) *harness.Server {
		t.Parallel()
		redis := harness.Redis(t).New(t, appending...).Start()
		c := redis.Connect()
		for _, line := range lines {
			if line == "later" {
				time.Sleep(gap)
			} else {
				c.Must(strings.Fields(line)...)
			}
		}
		redis.Kill()
		return redis
	}
	turnedOff := []string{"SET k old", "CONFIG SET appendonly no", "later", "SET k new", "SAVE"}
	for name, lines := range map[string][]string{
		"a write after the save": {"SET k old", "SAVE", "later", "SET k new"},
		"a save after the write": {"SET k new", "SAVE"},
		"appendonly turned off":  turnedOff,
	} {
		t.Run(name, func(t *testing.T) {
			ours := inDirOf(t, history(t, lines...)).Start()
			ours.Connect().Expect(`"new"`, "GET", "k")
			ours.Crash().Connect().Expect(`"new"`, "GET", "k")
		})
	}
	t.Run("a copy in which they differ", func(t *testing.T) {
		ours := inDirOf(t, history(t, turnedOff...))
		forgetTimes(t, ours.Dir)
		expectMentions(t, ours.Refusal(), "cannot tell", "appendonlydir", "dump.rdb away")
		harness.Check(t, os.RemoveAll(filepath.Join(ours.Dir, "appendonlydir")))
		ours.Start().Connect().Expect(`"new"`, "GET", "k")
	})
	t.Run("a restart that ignored the dump", func(t *testing.T) {
		redis := history(t, "CONFIG SET appendonly no", "SET k v", "SAVE", "later")
		harness.Check(t, os.RemoveAll(filepath.Join(redis.Dir, "appendonlydir")))
		redis.Start().Connect().Expect(":0", "DBSIZE")
		redis.Kill()
		expectMentions(t, inDirOf(t, redis).Refusal(), "cannot tell", "is empty")
	})
	for _, p := range interchangePeers {
		t.Run("a copy after a clean stop of "+p.name, func(t *testing.T) {
			t.Parallel()
			theirs := worked(p.program(t).New(t, appending...).Start(), p.sends)
			stop(t, theirs, "SHUTDOWN SAVE")
			want := theirs.Start().Dataset()
			theirs.Kill()
			forgetTimes(t, theirs.Dir)
			inDirOf(t, theirs).Start().ExpectDataset(want, "after the import")
		})
	}
}

// forgetTimes does to a dir what copying it an hour later would.
func forgetTimes(t *testing.T, dir string) {
	t.Helper()
	copied := time.Now().Add(time.Hour)
	harness.Check(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error { return os.Chtimes(path, copied, copied) }))
}

func TestTurningAppendOnlyOnOverADumpAndOffAgainLosesNothing(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	redis := harness.Redis(t).New(t, "--save", "").Start()
	redis.Connect().Must("RPUSH", "l", "Redis")
	ours, want := givenDumpOf(t, redis, harness.Subject(t).New(t)), []string{"Redis"}
	for _, appendOnly := range []string{"yes", "no", "yes", "no"} {
		ours.Flags = []string{"--appendonly", appendOnly, "--save", ""}
		c := ours.Start().Connect()
		if got := c.Must("LRANGE", "l", "0", "-1").Texts(); !slices.Equal(got, want) {
			t.Fatalf("with appendonly %s the list is %q, want %q", appendOnly, got, want)
		}
		c.Must("RPUSH", "l", appendOnly)
		if want = append(want, appendOnly); appendOnly == "no" {
			c.Must("SAVE")
		}
		ours.Kill()
	}
}
