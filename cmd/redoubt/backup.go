package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"redoubt/internal/backup/tool"
)

const locationHelp = `A backup's location is a directory, or s3://BUCKET/PREFIX with an optional
?endpoint=URL&region=NAME. S3's credentials come from AWS_ACCESS_KEY_ID and
AWS_SECRET_ACCESS_KEY, or from ~/.aws/credentials.`

// onLocation adapts a tool that takes one argument. The first signal lets it clean up, and the second does not.
func onLocation(run func(ctx context.Context, location string, out tool.Output) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		ctx, stop := signal.NotifyContext(command.Context(), syscall.SIGINT, syscall.SIGTERM)
		defer stop()
		context.AfterFunc(ctx, stop)
		return run(ctx, args[0], tool.Output{Results: os.Stdout, Progress: os.Stderr})
	}
}

// targetFlags declares a flag for a time, and one for an offset. An empty value is an error, not the log's end.
func targetFlags(command *cobra.Command, name, timeUsage, offsetUsage string) (parse func() (tool.Target, error)) {
	flags := command.Flags()
	at, offset := flags.String(name, "", timeUsage), flags.String(name+"-offset", "", offsetUsage)
	command.MarkFlagsMutuallyExclusive(name, name+"-offset")
	return func() (tool.Target, error) {
		switch {
		case flags.Changed(name):
			return tool.AtTime(*at)
		case flags.Changed(name + "-offset"):
			return tool.AtOffset(*offset)
		}
		return tool.Target{}, nil
	}
}

func backupCommand() *cobra.Command {
	var taking tool.Taking
	command := &cobra.Command{
		Use:   "backup DESTINATION",
		Short: "Back up a running Redoubt, Redis or Valkey",
		Long: `Back up a running Redoubt, Redis or Valkey: a snapshot, and with --follow every
later write until you interrupt it. Any node of a Redoubt cluster stands for all
of its shards. A server can also back itself up, with the backup-to directive.

` + locationHelp,
		Example: `  redoubt backup /mnt/backups
  REDISCLI_AUTH=secret redoubt backup s3://acme/cache --server db1:6379 --follow --retention 168h`,
		Args: cobra.ExactArgs(1),
		RunE: onLocation(func(ctx context.Context, location string, out tool.Output) error {
			taking.Destination = location
			return tool.Take(ctx, taking, out)
		}),
	}
	flags := command.Flags()
	flags.StringVar(&taking.Address, "server", defaultServer, "the server's `HOST:PORT`")
	accessFlags(command, &taking.Access, "PSYNC, REPLCONF and in a cluster GROUP STATUS")
	flags.BoolVar(&taking.Follow, "follow", false, "go on archiving the server's writes")
	flags.DurationVar(&taking.SnapshotInterval, "interval", 24*time.Hour, "the time between snapshots, with --follow")
	flags.DurationVar(&taking.LogPeriod, "log-period", 5*time.Second, "the longest that a write waits for its upload, with --follow")
	flags.DurationVar(&taking.Retention, "retention", 0, "remove backups of this server that no time this recent needs (default: keep all)")
	command.AddCommand(&cobra.Command{
		Use:     "list SOURCE",
		Short:   "Show what can be restored, and for which times",
		Long:    "Show what can be restored from a backup or a data folder, and for which times.\n\n" + locationHelp,
		Example: `  redoubt backup list 's3://acme/cache?endpoint=https://storage.example.com'`,
		Args:    cobra.ExactArgs(1),
		RunE:    onLocation(tool.List),
	})
	return command
}

func restoreCommand() *cobra.Command {
	var restoration tool.Restoration
	command := &cobra.Command{
		Use:   "restore SOURCE --dir DIR",
		Short: "Rebuild a server's folder as it was at some time",
		Long: `Rebuild a server's folder from a backup, or from a data folder, which may be in
use. It overwrites nothing, and includes nothing after the point that you give.
All the shards of a cluster become one dump.rdb, which has each key once.

` + locationHelp,
		Example: `  redoubt restore /mnt/backups --dir restored
  redoubt restore s3://acme/cache --dir restored --until "2027-01-31 14:05"
  redoubt restore /var/lib/redoubt --dir restored --until-offset 52410`,
		Args: cobra.ExactArgs(1),
	}
	command.Flags().StringVar(&restoration.Dir, "dir", "", "an empty or new `DIR`, for the server's dir directive")
	command.Flags().StringVar(&restoration.Backup, "backup", "", "the `NAME` of a backup, or its start or last part, if several would fit")
	command.Flags().BoolVar(&restoration.Partial, "partial", false, "restore what there is of a cluster, although some slots are missing")
	until := targetFlags(command, "until", "stop at this `TIME`: RFC 3339, local time or Unix time", "stop before the command at this `OFFSET`")
	command.RunE = onLocation(func(ctx context.Context, location string, out tool.Output) (err error) {
		restoration.Source = location
		if restoration.Until, err = until(); err != nil {
			return err
		}
		return tool.Restore(ctx, restoration, out)
	})
	return command
}

func checkCommand() *cobra.Command {
	var search tool.Search
	command := &cobra.Command{
		Use:   "check PATH_OR_URL",
		Short: "Verify a data folder, a backup or an RDB file, or search its log",
		Long: `Verify a data folder, a backup or an RDB file, and fail if it is damaged, or if
a cluster's backups lack slots. With any flag but --backup, list the log's
commands instead. It changes nothing, and a server may be using the folder.

` + locationHelp,
		Example: `  redoubt check /var/lib/redoubt
  redoubt check s3://acme/cache --command flushall
  redoubt check /mnt/backups --around 14:05 --key user:7`,
		Args: cobra.ExactArgs(1),
	}
	flags := command.Flags()
	flags.StringVar(&search.Backup, "backup", "", "only the backups whose `NAME` starts so")
	flags.Bool("log", false, "list every write")
	flags.StringSliceVar(&search.Commands, "command", nil, "list only the commands of this `NAME`; may be repeated")
	flags.StringArrayVar(&search.Keys, "key", nil, "list only what names this `KEY`, or flushes or swaps databases; may be repeated")
	flags.IntVar(&search.Context, "context", 20, "how many commands to list on each side of --around")
	around := targetFlags(command, "around", "list the commands near this `TIME`", "list the commands near this `OFFSET`")
	command.RunE = onLocation(func(ctx context.Context, location string, out tool.Output) (err error) {
		if flags.NFlag() == 0 || flags.NFlag() == 1 && flags.Changed("backup") {
			return tool.Check(ctx, location, search.Backup, out)
		}
		search.Source = location
		if search.Around, err = around(); err != nil {
			return err
		}
		return tool.ListLog(ctx, search, out)
	})
	return command
}
