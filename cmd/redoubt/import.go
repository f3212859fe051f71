package main

import (
	"errors"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"redoubt/internal/intake"
	"redoubt/internal/steer"
)

func importCommand() *cobra.Command {
	job := intake.Import{Out: os.Stdout}
	command := &cobra.Command{
		Use:   "import SOURCE...",
		Short: "Copy RDB files or live servers into a server, group or cluster",
		Long: `Copy RDB files or live servers into a Redoubt server, group or cluster.

A SOURCE is a file, or the HOST:PORT of a Redis, Valkey or Redoubt. One node of
a cluster stands for all of it. Live sources are followed until the cut-over:
stop all writes to them, and then press Ctrl-C or send SIGTERM.

The exit status is 0 if the target has everything, and 1 if not.`,
		Example: `  redoubt import old-redis:6379 --server db1:6379
  redoubt import shard-*.rdb --server db1:6379`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, sources []string) error {
			signals := make(chan os.Signal, 2)
			signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
			job.Sources, job.Signals = sources, signals
			return printable(job.Run(command.Context()))
		},
	}
	flags := command.Flags()
	flags.BoolVar(&job.Once, "once", false, "copy a snapshot of each live source, and do not follow it")
	flags.BoolVar(&job.Flush, "flush", false, "delete the target's keys and functions first")
	flags.BoolVar(&job.Merge, "merge", false, "add to the target's keys and functions, replacing those of the same names")
	flags.StringVar(&job.SpoolDir, "spool-dir", os.TempDir(), "the `DIR` for what live sources have sent and the target has yet to take")
	flags.StringSliceVar(&job.Servers, "server", []string{defaultServer}, "the `HOST:PORT` of any node of the target, or several to try in turn")
	accessFlags(command, &job.Access, "IMPORTING and every write")

	source := &job.SourceAccess
	flags.StringVar(&source.User, "source-user", "", "an ACL user of the sources who may run PSYNC, REPLCONF, INFO and CLUSTER NODES")
	flags.StringVar(&source.Password, "source-password", "", "the sources' password; "+intake.SourcePasswordVariable+" keeps it out of the process list")
	flags.BoolVar(&source.TLS, "source-tls", false, "connect to the sources with TLS; the next three imply it")
	flags.StringVar(&source.CAFile, "source-cacert", "", "the `FILE` of authorities to trust for the sources")
	flags.StringVar(&source.CertFile, "source-cert", "", "the `FILE` of a client certificate for the sources")
	flags.StringVar(&source.KeyFile, "source-key", "", "the `FILE` of its private key")
	command.MarkFlagsMutuallyExclusive("flush", "merge")
	return command
}

// printable keeps what a server has said from steering the terminal.
func printable(err error) error {
	if err == nil {
		return nil
	}
	lines := strings.Split(err.Error(), "\n")
	for i, line := range lines {
		lines[i] = steer.Printable(line)
	}
	return errors.New(strings.Join(lines, "\n"))
}
