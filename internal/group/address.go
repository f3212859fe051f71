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

// UsesTLS follows tls-replication or tls-cluster, or else the port that the list of peers gives for this node.
func UsesTLS(settings *config.Config) bool {
	return settings.Replication.TLS || settings.Cluster.Enabled && settings.TLS.InCluster || settings.TLS.Port != 0 && (settings.Port == 0 || slices.ContainsFunc(settings.Group.Peers, func(peer string) bool {
		endpoint, _ := config.ParseEndpoint(peer) // it was checked when it was read
		return endpoint.Port == settings.TLS.Port
	}))
}

// describeSelf says at which address peers and clients reach this node: the one that is announced, or else where it was found to be.
func describeSelf(settings *config.Config, foundHost string, isWitness bool) (control.Node, error) {
	announced, cluster := settings.Replication.Announce, &settings.Cluster
	host, plainPort, tlsPort := cmp.Or(announced.Host, foundHost), settings.Port, settings.TLS.Port
	port := &plainPort
	if UsesTLS(settings) {
		port = &tlsPort
	}
	if *port == 0 {
		return control.Node{}, errors.New("a member of a group needs a port, or a tls-port if its peers use TLS")
	}
	*port = cmp.Or(announced.Port, *port)
	node := control.Node{Witness: isWitness, Zone: cluster.Zone}
	if cluster.Enabled {
		host, plainPort, tlsPort = cmp.Or(cluster.Announce.Host, host), cmp.Or(cluster.Announce.Port, plainPort), cmp.Or(cluster.AnnounceTLSPort, tlsPort)
		node.Hostname, node.PlainPort, node.TLSPort = cluster.Hostname, plainPort, tlsPort
	}
	if !config.IsHost(host) {
		return control.Node{}, errors.New("cannot tell at which address the peers reach this node: set bind or replica-announce-ip")
	}
	node.Address = config.Endpoint{Host: host, Port: *port}.String()
	if port := settings.Group.SentinelPort; port != 0 {
		node.SentinelAddress = config.Endpoint{Host: host, Port: port}.String()
	} else if isWitness {
		node.SentinelAddress = node.Address
	}
	return node, nil
}

// findHost is for a node that does not announce one.
func findHost(settings *config.Config) string {
	port := settings.Port
	if UsesTLS(settings) {
		port = settings.TLS.Port
	}
	switch {
	case settings.Replication.Announce.Host != "" || settings.Cluster.Enabled && settings.Cluster.Announce.Host != "":
		return ""
	case len(settings.Group.Peers) > 0:
		return findOwnHost(settings, cmp.Or(settings.Replication.Announce.Port, port))
	}
	// Without peers it is a guess, until ReachedAt.
	listening := ownAddresses(settings)
	if at := slices.IndexFunc(listening, netip.Addr.IsGlobalUnicast); at >= 0 {
		return listening[at].String()
	} else if len(listening) > 0 {
		return listening[0].String()
	}
	return ""
}

func ownAddresses(settings *config.Config) []netip.Addr {
	ctx, cancel := context.WithTimeout(context.Background(), resolveTimeout)
	defer cancel()
	return listenAddresses(ctx, settings)
}

// ReachedAt tells a node without peers which of its addresses another has used for it.
func (g *Group) ReachedAt(host string) {
	settings := g.Settings.Current()
	if host, isOwn := ownHost(settings, host); isOwn {
		g.tell(func(time.Duration) {
			g.foundHost = host
			g.redescribe(settings)
		})
	}
}

// ownHost is false for a node with peers, which finds its host among those.
func ownHost(settings *config.Config, host string) (canonical string, isOwn bool) {
	address, err := netip.ParseAddr(host)
	return address.Unmap().String(), err == nil && len(settings.Group.Peers) == 0 && slices.Contains(ownAddresses(settings), address.Unmap())
}

// FaceToward is ReachedAt for the address from which this node reaches a host.
func (g *Group) FaceToward(host string) {
	ctx, cancel := context.WithTimeout(g.ctx, resolveTimeout)
	defer cancel()
	if addresses := resolve(ctx, host); len(addresses) > 0 {
		g.ReachedAt(sourceToward(addresses[0]).String())
	}
}

// LookFor tries the addresses that another member has for those that this node does not hear.
func (g *Group) LookFor(contacts map[control.NodeID]string) {
	g.tell(func(time.Duration) {
		for id, address := range contacts {
			if _, err := config.ParseEndpoint(address); err == nil && g.topology != nil {
				g.machine.LookFor(id, address)
			}
		}
	})
}

// IsTLSPeer reports that a member takes its peers at an address, over TLS.
func (g *Group) IsTLSPeer(address string) bool {
	if !UsesTLS(g.Settings.Current()) {
		return false
	}
	_, err := g.Member(address)
	return err == nil
}

// redescribe is called with mu held.
func (g *Group) redescribe(settings *config.Config) {
	g.described = settings
	if node, err := describeSelf(settings, g.foundHost, g.Copy == nil); err == nil {
		g.machine.Describe(node)
		g.address.Store(node.Address)
	}
}

// Address is where peers reach this node.
func (g *Group) Address() string { return g.address.Load().(string) }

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
	return slices.DeleteFunc(all, func(address netip.Addr) bool { return address == settings.VIP.Prefix.Addr() }) // it is no one node's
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
