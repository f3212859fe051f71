package watch

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	"redoubt/internal/config"
)

const (
	nameLife       = 2 * time.Second
	resolveTimeout = 5 * time.Second
	maxNames       = 1 << 14
)

// names tells whether two addresses are one, since a primary lists by IP the replicas that others know by name.
// It answers from memory and looks up in the background, so that no failover waits for a resolver.
type names struct {
	mu    sync.Mutex
	known map[string]*resolution
}

type resolution struct {
	addresses []netip.Addr // the last that were found, IPv4 first
	at        time.Time
	isPending bool
}

func (n *names) resolve(host string) (addresses []netip.Addr, isSettled bool) {
	if address, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{address.Unmap()}, true
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.known[host] == nil {
		if n.known == nil || len(n.known) == maxNames {
			n.known = make(map[string]*resolution)
		}
		n.known[host] = new(resolution)
	}
	r := n.known[host]
	if !r.isPending && time.Since(r.at) > nameLife {
		r.isPending = true
		go n.lookUp(host, r)
	}
	return r.addresses, !r.at.IsZero()
}

func (n *names) lookUp(host string, r *resolution) {
	ctx, cancel := context.WithTimeout(context.Background(), resolveTimeout)
	defer cancel()
	found, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	for i := range found {
		found[i] = found[i].Unmap()
	}
	slices.SortFunc(found, netip.Addr.Compare)
	n.mu.Lock()
	defer n.mu.Unlock()
	if r.at, r.isPending = time.Now(), false; err == nil { // a name may go with its server
		r.addresses = found
	}
}

func (n *names) isSettled(host string) bool {
	_, isSettled := n.resolve(host)
	return isSettled
}

func (n *names) same(a, b config.Endpoint) bool {
	if a.Port != b.Port || a.Host == b.Host {
		return a == b
	}
	ofA, _ := n.resolve(a.Host)
	ofB, _ := n.resolve(b.Host)
	return slices.ContainsFunc(ofA, func(address netip.Addr) bool { return slices.Contains(ofB, address) })
}

// shown is an address as clients, replicas and fellows are given it.
func (w *Watcher) shown(address config.Endpoint) config.Endpoint {
	if found, _ := w.names.resolve(address.Host); len(found) > 0 && !w.Settings.Current().Watching.AnnounceHostnames {
		address.Host = found[0].String()
	}
	return address
}
