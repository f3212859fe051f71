package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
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

// Take backs up a running server, or all of its cluster: once, or with Follow until ctx ends.
func Take(ctx context.Context, t Taking, out Output) error {
	options, source, err := t.prepare(out)
	if err != nil {
		return err
	}
	host, err := os.Hostname()
	if err != nil {
		return err
	}
	cluster, err := source.Cluster(ctx)
	refusal, isRefused := errors.AsType[remote.Error](err)
	if err != nil && !isRefused {
		return err
	}
	if c := (clusterTaking{cluster, options, host, t.Destination, out}); cluster != nil && t.Follow {
		return follow(ctx, c.roster(), func(string) error { return nil }, out)
	} else if cluster != nil {
		return c.once(ctx)
	}

	checkIsWhole := func(name string) error {
		if !strings.HasPrefix(string(refusal), "NOPERM") {
			return nil
		}
		return checkIsNoShard(ctx, t.Destination, name, refusal, out)
	}
	options.Source, options.Server = source, backup.ServerID(host, t.Address)
	a := backup.New(options)
	if t.Follow {
		return follow(ctx, a, checkIsWhole, out)
	}
	stop := showCopying(a, out)
	name, at, err := a.Once(ctx)
	if stop(); err != nil {
		return err
	}
	out.printf("Backed up %s as of %s, to %s in %s.\n", t.Address, pointText(at), name, a.Bucket)
	return errors.Join(checkIsWhole(name), a.Prune(ctx))
}

func showCopying(service backup.Service, out Output) (stop func()) {
	return out.showProgress("Copying the snapshot", 0, func() int64 { return service.Status().SnapshotBytes })
}

func (t Taking) prepare(out Output) (options backup.Options, source backup.Remote, err error) {
	if t.SnapshotInterval <= 0 || t.LogPeriod <= 0 || t.Retention < 0 {
		return options, source, errors.New("--interval and --log-period must be positive, and --retention cannot be negative")
	}
	if t.Destination == "" {
		return options, source, errors.New("the destination is empty")
	}
	options = backup.Options{Policy: func() backup.Policy { return t.Policy }, Logger: slog.New(slog.DiscardHandler)}
	if t.Follow {
		options.Logger = slog.New(slog.NewTextHandler(out.Progress, nil))
	}
	source = backup.Remote{Address: t.Address, User: t.User, Password: t.Secret(), SnapshotOnly: !t.Follow}
	if options.Bucket, err = storage.Open(t.Destination); err == nil {
		source.Dialer, err = t.Dialer(silenceTimeout)
	}
	return options, source, err
}

// follow gives up on a failure before there is any backup, as that is most likely a wrong flag.
func follow(ctx context.Context, service backup.Service, checkFirst func(name string) error, out Output) error {
	stopShowing, stop := showCopying(service, out), service.Start(nil)
	status := service.Status()
	for ; status.Name == "" && status.Err == nil && ctx.Err() == nil; status = service.Status() {
		time.Sleep(startPoll)
	}
	stopShowing()
	err := cmp.Or(status.Err, ctx.Err())
	if status.Name != "" {
		err = checkFirst(status.Name)
	}
	if err != nil {
		_ = stop(0) // the cause is known
		return err
	}
	<-ctx.Done()
	if err := stop(finishTimeout); err != nil {
		return fmt.Errorf("the last writes may not be archived: %w", err)
	}
	if status = service.Status(); status.IsStandby {
		out.printf("Archived every shard; redoubt backup list shows up to when.\n")
	} else {
		out.printf("Archived up to %s, in %s.\n", pointText(status.To), status.Name)
	}
	return nil
}
