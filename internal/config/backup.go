package config

import "time"

// Backup is the settings of a server's own backups.
type Backup struct {
	Destination                    string // a path or a URL; empty for no backups
	Interval, LogPeriod, Retention time.Duration
}

// A client that could set the destination could send the data anywhere, and
// one that could set the retention could erase the backups along with the data.
var backupDirectives = all(unlisted,
	implemented("backup-to", anyText, "", func(c *Config) *string { return &c.Backup.Destination }).with(immutable),
	implemented("backup-interval", positiveSeconds, "86400", func(c *Config) *time.Duration { return &c.Backup.Interval }).with(protected),
	implemented("backup-log-period", positiveSeconds, "5", func(c *Config) *time.Duration { return &c.Backup.LogPeriod }).with(protected),
	implemented("backup-retention", seconds, "604800", func(c *Config) *time.Duration { return &c.Backup.Retention }).with(protected),
)
