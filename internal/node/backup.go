package node

import (
	"fmt"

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
	server, err := backup.LocalID(settings.Dir)
	if err != nil {
		return nil, fmt.Errorf("backup-to: cannot name the server's backups: %w", err)
	}
	n.admin.Backups = backup.New(backup.Options{
		Source: backup.Local{Store: n.store}, Bucket: bucket, Server: server, Logger: n.logger,
		Policy: func() backup.Policy {
			c := n.settings.Current().Backup
			return backup.Policy{SnapshotInterval: c.Interval, LogPeriod: c.LogPeriod, Retention: c.Retention}
		},
	})
	finish := n.admin.Backups.Start(n.ready)
	return func() {
		if err := finish(n.settings.Current().Replication.ShutdownTimeout); err != nil {
			n.logger.Warn("The last writes may not be in the backup", "cause", err)
		}
	}, nil
}
