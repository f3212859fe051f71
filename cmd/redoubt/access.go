package main

import (
	"github.com/spf13/cobra"

	"redoubt/internal/remote"
)

const defaultServer = "127.0.0.1:6379"

// accessFlags declares the flags of every command that connects to a server.
func accessFlags(command *cobra.Command, access *remote.Access, needed string) {
	flags := command.Flags()
	flags.StringVar(&access.User, "user", "", "an ACL user who may run "+needed)
	flags.StringVar(&access.Password, "password", "", "the password; REDISCLI_AUTH keeps it out of the process list")
	flags.BoolVar(&access.TLS, "tls", false, "connect with TLS; the next three imply it")
	flags.StringVar(&access.CAFile, "cacert", "", "the `FILE` of authorities to trust in place of the system's")
	flags.StringVar(&access.CertFile, "cert", "", "the `FILE` of a client certificate")
	flags.StringVar(&access.KeyFile, "key", "", "the `FILE` of its private key")
	flags.SortFlags = false
}
