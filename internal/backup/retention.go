package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"redoubt/internal/backup/storage"
)

const upkeepInterval = time.Hour

// keepUp runs after each snapshot, and every so often.
func (a *Archiver) keepUp(ctx context.Context) {
	for retry := (backoff{delay: upkeepInterval, limit: upkeepInterval}); ; {
		select {
		case <-ctx.Done():
			return
		case <-a.renewed:
		case <-time.After(retry.next()):
		}
		err := a.audit(ctx)
		if err == nil {
			err = a.Prune(ctx)
		}
		if err == nil {
			retry.delay = upkeepInterval
		} else if a.failure(upkeepTask) == nil {
			retry.delay = maxRetryDelay
		}
		if ctx.Err() == nil {
			a.report(upkeepTask, err)
		}
	}
}

// audit asks for a new snapshot if someone has removed a part of the current backup.
func (a *Archiver) audit(ctx context.Context) error {
	t := a.current.Load()
	if t == nil {
		return nil
	}
	archived, _, _ := t.state()
	names, err := a.Bucket.List(ctx, t.folder)
	if err != nil {
		return fmt.Errorf("cannot list %s/%s: %w", a.Bucket, t.folder, err)
	}
	branches := assemble(a.Bucket, t.folder, names)
	at := slices.IndexFunc(branches, func(b *Backup) bool { return b.To().Offset >= archived.Offset })
	if at >= 0 {
		parts, err := branches[at].index(ctx)
		if err != nil && !isDamage(err) || err == nil && hasParts(names, len(parts)) {
			return err
		}
	}
	a.distrusted.Store(&t.folder)
	return fmt.Errorf("some of %s/%s is missing or damaged, so a new backup starts", a.Bucket, t.folder)
}

func isDamage(err error) bool { return errors.Is(err, errChecksum) || errors.Is(err, errMalformed) }

func hasParts(names []string, count int) bool {
	for _, name := range names {
		if partName.MatchString(name) {
			count--
		}
	}
	return count <= 0
}

// Prune removes this server's backups that no point within the retention needs:
// those before the last snapshot that is older than that, once it has been read
// back. Only age counts, so new backups never push old ones out early.
func (a *Archiver) Prune(ctx context.Context) error {
	retention := a.Policy().Retention
	if retention == 0 {
		return nil
	}
	folders, err := listFolders(ctx, a.Bucket, a.Server)
	if err != nil {
		return err
	}
	windowStart := time.Now().Add(-retention)
	var (
		hasLater    bool
		replacement *Backup // the snapshot that the window starts from
		isVerified  bool
		unreadable  error
	)
	for _, folder := range slices.Backward(folders) {
		branches, err := loadFolder(ctx, a.Bucket, folder)
		if err != nil {
			return err
		}
		isObsolete := hasLater
		if len(branches) > 0 {
			b := branches[0]
			hasLater, isObsolete = true, replacement != nil && b.To().Time.Before(windowStart)
			if isObsolete && !isVerified {
				err := replacement.readSnapshot(ctx)
				isVerified, isObsolete, unreadable = err == nil, err == nil, errors.Join(unreadable, err)
			}
			if !isVerified && b.From().Time.Before(windowStart) {
				replacement = b
			}
		}
		if isObsolete {
			if err := removeFolder(ctx, a.Bucket, folder); err != nil {
				return fmt.Errorf("cannot remove %s/%s: %w", a.Bucket, folder, err)
			}
		}
	}
	return unreadable
}

func (b *Backup) readSnapshot(ctx context.Context) error {
	snapshot, _, err := b.Snapshot(ctx)
	if err == nil {
		_, err = io.Copy(io.Discard, snapshot)
	}
	return err
}

// removeFolder starts with the index, so that what a crash leaves is unfinished and not damaged.
func removeFolder(ctx context.Context, bucket storage.Bucket, folder string) error {
	names, err := bucket.List(ctx, folder)
	names = slices.DeleteFunc(names, func(name string) bool { return !isOurs(name) })
	if at := slices.IndexFunc(names, func(name string) bool { return strings.Contains(name, noLink) }); at > 0 {
		names[0], names[at] = names[at], names[0]
	}
	for _, name := range names {
		if err := errors.Join(ctx.Err(), bucket.Delete(ctx, folder+"/"+name)); err != nil {
			return err
		}
	}
	return err
}
