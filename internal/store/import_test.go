package store

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"redoubt/internal/rdb"
	"redoubt/internal/vfs/memfs"
)

// The model's preamble is one line of entries.
func (m *model) LoadPreamble(r io.Reader) (int64, error) {
	text, err := io.ReadAll(r)
	line, _, _ := bytes.Cut(text, []byte("\n"))
	m.mu.Lock()
	defer m.mu.Unlock()
	m.add(strings.Fields(string(line))[1:]...)
	return int64(len(line) + 1), err
}

func (m *model) CheckCommand([]byte) error { return nil }

func (m *model) Matches(r io.Reader) (bool, error) {
	var other model
	_, err := other.LoadSnapshot(r)
	return slices.Equal(other.list(), m.list()), err
}

var (
	redisFiles = map[string]string{
		"/appendonlydir/appendonly.aof.manifest": "file base.rdb seq 1 type b\nfile 1.aof seq 1 type i\nfile 2.aof seq 2 type i\n",
		"/appendonlydir/base.rdb":                "REDIS 5:from 5:Redis\n",
		"/appendonlydir/1.aof":                   command("SELECT", "3") + command("ADD", "later"),
		"/appendonlydir/2.aof":                   command("ADD", "last") + "*2\r\n$3\r\nAD",
	}
	redisEntries = []string{"5:from", "5:Redis", "3:later", "0:last"}
)

// diskOfRedis has an older dump as well, whose heading only the weighing of evidence can read.
func diskOfRedis(t *testing.T) *memfs.FS {
	disk := memfs.New()
	var heading strings.Builder
	must(t, rdb.Redis72.NewWriter(&heading).Close())
	writeFile(t, disk, dumpPath, heading.String()+"\n"+foreignDump)
	time.Sleep(time.Minute)
	must(t, errors.Join(disk.Mkdir("/appendonlydir"), disk.SyncDir("/")))
	for _, path := range slices.Sorted(maps.Keys(redisFiles)) {
		writeFile(t, disk, path, redisFiles[path])
	}
	return disk
}

func importOptions(disk *memfs.FS, appendOnly bool) Options {
	options := testOptions(disk, appendOnly)
	options.RedisAOFMayBeCut = true
	return options
}

func wantImported(t *testing.T, disk *memfs.FS, appendOnly bool, when string) {
	t.Helper()
	r := start(t, importOptions(disk, appendOnly))
	if r.wantHistory(redisEntries, len(redisEntries), when); r.Logging() != appendOnly {
		t.Fatalf("%s: logging is %t", when, r.Logging())
	}
	must(t, r.stop())
	for path, text := range redisFiles {
		if readFile(t, disk, path) != text {
			t.Fatalf("%s: %s has changed", when, path)
		}
	}
}

func TestACrashAtEveryOperationOfAnImport(t *testing.T) {
	for _, appendOnly := range []bool{true, false} {
		bubble(t, fmt.Sprint("appendonly ", appendOnly), func(t *testing.T) {
			disk := diskOfRedis(t)
			rec := record(disk, 0)
			wantImported(t, disk, appendOnly, "the first start")
			for i, c := range rec.finish() {
				wantImported(t, c.disk.Clone(), i%2 == 0, "a kill "+c.when)
				for seed := uint64(i) * 4; seed < uint64(i+1)*4; seed++ {
					wantImported(t, c.disk.AfterPowerCut(seed), seed%2 == 0, fmt.Sprintf("a power cut %s, seed %d", c.when, seed))
				}
			}
		})
	}
}

func TestAnImportHappensOnceAndNeedsRedisFilesNoMore(t *testing.T) {
	for _, appendOnly := range []bool{true, false} {
		bubble(t, fmt.Sprint("appendonly ", appendOnly), func(t *testing.T) {
			disk := diskOfRedis(t)
			wantImported(t, disk, appendOnly, "the first start")
			time.Sleep(time.Minute)
			writeFile(t, disk, "/appendonlydir/2.aof", command("ADD", "unwanted"))
			start(t, importOptions(disk.AfterPowerCut(1), appendOnly)).wantHistory(redisEntries, len(redisEntries), "the second start")
		})
	}
}

func TestAnImportThatCannotBeStoredDoesNotStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := diskOfRedis(t)
		disk.Inject(memfs.Failing(memfs.OpWrite, ".rdb", syscall.ENOSPC))
		r, err := open(t, importOptions(disk, false))
		must(t, err)
		wantError(t, r.Load(t.Context()), syscall.ENOSPC)
		wantError(t, r.SaveNow(), ErrNotLoaded)
		must(t, r.stop())
		disk.Inject(nil)
		wantImported(t, disk, false, "with room")
	})
}

func TestOnlyTheLastPartMayBeCut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := diskOfRedis(t)
		_, err := tryStart(t, testOptions(disk, true))
		wantMention(t, err, "2.aof: offset 23", "aof-load-truncated")
		writeFile(t, disk, "/appendonlydir/1.aof", "*2\r\n")
		_, err = tryStart(t, importOptions(disk, true))
		wantMention(t, err, "1.aof: offset 0", "another part follows")
	})
}

func TestTheNewerFileIsChosenOnEvidence(t *testing.T) {
	at := func(seconds float64) time.Time { return time.UnixMilli(1_700_000_000_000 + int64(seconds*1000)) }
	rdbFile := func(created, modified float64) fileFacts {
		return fileFacts{Heading: rdb.Heading{Created: at(created)}, isOnlyRDB: true, modified: at(modified), sizeBytes: 100}
	}
	commands := func(modified float64) fileFacts { return fileFacts{modified: at(modified), sizeBytes: 100} }
	stamped, emptyBase, preamble, largeDump := commands(900), rdbFile(200, 200), rdbFile(0, 200), rdbFile(100, 160)
	stamped.stamp, emptyBase.IsEmpty, preamble.isOnlyRDB, largeDump.sizeBytes = at(101), true, false, 1<<30
	dump, base := rdbFile(100, 100.5), rdbFile(0, 0.5)
	for name, test := range map[string]struct {
		files []fileFacts // the dump first
		want  candidate
	}{
		"appendonly off since":          {[]fileFacts{dump, base, commands(50)}, theDump},
		"the same, and the dump copied": {[]fileFacts{rdbFile(100, 900), base, commands(50)}, theDump},
		"the same, and all copied":      {[]fileFacts{rdbFile(100, 900), rdbFile(0, 901), commands(902)}, unknown},
		"the same, copied at once":      {[]fileFacts{rdbFile(100, 101), rdbFile(0, 101.1), commands(101.2)}, unknown},
		"a write after the save":        {[]fileFacts{dump, base, commands(100.6)}, theLog},
		"the same, in one file":         {[]fileFacts{dump, preamble}, theLog},
		"the same, after a long save":   {[]fileFacts{largeDump, base, commands(170)}, theLog},
		"a write during the save":       {[]fileFacts{dump, base, commands(100.4)}, unknown},
		"a write as the save forked":    {[]fileFacts{dump, base, commands(99.99)}, unknown},
		"an old dump put back":          {[]fileFacts{rdbFile(100, 900), base, commands(500)}, unknown},
		"copied, with a later rewrite":  {[]fileFacts{rdbFile(100, 902), rdbFile(101, 901), commands(900)}, theLog},
		"copied, with a later stamp":    {[]fileFacts{rdbFile(100, 902), rdbFile(0, 901), stamped}, theLog},
		"a dump without a time":         {[]fileFacts{commands(100), base, commands(200)}, unknown},
		"started empty over a dump":     {[]fileFacts{dump, emptyBase, {modified: at(200)}}, unknown},
	} {
		if got, reason := (&evidence{dump: test.files[0], parts: test.files[1:]}).weigh(); got != test.want {
			t.Errorf("%s: got candidate %d, as %s", name, got, reason)
		}
	}
}
