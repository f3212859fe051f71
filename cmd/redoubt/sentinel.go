package main

import (
	"github.com/spf13/cobra"

	"redoubt/internal/node"
)

func sentinelCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "sentinel [sentinel.conf] [--directive value]... --peers HOST:PORT,...",
		Short: "Run a voter without data, so that two servers make a full group",
		Long: `Run a member of a group that votes but holds no data. Two servers and a
sentinel on a third host survive the loss of any one of the three.

It takes a server's directives, and needs the same peers, password and users as
the servers. It answers as Redis Sentinel does, on the port of its own entry in
--peers or else on 26379, and keeps one small file under dir.`,
		Example: `  PEERS=10.0.0.1:6379,10.0.0.2:6379,10.0.0.3:26379
  redoubt server   --bind 10.0.0.1 --peers $PEERS --requirepass PW --sentinel-port 26379
  redoubt server   --bind 10.0.0.2 --peers $PEERS --requirepass PW --sentinel-port 26379
  redoubt sentinel --bind 10.0.0.3 --peers $PEERS --requirepass PW`,
		DisableFlagParsing:    true,
		DisableFlagsInUseLine: true,
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) == 1 && (args[0] == "--help" || args[0] == "-h") {
				return command.Help()
			}
			return node.RunWitness(args)
		},
	}
}
