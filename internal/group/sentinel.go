package group

import (
	"context"
	"net/netip"
	"slices"
	"sync"

	"redoubt/internal/config"
)

// UsesTLS reports whether the addresses that the group gives to clients take TLS.
func UsesTLS(settings *config.Config) bool { return usesTLS(settings) }

// HasLostPrimary reports that the primary is silent, and not only to this node.
func (g *Group) HasLostPrimary() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.machine.HasLostPrimary(0)
}

// LocalPorts returns the ports of the peers that are on a host at which this node listens.
func LocalPorts(settings *config.Config) []int {
	ctx, cancel := context.WithTimeout(context.Background(), resolveTimeout)
	defer cancel()
	listening, ports := listenAddresses(ctx, settings), make([]int, len(settings.Group.Peers))
	var lookups sync.WaitGroup
	for i, peer := range settings.Group.Peers {
		lookups.Go(func() {
			endpoint, _ := config.ParseEndpoint(peer) // it was checked when it was read
			if slices.ContainsFunc(resolve(ctx, endpoint.Host), func(a netip.Addr) bool { return slices.Contains(listening, a) }) {
				ports[i] = endpoint.Port
			}
		})
	}
	lookups.Wait()
	return slices.DeleteFunc(ports, func(port int) bool { return port == 0 })
}
