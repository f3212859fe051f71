package node

import (
	"context"
	"net"
	"time"

	"redoubt/internal/alert"
	"redoubt/internal/config"
	"redoubt/internal/engine"
	"redoubt/internal/group"
	"redoubt/internal/sentinel"
	"redoubt/internal/transport"
)

// sentinelAPI is what takes the connections of the ports that answer as a Sentinel.
type sentinelAPI struct {
	plain  transport.AcceptFunc
	secure *transport.Handshakes
	// usesTLS is of the sentinel-port. Like the address that clients are told, it stays as it was at the start.
	usesTLS bool
}

// newEngine lets the rules of a member's users name SENTINEL, although the data port does not take it.
func (n *node) newEngine(parts engine.Parts) *engine.Engine {
	if settings := n.settings.Current(); !settings.HasDirectory() || settings.Cluster.Enabled && parts.Store != nil {
		return engine.New(parts, n.admin.Families()...)
	}
	e := engine.New(parts, append(n.admin.Families(), sentinel.Family())...)
	_ = e.Table().Rename("sentinel", "") // it has just been added
	return e
}

func (n *node) sentinelPlace(address config.Address, settings *config.Config) place {
	return place{Address: address, port: settings.Group.SentinelPort, isTLS: n.sentinel.usesTLS, isSentinel: true}
}

// sentinelDescriptors is the share of a server's descriptors that its sentinel-port may use.
func sentinelDescriptors(settings *config.Config) int {
	if settings.Group.SentinelPort == 0 {
		return 0
	}
	return maxDescriptors() / 4
}

// startSentinel follows openGroup, and comes before the ports open. Without a port, its events may still be wanted by scripts.
func (n *node) startSentinel(ctx context.Context, descriptors int) (stop func()) {
	if alerts := n.settings.Current().Alerts; descriptors == 0 && alerts.NotificationScript+alerts.ClientReconfigScript == "" {
		return func() {}
	}
	scripts := alert.NewScripts(n.logger, n.settings.Current().Dir)
	handshakes := min(maxHandshakes(), descriptors/4)
	server := sentinel.Start(ctx, sentinel.Parts{
		Settings: n.settings, Group: n.group, Users: n.engine.Users(), Ruled: n.engine.Table(), MaxConnections: descriptors - handshakes,
		Watcher: n.watcher, Scripts: scripts, Shutdown: func() {
			select {
			case n.shutdowns <- shutdown{}:
			case <-ctx.Done():
			}
		},
	})
	n.sentinel = sentinelAPI{
		plain: server.Adopt, secure: transport.NewHandshakes(handshakes, n.certificates.current.Load, server.Adopt, n.logger),
		usesTLS: group.UsesTLS(n.settings.Current()),
	}
	return scripts.Stop
}

func (n *node) acceptAsSentinel(listener net.Listener, isTLS bool) {
	accept := n.sentinel.plain.Accept
	if isTLS {
		accept = n.sentinel.secure.Accept
	}
	accept(listener, func() time.Duration { return n.settings.Current().TCPKeepAlive }, n.logger)
}
