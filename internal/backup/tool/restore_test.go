package tool

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"redoubt/internal/backup"
	"redoubt/internal/rdb"
	"redoubt/internal/resp"
	"redoubt/internal/store"
)

var (
	quiet = Output{io.Discard, io.Discard}
	epoch = time.Unix(1700000000, 0)
)

func commands(lines ...string) []byte {
	var w resp.Writer
	for _, line := range lines {
		w.Array(len(strings.Fields(line)))
		w.BulkStrings(strings.Fields(line)...)
	}
	return w.Bytes
}

// folderWith has a frame for each payload, one second after the other.
func folderWith(t *testing.T, payloads ...[]byte) (dir string) {
	t.Helper()
	dir = t.TempDir()
	snapshot := func(w io.Writer) error { return rdb.Redis.OldestVersion(rdb.Contents{}).NewWriter(w).Close() }
	if err := store.Build(t.Context(), dir, snapshot, func(add func(store.Piece) error) (err error) {
		for i, payload := range payloads {
			err = errors.Join(err, add(store.Piece{Time: epoch.Add(time.Duration(i) * time.Second), Bytes: payload}))
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return dir
}

func restoredLog(t *testing.T, source string, until Target) (log []byte) {
	t.Helper()
	dir := t.TempDir()
	if err := Restore(t.Context(), Restoration{Source: source, Until: until, Dir: dir}, quiet); err != nil {
		t.Fatal(err)
	}
	s, err := openSource(t.Context(), dir, quiet)
	if err != nil {
		t.Fatal(err)
	}
	defer s.close()
	if err := errors.Join(s.timelines[0].gap, s.timelines[0].readLog(t.Context(), func(piece store.Piece) error {
		log = append(log, piece.Bytes...)
		return nil
	})); err != nil {
		t.Fatal(err)
	}
	return log
}

func TestNothingAfterThePointIsRestored(t *testing.T) {
	first, transaction, last := commands("SET a 1"), commands("MULTI", "DEL a", "EXEC"), commands("FLUSHALL")
	all := bytes.Join([][]byte{first, transaction, last}, nil)
	source, firstTwo := folderWith(t, all[:len(first)+len(transaction)], last), len(first)+len(transaction)
	for offset, wantBytes := range map[int]int{
		0: 0, len(first) - 1: 0, len(first): len(first), firstTwo - 1: len(first), firstTwo: firstTwo, len(all) - 1: firstTwo, len(all): len(all),
	} {
		if got := restoredLog(t, source, Target{offset: int64(offset), hasOffset: true}); !bytes.Equal(got, all[:wantBytes]) {
			t.Errorf("offset %d gives %q", offset, got)
		}
	}
	for after, wantBytes := range map[time.Duration]int{0: firstTwo, time.Second - 1: firstTwo, time.Second: len(all)} {
		if got := restoredLog(t, source, Target{time: epoch.Add(after)}); !bytes.Equal(got, all[:wantBytes]) {
			t.Errorf("%v gives %q", after, got)
		}
	}
}

func TestALongLogIsRestoredInSegments(t *testing.T) {
	large, last := commands("SET a "+strings.Repeat("x", 64<<20)), commands("DEL a")
	source := folderWith(t, large, last)
	var report strings.Builder
	if err := Check(t.Context(), source, "", Output{&report, io.Discard}); err != nil || !strings.Contains(report.String(), "2 writes") {
		t.Errorf("%v: %s", err, &report)
	}
	if segments, _ := filepath.Glob(filepath.Join(source, "*", "*.log")); len(segments) != 2 {
		t.Errorf("the segments are %q", segments)
	}
}

func TestWhatWouldNotReplayIsRefused(t *testing.T) {
	for want, payload := range map[string][]byte{
		"at offset 27 the log holds a command that this version does not know": commands("JSON.SET a $ 1"),
		"after offset 27 the log holds " + backup.ErrNotACommand.Error():       commands("MULTI", "DEL a"),
	} {
		source, dir := folderWith(t, commands("SET a 1"), payload), filepath.Join(t.TempDir(), "new", "dir")
		if err := Restore(t.Context(), Restoration{Source: source, Dir: dir}, quiet); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v", payload, err)
		}
		if _, err := os.Stat(filepath.Dir(dir)); err == nil {
			t.Error("the restore left a folder")
		}
	}
}

func TestAServerRefusesARestoreThatWasKilled(t *testing.T) {
	dir, copied := t.TempDir(), t.TempDir()
	_ = store.Build(t.Context(), dir, func(io.Writer) error {
		return errors.Join(os.CopyFS(copied, os.DirFS(dir)), context.Canceled)
	}, nil)
	if _, err := store.Open(store.Options{Dir: copied, DBFilename: "dump.rdb"}, nil, func() {}); err == nil || !strings.Contains(err.Error(), "no MANIFEST") {
		t.Errorf("the server says %v", err)
	}
}
