package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"redoubt/internal/vfs"
	"redoubt/internal/vfs/memfs"
	"redoubt/internal/wal"
)

func realOptions(dir string) Options {
	options := testOptions(nil, true)
	options.Dir = dir
	return options
}

func TestTheDataFolderIsPrivateAndHasOneUser(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		options := realOptions(t.TempDir())
		first := start(t, options)
		first.write(8)
		must(t, first.Save())
		_, err := open(t, options)
		wantError(t, err, vfs.ErrLocked)
		wantMention(t, err, dataDirName, "another dir")
		must(t, first.stop())

		must(t, filepath.WalkDir(options.Dir, func(path string, entry fs.DirEntry, walkErr error) error {
			info, err := entry.Info()
			if err == nil && path != options.Dir && info.Mode().Perm()&0o077 != 0 {
				t.Errorf("%s has mode %v", path, info.Mode())
			}
			return errors.Join(walkErr, err)
		}))
		start(t, options).wantHistory(first.data.list(), 8*entriesPerWrite, "a restart")
	})
}

func TestChangingAppendOnlyBetweenRunsLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := memfs.New()
		var history []string
		var position wal.Position
		for _, on := range []bool{true, false, true, true, false, false, true} {
			r := start(t, testOptions(disk, on))
			r.wantHistory(history, len(history), "a restart")
			if r.Logging() != on || r.Committed() != position {
				t.Fatalf("with appendonly %t, logging is %t, at position %d after %d", on, r.Logging(), r.Committed(), position)
			}
			r.write(3)
			if !on {
				wantFiles(t, disk, "*.log", 0)
				wantFiles(t, disk, "snapshot-*", 0)
				must(t, r.Save())
			}
			history, position = r.data.list(), r.Committed()
			must(t, r.stop())
		}
		wantFiles(t, disk, "*.kept-*", 0)
	})
}

func TestTheLogIsTheTruthWhileItExists(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := memfs.New()
		r := start(t, testOptions(disk, true))
		r.write(2)
		writeFile(t, disk, dumpPath, foreignDump)
		r.wantAllDurable()
	})
}

func TestAForeignDumpIsImportedAndKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := diskWithForeignDump(t)
		r := start(t, testOptions(disk, true))
		r.wantHistory([]string{"5:from", "5:Redis"}, 2, "a first start")
		r.write(1)
		r.compactNow()
		if readFile(t, disk, dumpPath) != foreignDump {
			t.Fatal("the dump changed without a save")
		}
		for range 2 * rememberedDumps {
			r.write(1)
			must(t, r.Save())
		}
		wantFiles(t, disk, "dump.rdb.kept-*", 1)
		wantForeignDump(t, disk, "after saves")
		if got := readFile(t, disk, dumpPath); got != strings.Join(append(r.data.list(), snapshotEnd), "\n") {
			t.Errorf("the dump holds %.40q", got)
		}
	})
}

func TestABrokenFolderIsRefusedAndLeftAlone(t *testing.T) {
	for name, c := range map[string]struct {
		pattern  string
		old, new string // the file is removed if there are none
		mention  string
	}{
		"no manifest":      {pattern: manifestName, mention: "no MANIFEST"},
		"damaged manifest": {manifestName, `"offset":28`, `"offset":29`, "damaged"},
		"newer manifest":   {manifestName, "format 2", "format 3", "newer release"},
		"no snapshot":      {pattern: "snapshot-*", mention: "snapshot-000000000001.rdb"},
		"damaged snapshot": {"snapshot-*", snapshotEnd, "", "backup"},
		"no segment":       {pattern: "*1.log", mention: "missing"},
		"damaged segment":  {"*1.log", "xxx", "xyx", "000000000001.log at offset 28"},
	} {
		bubble(t, name, func(t *testing.T) {
			disk := memfs.New()
			r := start(t, testOptions(disk, true))
			r.write(8)
			must(t, errors.Join(r.Save(), r.stop()))
			writeFile(t, disk, "/"+unfinishedDumpName, "might help")
			if path := glob(t, disk, c.pattern)[0]; c.old == "" {
				must(t, disk.Remove(path))
			} else {
				writeFile(t, disk, path, strings.Replace(readFile(t, disk, path), c.old, c.new, 1))
			}
			disk.Inject(func(op memfs.Op, path string) error {
				if op != memfs.OpRead && op != memfs.OpSyncDir && path != dataDir && filepath.Base(path) != lockName {
					t.Errorf("%s of %s", op, path)
				}
				return nil
			})
			for _, on := range []bool{true, false} {
				_, err := tryStart(t, testOptions(disk, on))
				wantMention(t, err, c.mention)
			}
		})
	}
}

func TestADatasetThatDidNotLoadIsNeverSaved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := memfs.New()
		writeFile(t, disk, dumpPath, "5:cut sho")
		r, err := open(t, testOptions(disk, true))
		must(t, err)
		wantMention(t, r.Load(t.Context()), dumpPath, "not whole")
		wantError(t, r.SaveNow(), ErrNotLoaded)
		_, err = r.StartCompaction()
		wantError(t, err, ErrNotLoaded)
	})
}

func TestAStartRemovesLeftoversAndNothingElse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := memfs.New()
		r := start(t, testOptions(disk, true))
		r.write(1)
		r.compactNow()
		must(t, r.stop())
		for _, path := range []string{"/temp-7.rdb", dataDir + "/notes", dataDir + "/000000000001.log.torn-28-1"} {
			writeFile(t, disk, path, "not ours to remove")
		}
		want := glob(t, disk, "*")
		for _, name := range []string{"../" + unfinishedDumpName, "../" + unfinishedCopyName, unfinishedManifestName, "segment.tmp", "snapshot-000000000003.rdb", "000000000001.log"} {
			writeFile(t, disk, filepath.Join(dataDir, name), "left over")
		}
		start(t, testOptions(disk, true))
		if got := glob(t, disk, "*"); !slices.Equal(got, want) {
			t.Errorf("the files are %q, want %q", got, want)
		}
	})
}

func TestBadOptionsAreRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		options := testOptions(memfs.New(), true)
		r := start(t, options)
		for _, name := range []string{"", "..", "../dump.rdb", dataDirName, unfinishedDumpName} {
			bad := options
			bad.DBFilename = name
			_, err := open(t, bad)
			wantMention(t, err, "dbfilename")
			wantMention(t, r.Reconfigure(bad), "dbfilename")
		}
		options.Dir = "/missing"
		_, err := open(t, options)
		wantMention(t, err, "dir must exist")
		wantMention(t, r.Reconfigure(options), "dir cannot change")
	})
}

// testdata/format1 is never written again: every release must open it. Its
// log starts inside a segment, has every kind of frame, and was closed cleanly.
func TestAFolderInFormat1StillOpens(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		must(t, os.CopyFS(dir, os.DirFS("testdata/format1")))
		r := start(t, realOptions(dir))
		want := strings.Fields("0:in 0:snapshot 0:first 0:segment 3:other 3:database 3:last 3:segment")
		r.wantHistory(want, len(want), "format 1")
		must(t, errors.Join(r.WriteRefusal(), r.Save()))
		names, err := vfs.OS{}.List(dir)
		must(t, err)
		if !slices.Equal(names, []string{"dump.rdb", dataDirName}) {
			t.Errorf("its dump was taken for a foreign one: %q", names)
		}
	})
}
