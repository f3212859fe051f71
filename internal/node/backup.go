package node

import (
	"context"
	"fmt"
	"time"

	"redoubt/internal/backup"
	"redoubt/internal/backup/storage"
)

// startBackups does nothing without backup-to. Its result archives the log's tail, and is for when the writes have ended.
func (n *node) startBackups() (stop func(), err error) {
	settings := n.settings.Current()
	destination := settings.Backup.Destination
	if destination == "" {
		return func() {}, nil
	}
	if !storage.IsURL(destination) {
		destination = settings.Path(destination)
	}
	bucket, err := storage.Open(destination)
	if err != nil {
		return nil, fmt.Errorf("backup-to: %w", err)
	}
	options := backup.Options{Bucket: bucket, Logger: n.logger, Policy: func() backup.Policy {
		c := n.settings.Current().Backup
		return backup.Policy{SnapshotInterval: c.Interval, LogPeriod: c.LogPeriod, Retention: c.Retention}
	}}
	if settings.Cluster.Enabled {
		n.admin.Backups = &backup.Roster{Options: options, Duties: n.shardToArchive, Interval: 100 * time.Millisecond}
	} else {
		if options.Server, err = backup.LocalID(settings.Dir); err != nil {
			return nil, fmt.Errorf("backup-to: cannot name the server's backups: %w", err)
		}
		options.Source = backup.Local{Store: n.store}
		n.admin.Backups = backup.New(options)
	}
	finish := n.admin.Backups.Start(n.ready)
	return func() {
		if err := finish(n.settings.Current().Replication.ShutdownTimeout); err != nil {
			n.logger.Warn("The last writes may not be in the backup", "cause", err)
		}
	}, nil
}

// shardToArchive leaves each shard to its primary, so that it is stored once.
func (n *node) shardToArchive(context.Context) map[string]backup.Source {
	shard := n.admin.Cluster.LedShard()
	if shard == nil {
		return nil
	}
	return map[string]backup.Source{backup.ShardID(shard.Shard, shard.Group): backup.Local{Store: n.store, IsCurrent: n.admin.Cluster.HasLease}}
}
