package group

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	"redoubt/internal/config"
	"redoubt/internal/control"
)

const resolveTimeout = 5 * time.Second

// UsesTLS follows tls-replication, or else the port that the list of peers gives for this node.
func UsesTLS(settings *config.Config) bool {
	return settings.Replication.TLS || settings.TLS.Port != 0 && (settings.Port == 0 || slices.ContainsFunc(settings.Group.Peers, func(peer string) bool {
		endpoint, _ := config.ParseEndpoint(peer) // it was checked when it was read
		return endpoint.Port == settings.TLS.Port
	}))
}

// describeSelf finds the address at which peers and clients reach this node: the one
// that is announced, or its entry in the list of peers, or where it listens.
func describeSelf(settings *config.Config, isWitness bool) (control.Node, error) {
	own := config.Endpoint{Host: settings.Replication.Announce.Host, Port: settings.Port}
	if UsesTLS(settings) {
		own.Port = settings.TLS.Port
	}
	if own.Port == 0 {
		return control.Node{}, errors.New("a member of a group needs a port, or a tls-port if its peers use TLS")
	}
	if own.Port = cmp.Or(settings.Replication.Announce.Port, own.Port); own.Host == "" {
		own.Host = findOwnHost(settings, own.Port)
	}
	if !config.IsHost(own.Host) {
		return control.Node{}, errors.New("cannot tell at which address the peers reach this node: set bind or replica-announce-ip")
	}
	node := control.Node{Address: own.String(), Witness: isWitness}
	if port := settings.Group.SentinelPort; port != 0 {
		node.SentinelAddress = config.Endpoint{Host: own.Host, Port: port}.String()
	} else if isWitness {
		node.SentinelAddress = node.Address
	}
	return node, nil
}

// findOwnHost asks for all names at once, as those of nodes that are down may take long to fail.
func findOwnHost(settings *config.Config, port int) string {
	ctx, cancel := context.WithTimeout(context.Background(), resolveTimeout)
	defer cancel()
	type resolved struct {
		config.Endpoint
		addresses []netip.Addr
	}
	results := make(chan resolved, len(settings.Group.Peers))
	for _, peer := range settings.Group.Peers {
		go func() {
			endpoint, _ := config.ParseEndpoint(peer) // it was checked when it was read
			results <- resolved{endpoint, resolve(ctx, endpoint.Host)}
		}()
	}
	listening, source := listenAddresses(ctx, settings), netip.Addr{}
	for range settings.Group.Peers {
		peer := <-results
		for _, address := range peer.addresses {
			if peer.Port == port && slices.Contains(listening, address) {
				return peer.Host
			}
			if from := sourceToward(address); !source.IsValid() && slices.Contains(listening, from) {
				source = from
			}
		}
	}
	if source.IsValid() {
		return source.String()
	}
	if len(settings.Bind) == 1 && len(listening) == 1 {
		return listening[0].String()
	}
	return ""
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

func resolve(ctx context.Context, host string) []netip.Addr {
	addresses, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", host) // a peer may be down, and its name with it
	for i := range addresses {
		addresses[i] = addresses[i].Unmap()
	}
	return addresses
}

func listenAddresses(ctx context.Context, settings *config.Config) (all []netip.Addr) {
	interfaces, _ := net.InterfaceAddrs() // without them, only an explicit bind is found
	for _, bind := range settings.Bind {
		for _, address := range resolve(ctx, bind.Host) {
			if !address.IsUnspecified() {
				all = append(all, address)
				continue
			}
			for _, each := range interfaces {
				if prefix, err := netip.ParsePrefix(each.String()); err == nil && prefix.Addr().Is4() == address.Is4() {
					all = append(all, prefix.Addr())
				}
			}
		}
	}
	return all
}

// sourceToward asks the routing table. It sends nothing.
func sourceToward(address netip.Addr) netip.Addr {
	conn, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(netip.AddrPortFrom(address, 1)))
	if err != nil {
		return netip.Addr{}
	}
	defer conn.Close() //nolint:errcheck // nothing was written
	return conn.LocalAddr().(*net.UDPAddr).AddrPort().Addr().Unmap()
}
