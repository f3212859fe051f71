package memfs

import (
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"syscall"
	"testing"

	"redoubt/internal/vfs"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// sectors stretches each letter to a sector.
func sectors(letters string) (data []byte) {
	for _, letter := range letters {
		data = append(data, strings.Repeat(string(letter), SectorBytes)...)
	}
	return data
}

func put(t *testing.T, file vfs.File, sector int64, letters string) {
	t.Helper()
	_, err := file.WriteAt(sectors(letters), sector*SectorBytes)
	must(t, err)
}

func durableFile(t *testing.T, disk *FS, path, letters string) vfs.File {
	t.Helper()
	file, err := disk.Create(path)
	must(t, err)
	put(t, file, 0, letters)
	must(t, errors.Join(file.Sync(), disk.SyncDir("/")))
	return file
}

// describe gives each file as its name and a letter per sector, with a dot for zeros.
func describe(t *testing.T, disk *FS) string {
	t.Helper()
	names, err := disk.List("/")
	must(t, err)
	for i, name := range names {
		names[i] += "="
		must(t, vfs.ReadFile(disk, "/"+name, func(file *io.SectionReader) error {
			data, err := io.ReadAll(file)
			for sector := range slices.Chunk(data, SectorBytes) {
				names[i] += string(max(sector[0], '.'))
			}
			return err
		}))
	}
	return strings.Join(names, " ")
}

func wantOutcomes(t *testing.T, disk *FS, want ...string) {
	t.Helper()
	seen := map[string]bool{}
	for seed := range uint64(300) {
		outcome := describe(t, disk.AfterPowerCut(seed))
		if again := describe(t, disk.AfterPowerCut(seed)); again != outcome {
			t.Fatalf("seed %d gave %q and then %q", seed, outcome, again)
		}
		seen[outcome] = true
	}
	slices.Sort(want)
	if got := slices.Sorted(maps.Keys(seen)); !slices.Equal(got, want) {
		t.Errorf("power cuts leave %q, want %q", got, want)
	}
}

func TestWhatAPowerCutLeaves(t *testing.T) {
	for name, c := range map[string]struct {
		change func(t *testing.T, disk *FS, f vfs.File)
		want   []string
	}{
		"a synced write": {func(t *testing.T, _ *FS, f vfs.File) {
			put(t, f, 1, "XY")
			must(t, f.Sync())
		}, []string{"f=aXY"}},
		"an overwrite": {func(t *testing.T, _ *FS, f vfs.File) {
			put(t, f, 0, "XY")
		}, []string{"f=ab", "f=Xb", "f=aY", "f=XY"}},
		"growth": {func(t *testing.T, _ *FS, f vfs.File) {
			put(t, f, 2, "XY")
		}, []string{"f=ab", "f=abX", "f=ab..", "f=abX.", "f=ab.Y", "f=abXY"}},
		"a truncation": {func(t *testing.T, _ *FS, f vfs.File) {
			must(t, f.Truncate(SectorBytes))
		}, []string{"f=ab", "f=a"}},
		"a removal": {func(t *testing.T, disk *FS, _ vfs.File) {
			must(t, disk.Remove("/f"))
		}, []string{"f=ab", ""}},
		"a synced file with an unsynced name": {func(t *testing.T, disk *FS, _ vfs.File) {
			g, err := disk.Create("/g")
			must(t, err)
			put(t, g, 0, "X")
			must(t, g.Sync())
		}, []string{"f=ab", "f=ab g=X"}},
		"a synced rename of an unsynced file": {func(t *testing.T, disk *FS, _ vfs.File) {
			g, err := disk.Create("/g")
			must(t, err)
			put(t, g, 0, "X")
			must(t, errors.Join(disk.Rename("/g", "/f"), disk.SyncDir("/")))
		}, []string{"f=", "f=.", "f=X"}},
		"an unsynced rename": {func(t *testing.T, disk *FS, _ vfs.File) {
			durableFile(t, disk, "/g", "X")
			must(t, disk.Rename("/g", "/f"))
		}, []string{"f=ab g=X", "f=X"}},
		"a sync that failed and then succeeded": {func(t *testing.T, disk *FS, f vfs.File) {
			put(t, f, 0, "X")
			disk.Inject(Failing(OpSync, "f", syscall.EIO))
			if err := f.Sync(); !errors.Is(err, syscall.EIO) {
				t.Errorf("the sync returned %v", err)
			}
			disk.Inject(nil)
			must(t, f.Sync())
			if got := describe(t, disk); got != "f=Xb" {
				t.Errorf("the cache holds %q", got)
			}
		}, []string{"f=ab"}},
	} {
		t.Run(name, func(t *testing.T) {
			disk := New()
			c.change(t, disk, durableFile(t, disk, "/f", "ab"))
			wantOutcomes(t, disk, c.want...)
		})
	}
}

func TestAKillKeepsUnsyncedDataUnsynced(t *testing.T) {
	disk := New()
	put(t, durableFile(t, disk, "/f", "a"), 0, "X")
	next := disk.AfterKill()
	if got := describe(t, next); got != "f=X" || !disk.Stopped() {
		t.Errorf("the next process finds %q; the last one stopped: %t", got, disk.Stopped())
	}
	wantOutcomes(t, next, "f=a", "f=X")
}

func TestACloneIsIndependent(t *testing.T) {
	disk := New()
	file := durableFile(t, disk, "/f", "a")
	clone := disk.Clone()
	put(t, file, 0, "X")
	must(t, file.Sync())
	wantOutcomes(t, clone, "f=a")
	wantOutcomes(t, disk, "f=X")
}

func TestStopAtCountsChanges(t *testing.T) {
	disk := New()
	file := durableFile(t, disk, "/f", "a")
	disk.StopAt(2)
	describe(t, disk)
	put(t, file, 0, "X")
	_, writeErr := file.WriteAt(sectors("Y"), 0)
	for _, err := range []error{writeErr, file.Sync(), disk.Remove("/f")} {
		if !errors.Is(err, ErrStopped) {
			t.Errorf("a stopped machine returned %v", err)
		}
	}
	wantOutcomes(t, disk, "f=a", "f=X")
}

func TestAFullDiskCutsGrowthShort(t *testing.T) {
	disk := New()
	file := durableFile(t, disk, "/f", "a")
	durableFile(t, disk, "/g", "a")
	disk.SetFreeBytes(SectorBytes)
	if n, err := file.WriteAt(sectors("XYZ"), 0); n != 2*SectorBytes || !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("the write gave %d, %v", n, err)
	}
	put(t, file, 0, "OK")
	must(t, disk.Remove("/g"))
	put(t, file, 2, "S")
	if got := describe(t, disk); got != "f=OKS" {
		t.Errorf("the disk holds %q", got)
	}
}
