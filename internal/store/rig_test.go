package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"redoubt/internal/vfs"
	"redoubt/internal/vfs/memfs"
	"redoubt/internal/wal"
)

const (
	dumpPath        = "/dump.rdb"
	dataDir         = "/" + dataDirName
	entriesPerWrite = 2
	plentyBytes     = 1 << 30
)

func bubble(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func wantMention(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Fatalf("got %v, want an error that mentions %q", err, word)
		}
	}
}

// wait lets fake time pass, and the store do all that is then due.
func wait(duration time.Duration) {
	time.Sleep(duration)
	synctest.Wait()
}

func testOptions(fsys vfs.FS, appendOnly bool) Options {
	return Options{
		FS: fsys, Dir: "/", DBFilename: "dump.rdb", RedisAOFDir: "appendonlydir", RedisAOFName: "appendonly.aof",
		AppendOnly: appendOnly, Logger: slog.New(slog.DiscardHandler), segmentBytes: 2048,
	}
}

// rig is a store of a model, with an account of what it has promised to keep.
type rig struct {
	*Store
	t        *testing.T
	data     *model
	settings Options
	stop     func() error

	promisesMu sync.Mutex
	promises   []promise
}

// promise says that so many entries are durable once a position is committed.
type promise struct {
	position wal.Position
	entries  int
}

// serial makes every write unique, so that one that was cut off cannot pass for its successor.
var serial atomic.Int64

func open(t *testing.T, options Options) (*rig, error) {
	r := &rig{t: t, data: &model{}, settings: options}
	var err error
	if r.Store, err = Open(options, r.data, func() {}); err != nil {
		return nil, err
	}
	r.stop = sync.OnceValue(r.Close)
	t.Cleanup(func() { _ = r.stop() })
	return r, nil
}

func tryStart(t *testing.T, options Options) (*rig, error) {
	r, err := open(t, options)
	if err != nil {
		return nil, err
	}
	if err := r.Load(t.Context()); err != nil {
		_ = r.stop()
		return nil, err
	}
	r.promise(0, len(r.data.list()))
	return r, nil
}

func start(t *testing.T, options Options) *rig {
	t.Helper()
	r, err := tryStart(t, options)
	must(t, err)
	return r
}

func (r *rig) promise(position wal.Position, entries int) {
	r.promisesMu.Lock()
	defer r.promisesMu.Unlock()
	r.promises = append(r.promises, promise{position, entries})
}

// promised returns how many entries must survive a power cut now.
func (r *rig) promised() (entries int) {
	r.promisesMu.Lock()
	defer r.promisesMu.Unlock()
	for _, p := range r.promises {
		if p.position <= r.Committed() {
			entries = max(entries, p.entries)
		}
	}
	return entries
}

// execute runs a transaction of two commands as the engine would, even if writes are refused.
func (r *rig) execute(context.Context) {
	r.data.mu.Lock()
	db := len(r.data.entries) / (3 * entriesPerWrite) % 3
	first, second := fmt.Sprintf("%09d", serial.Add(1)), strings.Repeat("x", 300)
	r.data.add(fmt.Sprint(db, ":", first), fmt.Sprint(db, ":", second))
	if r.Recording() {
		end := r.Append(db, []byte(command("ADD", first)+command("ADD", second)))
		if r.settings.AppendOnly && r.settings.Sync == wal.SyncAlways {
			r.promise(end, len(r.data.entries))
		}
	}
	r.data.mu.Unlock()
	r.Flush()
}

func (r *rig) write(times int) {
	for range times {
		r.execute(r.t.Context())
		synctest.Wait()
	}
}

// durably runs Save or Sync, whose success is a promise of all that came before.
func (r *rig) durably(persist func() error) error {
	entries := len(r.data.list())
	err := persist()
	if err == nil {
		r.promise(0, entries)
	}
	synctest.Wait()
	return err
}

func (r *rig) compactNow() {
	r.t.Helper()
	_, err := r.StartCompaction()
	must(r.t, err)
	synctest.Wait()
}

func (r *rig) configure(change func(*Options)) {
	r.t.Helper()
	r.data.mu.Lock()
	change(&r.settings)
	settings := r.settings
	r.data.mu.Unlock()
	must(r.t, r.Reconfigure(settings))
	synctest.Wait()
}

func (r *rig) setAppendOnly(on bool) {
	r.t.Helper()
	r.configure(func(o *Options) { o.AppendOnly = on })
}

// holdSnapshots stops each one after its pin, until it is cancelled or release is called.
func (r *rig) holdSnapshots() (release func()) {
	released := make(chan struct{})
	r.data.duringSnapshots(nil, func(ctx context.Context) {
		select {
		case <-released:
		case <-ctx.Done():
		}
	})
	return func() {
		close(released)
		synctest.Wait()
	}
}

// wantHistory checks that the data is whole writes from the start of history, and at least floor entries.
func (r *rig) wantHistory(history []string, floor int, when string) {
	r.t.Helper()
	got := r.data.list()
	if len(got) < floor || len(got) > len(history) || len(got)%entriesPerWrite != 0 || !slices.Equal(got, history[:len(got)]) {
		r.t.Fatalf("%s: want whole writes, %d to %d entries of the history; got %d: %.12q", when, floor, len(history), len(got), got)
	}
}

// wantAllDurable checks that no write is held, refused, or lost to a power cut now.
func (r *rig) wantAllDurable() {
	r.t.Helper()
	synctest.Wait()
	must(r.t, r.WriteRefusal())
	if status := r.Status(); status.Committed != status.Appended {
		r.t.Fatalf("committed is %d of %d", status.Committed, status.Appended)
	}
	r.wantDurable(len(r.data.list()))
}

func (r *rig) wantDurable(floor int) {
	r.t.Helper()
	disk := r.settings.FS.(*memfs.FS).Clone()
	for seed := range uint64(3) {
		crash{disk: disk, floor: floor, when: "a power cut"}.afterPowerCut(r.t, seed, r.data.list(), true)
	}
}

func readFile(t *testing.T, fsys vfs.FS, path string) (text string) {
	t.Helper()
	must(t, vfs.ReadFile(fsys, path, func(file *io.SectionReader) error {
		data, err := io.ReadAll(file)
		text = string(data)
		return err
	}))
	return text
}

func writeFile(t *testing.T, fsys vfs.FS, name, text string) {
	t.Helper()
	must(t, vfs.WriteFile(t.Context(), fsys, name, vfs.Copy(strings.NewReader(text))))
	must(t, fsys.SyncDir(path.Dir(name)))
}

// glob returns the paths that match a pattern in dir or the data folder.
func glob(t *testing.T, fsys vfs.FS, pattern string) (paths []string) {
	t.Helper()
	for _, dir := range []string{"/", dataDir} {
		names, err := fsys.List(dir)
		must(t, err)
		for _, name := range names {
			if matched, _ := path.Match(pattern, name); matched {
				paths = append(paths, path.Join(dir, name))
			}
		}
	}
	return paths
}

func wantFiles(t *testing.T, fsys vfs.FS, pattern string, count int) {
	t.Helper()
	if paths := glob(t, fsys, pattern); len(paths) != count {
		t.Fatalf("want %d of %s, got %q", count, pattern, paths)
	}
}
