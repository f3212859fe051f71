package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"redoubt/internal/backup"
	"redoubt/internal/backup/storage"
	"redoubt/internal/remote"
)

const (
	silenceTimeout = time.Minute
	finishTimeout  = 10 * time.Second
	startPoll      = 50 * time.Millisecond
)

// Taking says which server to back up, and how.
type Taking struct {
	Destination string
	Address     string
	remote.Access

	Follow bool
	backup.Policy
}

// Take backs up a running server once, or with Follow until ctx ends.
func Take(ctx context.Context, t Taking, out Output) error {
	a, err := t.archiver(out)
	if err != nil {
		return err
	}
	stop := out.showProgress("Copying the snapshot", 0, func() int64 { return a.Status().SnapshotBytes })
	if t.Follow {
		return follow(ctx, a, stop, out)
	}
	name, at, err := a.Once(ctx)
	if stop(); err != nil {
		return err
	}
	out.printf("Backed up %s as of %s, to %s in %s.\n", t.Address, pointText(at), name, a.Bucket)
	return a.Prune(ctx)
}

func (t Taking) archiver(out Output) (*backup.Archiver, error) {
	if t.SnapshotInterval <= 0 || t.LogPeriod <= 0 || t.Retention < 0 {
		return nil, errors.New("--interval and --log-period must be positive, and --retention cannot be negative")
	}
	if t.Destination == "" {
		return nil, errors.New("the destination is empty")
	}
	bucket, err := storage.Open(t.Destination)
	if err != nil {
		return nil, err
	}
	dialer, err := t.Dialer(silenceTimeout)
	if err != nil {
		return nil, err
	}
	host, err := os.Hostname()
	if err != nil {
		return nil, err
	}
	logger := slog.New(slog.DiscardHandler)
	if t.Follow {
		logger = slog.New(slog.NewTextHandler(out.Progress, nil))
	}
	source := backup.Remote{Dialer: dialer, Address: t.Address, User: t.User, Password: t.Secret(), SnapshotOnly: !t.Follow}
	policy := func() backup.Policy { return t.Policy }
	return backup.New(backup.Options{Source: source, Bucket: bucket, Server: backup.ServerID(host, t.Address), Policy: policy, Logger: logger}), nil
}

// follow gives up on a failure before there is any backup, as that is most likely a wrong flag.
func follow(ctx context.Context, a *backup.Archiver, onStarted func(), out Output) error {
	stop := a.Start(nil)
	status := a.Status()
	for ; status.Name == "" && status.Err == nil && ctx.Err() == nil; status = a.Status() {
		time.Sleep(startPoll)
	}
	if onStarted(); status.Name == "" {
		_ = stop(0) // the cause is known
		return cmp.Or(status.Err, ctx.Err())
	}
	<-ctx.Done()
	if err := stop(finishTimeout); err != nil {
		return fmt.Errorf("the last writes may not be archived: %w", err)
	}
	status = a.Status()
	out.printf("Archived up to %s, in %s.\n", pointText(status.To), status.Name)
	return nil
}
