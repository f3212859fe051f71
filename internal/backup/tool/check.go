package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"redoubt/internal/config"
	"redoubt/internal/store"
)

// Check reads all of an RDB file, a data folder or a location's backups, or the one named. It fails if any is damaged, or if a cluster's lack slots.
func Check(ctx context.Context, location, name string, out Output) error {
	if info, err := os.Stat(location); err == nil && !info.IsDir() {
		return checkFile(ctx, location, out)
	}
	s, err := openNamed(ctx, location, name, out)
	if dataDir, _ := dataDirOf(location); errors.Is(err, store.ErrLogOff) {
		dump := filepath.Join(dataDir, "..", config.Default().DBFilename)
		if _, missing := os.Stat(dump); errors.Is(missing, fs.ErrNotExist) {
			return fmt.Errorf("%s has no log, and there is no %s: if dbfilename is set, check that file", dataDir, dump)
		}
		return checkFile(ctx, dump, out)
	}
	if err != nil {
		return err
	}
	defer s.close()
	damaged := 0
	for _, t := range s.timelines {
		keys, snapshotErr := t.verifySnapshot(ctx, io.Discard, out)
		writes, logErr := t.verifyLog(ctx, out)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err := errors.Join(snapshotErr, cmp.Or(logErr, t.gap)); err != nil {
			damaged++
			out.printf("FAILED %s: %v\n", t.name, err)
			continue
		}
		out.printf("OK %s: %d keys at %s, and %d writes up to %s\n", t.name, keys, pointText(t.from), writes, pointText(t.to))
	}
	if s.printNotes(out); damaged > 0 {
		return fmt.Errorf("%d of %d in %s cannot be restored in full", damaged, len(s.timelines), s.name)
	}
	return s.checkSlots(ctx, out)
}

// checkSlots says for each cluster whether a restore to the end would have all of it.
func (s *source) checkSlots(ctx context.Context, out Output) (lacks error) {
	clusters := make(map[string][]*timeline)
	for _, t := range s.timelines {
		if t.shard != nil {
			clusters[t.shard.Group] = append(clusters[t.shard.Group], t)
		}
	}
	for _, group := range slices.Sorted(maps.Keys(clusters)) {
		p, err := (&source{name: s.name, timelines: clusters[group]}).planCluster(ctx, Target{}, out)
		if err != nil {
			return err
		} else if p == nil {
			continue
		}
		if p.describe(out); len(p.lacking) > 0 {
			lacks = errors.Join(lacks, fmt.Errorf("cluster %s cannot be restored in full: %w", group, p.whatLacks()))
		} else {
			out.printf("OK cluster %s: all %d slots are covered\n", group, p.newest.Assigned().Len())
		}
	}
	return lacks
}

func (t *timeline) verifyLog(ctx context.Context, out Output) (writes int, err error) {
	commands, err := newCommandReader()
	if err != nil {
		return 0, err
	}
	var read counter
	defer out.showProgress("Reading the log", t.to.Offset-t.from.Offset, read.Load)()
	err = t.readLog(ctx, func(piece store.Piece) error {
		read.Add(int64(len(piece.Bytes)))
		return commands.read(piece, nil)
	})
	return commands.writes, err
}

func checkFile(ctx context.Context, path string, out Output) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // nothing was written
	t := timeline{snapshotName: path, snapshot: func(context.Context) (io.Reader, int64, error) {
		info, err := file.Stat()
		if err != nil {
			return nil, 0, err
		}
		return file, info.Size(), nil
	}}
	keys, err := t.verifySnapshot(ctx, io.Discard, out)
	if err == nil {
		out.printf("OK %s: %d keys\n", path, keys)
	}
	return err
}
