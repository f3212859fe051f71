package names

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	refreshInterval = time.Second
	lookupTimeout   = 10 * time.Second
	maxLookups      = 8
	// keepUnused outlasts a failover, during which a directory may leave the successor out.
	keepUnused = time.Minute
)

// Resolver is the part of net.Resolver that is needed.
type Resolver interface {
	LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error)
}

// hosts remembers what names resolve to.
type hosts struct {
	ctx      context.Context
	resolver Resolver
	logger   *slog.Logger
	lookups  chan struct{}

	mu     sync.Mutex
	byName map[string]*host
}

type host struct {
	ips                    []netip.Addr
	usedAt, askedAt        time.Time
	isBeingAsked, isFaulty bool
}

func newHosts(ctx context.Context, resolver Resolver, logger *slog.Logger) *hosts {
	return &hosts{ctx: ctx, resolver: resolver, logger: logger, lookups: make(chan struct{}, maxLookups), byName: make(map[string]*host)}
}

// known returns the last answer at once, and asks again if that is old.
func (h *hosts) known(name string) []netip.Addr {
	if ip, err := netip.ParseAddr(name); err == nil {
		return []netip.Addr{ip}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	entry := h.byName[name]
	if entry == nil {
		entry = new(host)
		h.byName[name] = entry
	}
	if entry.usedAt = time.Now(); !entry.isBeingAsked && time.Since(entry.askedAt) >= refreshInterval {
		entry.isBeingAsked, entry.askedAt = true, entry.usedAt
		go h.refresh(name, entry)
	}
	return entry.ips
}

func (h *hosts) refresh(name string, entry *host) {
	ips, err := h.lookUp(name)
	cause, _ := errors.AsType[*net.DNSError](err)
	h.mu.Lock()
	// A resolver that fails says nothing about the host, but the address of one that is gone may be another's by now.
	if err == nil || errors.Is(err, errOnlyLoopback) || cause != nil && cause.IsNotFound {
		entry.ips = ips
	}
	isNews := err != nil && !entry.isFaulty
	entry.isBeingAsked, entry.isFaulty = false, err != nil
	h.mu.Unlock()
	if isNews && h.ctx.Err() == nil {
		h.logger.Warn("Cannot resolve a host that DNS is to give; will keep trying", "host", name, "cause", err)
	}
}

var errOnlyLoopback = errors.New("here it is a loopback address, which would send each client to its own host; correct /etc/hosts, or give the node's IP address")

func (h *hosts) lookUp(name string) ([]netip.Addr, error) {
	h.lookups <- struct{}{}
	defer func() { <-h.lookups }()
	ctx, cancel := context.WithTimeout(h.ctx, lookupTimeout)
	defer cancel()
	ips, err := h.resolver.LookupNetIP(ctx, "ip", name)
	if err != nil || strings.HasSuffix("."+name, ".localhost") {
		return ips, err
	}
	// Debian has a machine's own name in /etc/hosts as 127.0.1.1.
	if ips = slices.DeleteFunc(ips, netip.Addr.IsLoopback); len(ips) == 0 {
		return nil, errOnlyLoopback
	}
	return ips, nil
}

func (h *hosts) forgetUnused() {
	h.mu.Lock()
	defer h.mu.Unlock()
	maps.DeleteFunc(h.byName, func(_ string, entry *host) bool { return time.Since(entry.usedAt) > keepUnused })
}
