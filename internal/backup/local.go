package backup

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"redoubt/internal/rdb"
	"redoubt/internal/store"
	"redoubt/internal/vfs"
	"redoubt/internal/wal"
)

const identityName = "BACKUP-ID"

// ServerID makes, of any facts that tell a server from others, the name that its backups bear.
func ServerID(facts ...any) string {
	sum := sha256.Sum256(fmt.Appendln(nil, facts...))
	return hex.EncodeToString(sum[:6])
}

// LocalID returns the ServerID of the server in a data folder. It includes the
// inode of the file that keeps it, so that a copy of the folder has another.
func LocalID(dir string) (string, error) {
	path := filepath.Join(store.DataDir(dir), identityName)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if err := vfs.WriteFile(context.Background(), vfs.OS{}, path, vfs.Copy(strings.NewReader(store.NewID()+"\n"))); err != nil {
			return "", err
		}
	}
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	random, err := os.ReadFile(path)
	return ServerID(string(random), info.Sys().(*syscall.Stat_t).Ino), errors.Join(err, vfs.OS{}.SyncDir(filepath.Dir(path)))
}

// Local is the Source for a server's own backups.
type Local struct {
	Store *store.Store
	// IsCurrent, unless nil, reports that no other server can have acknowledged a write of this log.
	IsCurrent func() bool
}

// Snapshot implements Source.
func (l Local) Snapshot(ctx context.Context) (Snapshot, Stream, error) {
	export, err := l.Store.Export(ctx, rdb.Redis)
	if err != nil {
		return nil, nil, err
	}
	return export, localStream{export.Feed, l.IsCurrent}, nil
}

// Follow implements Source.
func (l Local) Follow(ctx context.Context, after store.Origin) (Stream, error) {
	feed, err := l.Store.Follow(ctx, after)
	if errors.Is(err, store.ErrUnknownHistory) || errors.Is(err, wal.ErrGone) {
		return nil, fmt.Errorf("%w: %w", ErrCannotContinue, err)
	}
	return localStream{feed, l.IsCurrent}, err
}

type localStream struct {
	*store.Feed
	isCurrent func() bool
}

func (s localStream) Start() store.Origin { return s.Feed.Start }

func (s localStream) Horizon() (int64, time.Time) {
	now := time.Now()
	if s.isCurrent != nil && !s.isCurrent() {
		now = time.Time{}
	}
	return s.Committed(), now
}
