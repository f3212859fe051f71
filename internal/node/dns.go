package node

import (
	"context"
	"fmt"
	"net"

	"redoubt/internal/config"
	"redoubt/internal/endpoint/names"
	"redoubt/internal/endpoint/nameserver"
	"redoubt/internal/endpoint/nameupdate"
)

func (n *node) startDNS() (stop func(), err error) {
	settings := n.settings.Current()
	if settings.DNS.Port == 0 && settings.DNS.UpdateServer == "" {
		return func() {}, nil
	}
	ctx, cancel := context.WithCancel(context.Background())
	book := names.Open(ctx, n.directory, net.DefaultResolver, n.logger)
	if settings.DNS.UpdateServer != "" {
		updater := &nameupdate.Updater{
			Names: settings.DNS.UpdateNames, KeyFile: settings.Path(settings.DNS.UpdateKeyFile), Dial: n.dialNameServer, Book: book, Logger: n.logger,
		}
		if err := updater.Start(ctx); err != nil {
			cancel()
			return nil, fmt.Errorf("dns-update-key-file: %w", err)
		}
	}
	if settings.DNS.Port == 0 {
		return cancel, nil
	}
	server := &nameserver.Server{Settings: settings.DNS, Book: book, Fellows: n.voters, Logger: n.logger}
	if err := server.Listen(settings.Bind); err != nil {
		cancel()
		return nil, fmt.Errorf("dns-port: %w", err)
	}
	return func() { server.Close(); cancel() }, nil
}

func (n *node) dialNameServer(ctx context.Context) (_ net.Conn, err error) {
	settings, dialer := n.settings.Current(), net.Dialer{}
	if host := settings.Replication.SourceHost; host != "" {
		if dialer.LocalAddr, err = net.ResolveTCPAddr("tcp", net.JoinHostPort(host, "0")); err != nil {
			return nil, fmt.Errorf("bind-source-addr: %w", err)
		}
	}
	return dialer.DialContext(ctx, "tcp", settings.DNS.UpdateServer)
}

func (n *node) voters() (addresses []string) {
	for _, member := range n.group.View().Nodes {
		if member.IsVoter {
			addresses = append(addresses, member.Address)
		}
	}
	return addresses
}

func dnsDescriptors(settings *config.Config) int {
	if settings.DNS.Port == 0 {
		return 0
	}
	return len(settings.Bind) * nameserver.MaxConnections
}
