package node

import (
	"log/slog"
	"time"

	"redoubt/internal/config"
	"redoubt/internal/store"
	"redoubt/internal/wal"
)

var syncPolicies = map[config.Fsync]wal.SyncPolicy{
	config.FsyncAlways:      wal.SyncAlways,
	config.FsyncEverySecond: wal.SyncEverySecond,
	config.FsyncNever:       wal.SyncNever,
}

func storeOptions(c *config.Config, logger *slog.Logger) store.Options {
	options := store.Options{
		Dir: c.Dir, DBFilename: c.DBFilename, RedisAOFDir: c.AppendDirname, RedisAOFName: c.AppendFilename,
		RedisAOFMayBeCut: c.LoadTruncatedAOF,
		AppendOnly:       c.AppendOnly, Sync: syncPolicies[c.AppendFsync],
		CompactPercent: c.AutoRewritePercent, CompactMinBytes: c.AutoRewriteMinBytes,
		StopWritesOnSaveError: c.StopWritesOnSaveError, Logger: logger,
		CopiesPrimary:    c.Replication.Primary != config.Endpoint{} && c.Replication.ReadOnly || c.InGroup(),
		InGroup:          c.InGroup(),
		RetainedLogBytes: c.Replication.RetainedLogBytes, MemoryBacklogBytes: c.Replication.BacklogBytes,
	}
	if c.MaxMemoryBytes > 0 {
		options.BacklogBytes = max(c.MaxMemoryBytes/64, 1<<20) // the log holds two such buffers
	}
	for _, rule := range c.Save {
		options.SaveRules = append(options.SaveRules, store.SaveRule{Seconds: int64(rule.After / time.Second), Changes: rule.Changes})
	}
	return options
}
