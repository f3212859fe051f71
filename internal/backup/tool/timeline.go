package tool

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"redoubt/internal/backup"
	"redoubt/internal/backup/storage"
	"redoubt/internal/dataset"
	"redoubt/internal/store"
	"redoubt/internal/wal"
)

// errEnough is how a visitor stops the reading of a log.
var errEnough = errors.New("the rest of the log is not needed")

// timeline is a snapshot and the log after it.
type timeline struct {
	name     string
	backup   *backup.Backup // nil for a data folder
	from, to backup.Point
	// gap is set if the log had more, which damage has cut off.
	gap error

	shard        *dataset.Claim // names the shard, if this is a backup of one
	mayHaveClaim bool           // or else a data folder is not of a cluster

	snapshot func(context.Context) (snapshot io.Reader, sizeBytes int64, err error)
	// snapshotName is for errors.
	snapshotName string
	// log ends at to. A piece without bytes says only that time has passed.
	log func(context.Context, func(store.Piece) error) error
}

func (t *timeline) covers(target Target) bool {
	return target.isEnd() || target.compare(t.from) <= 0 && target.compare(t.to) >= 0
}

// source is all that is at a location.
type source struct {
	name      string
	timelines []*timeline
	notes     []string // what is odd, but is not damage
	close     func()
}

// dataDirOf takes a server's dir, or the data folder in it under any name.
func dataDirOf(location string) (dataDir string, ok bool) {
	for _, path := range []string{store.DataDir(location), location} {
		if !storage.IsURL(location) && store.IsDataDir(path) {
			return path, true
		}
	}
	return "", false
}

// openNamed is openSource for only the backups that a name selects.
func openNamed(ctx context.Context, location, name string, out Output) (*source, error) {
	s, err := openSource(ctx, location, out)
	if err != nil {
		return nil, err
	}
	if err := s.narrow(name); err != nil {
		s.close()
		return nil, err
	}
	s.identifyShards(ctx)
	return s, nil
}

func openSource(ctx context.Context, location string, out Output) (*source, error) {
	if dataDir, ok := dataDirOf(location); ok {
		return openDataDir(ctx, dataDir, out)
	}
	if info, err := os.Stat(location); !storage.IsURL(location) && err != nil {
		return nil, err
	} else if err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is a file, not a backup or a data folder; a server loads an RDB file that is put in its dir as dump.rdb", location)
	}
	return openBackups(ctx, location)
}

func openBackups(ctx context.Context, location string) (*source, error) {
	// One backup's folder stands for that backup.
	var only string
	if trimmed := filepath.Clean(location); !storage.IsURL(location) && backup.IsFolder(filepath.Base(trimmed)) {
		location, only = filepath.Dir(trimmed), filepath.Base(trimmed)
	}
	bucket, err := storage.Open(location)
	if err != nil {
		return nil, err
	}
	backups, unfinished, err := backup.Catalog(ctx, bucket, only)
	if err != nil {
		return nil, err
	}
	if len(backups) == 0 && len(unfinished) > 0 {
		return nil, fmt.Errorf("%s has no finished backup: %s has no index of its snapshot", bucket, unfinished[0])
	} else if len(backups) == 0 {
		return nil, fmt.Errorf("%s holds neither a backup nor a data folder", bucket)
	}
	s := &source{name: bucket.String(), close: func() {}}
	for _, b := range backups {
		s.timelines = append(s.timelines, &timeline{
			name: b.Name, backup: b, from: b.From(), to: b.To(), gap: b.Gap, snapshot: b.Snapshot, snapshotName: "the snapshot of " + b.Name, log: b.Log,
		})
	}
	for _, folder := range unfinished {
		s.notes = append(s.notes, folder+" has no index of its snapshot: it is being written, or was never finished")
	}
	return s, nil
}

// openDataDir reads the log once, as nothing else says what times it covers.
func openDataDir(ctx context.Context, dataDir string, out Output) (*source, error) {
	files, err := store.Inspect(dataDir)
	if errors.Is(err, store.ErrLogOff) {
		return nil, fmt.Errorf("%s has no log (%w); its data is the dump file beside it", dataDir, err)
	} else if err != nil {
		return nil, err
	}
	t := &timeline{name: dataDir, snapshotName: files.SnapshotPath()}
	t.snapshot = func(context.Context) (io.Reader, int64, error) { return files.Snapshot() }
	t.log = func(ctx context.Context, visit func(store.Piece) error) error {
		_, err := files.Log(ctx, func(piece store.Piece) error {
			if piece.Offset >= t.to.Offset {
				return errEnough // a server may have written more since
			}
			return visit(piece)
		})
		if _, isDamage := errors.AsType[*wal.DamageError](err); isDamage && t.gap != nil {
			return nil
		}
		return err
	}
	s := &source{name: dataDir, timelines: []*timeline{t}, close: files.Close}
	t.from.Offset, t.from.Time = files.SnapshotOffset(), time.Now()
	if aux, err := t.readAux(ctx); err == nil && aux["ctime"] != "" {
		seconds, _ := strconv.ParseInt(aux["ctime"], 10, 64)
		t.from.Time = time.Unix(seconds+1, 0) // it is rounded down
		t.mayHaveClaim = aux[dataset.ClaimName] != ""
	}
	tornBytes, err := t.measure(ctx, files, out)
	if _, isDamage := errors.AsType[*wal.DamageError](err); err != nil && !isDamage {
		files.Close()
		return nil, err
	}
	if t.gap = err; tornBytes > 0 {
		s.notes = append(s.notes, fmt.Sprintf("the log ends in %d bytes of an unfinished write, which is not damage", tornBytes))
	}
	return s, nil
}

func (t *timeline) measure(ctx context.Context, files *store.Inspection, out Output) (tornBytes int64, err error) {
	var read counter
	defer out.showProgress("Surveying the log", 0, read.Load)()
	t.to = t.from
	isFirst := true
	return files.Log(ctx, func(piece store.Piece) error {
		if isFirst && piece.Time.Before(t.from.Time) {
			t.from.Time, t.to.Time = piece.Time, piece.Time
		}
		if isFirst, t.to.Offset = false, piece.Offset+int64(len(piece.Bytes)); piece.Time.After(t.to.Time) {
			t.to.Time = piece.Time
		}
		t.mayHaveClaim = t.mayHaveClaim || mayHaveClaim(piece)
		read.Add(int64(len(piece.Bytes)))
		return nil
	})
}

// readLog stops without an error when visit has had enough.
func (t *timeline) readLog(ctx context.Context, visit func(store.Piece) error) error {
	if err := t.log(ctx, visit); !errors.Is(err, errEnough) {
		return err
	}
	return nil
}
