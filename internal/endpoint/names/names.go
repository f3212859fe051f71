// Package names turns a directory's services into the IP addresses that DNS gives for them.
//
// No caller waits for a resolver. Hosts that are names are looked up in the background,
// those of replicas too, so that a successor's address is at hand before it is promoted.
// Answering with a CNAME instead would spare the look-ups, but a peer's name is often a
// short one, or one in /etc/hosts, that means nothing to the client.
package names

import (
	"context"
	"log/slog"
	"net/netip"
	"slices"
	"time"

	"github.com/miekg/dns"

	"redoubt/internal/config"
	"redoubt/internal/endpoint"
)

const (
	// TTL is the seconds for which any answer may be cached.
	TTL = 1
	// maxPlaces keeps the answer for a large cluster within one message, and within the 100 records that BIND takes.
	maxPlaces = 64
)

// Target is what a name stands for: the primaries of a service, or its replicas.
type Target struct {
	// Places are in order. There are none while this node does not know where clients are to go.
	Places []netip.AddrPort
	Speaks bool
}

// Book is a directory with its hosts resolved.
type Book struct {
	directory endpoint.Directory
	hosts     *hosts
}

// Open returns a book that is kept up to date until ctx ends.
func Open(ctx context.Context, directory endpoint.Directory, resolver Resolver, logger *slog.Logger) *Book {
	b := &Book{directory, newHosts(ctx, resolver, logger)}
	go func() {
		for ticks := time.Tick(refreshInterval); ctx.Err() == nil; {
			changed := b.Changed()
			b.Targets() // starts the look-ups that are due
			b.hosts.forgetUnused()
			select {
			case <-ctx.Done():
			case <-changed:
			case <-ticks:
			}
		}
	}()
	return b
}

// Changed is the directory's.
func (b *Book) Changed() <-chan struct{} { return b.directory.Changed() }

// Targets has two for each service: one under its name, and one with config.ReplicasPrefix before that.
func (b *Book) Targets() map[string]Target {
	targets := make(map[string]Target)
	add := func(name string, target Target) {
		if _, isAmbiguous := targets[name]; isAmbiguous {
			target = Target{}
		}
		targets[name] = target
	}
	for _, service := range b.directory.Services() {
		primaries, readable := b.Resolve(service.Primaries), b.Resolve(service.Replicas)
		// A node that is in doubt of the primary cannot know who is in sync with it either.
		if len(readable) == 0 || len(service.Primaries) == 0 {
			readable = primaries
		}
		add(service.Name, Target{primaries, service.Speaks})
		add(config.ReplicasPrefix+service.Name, Target{readable, service.Speaks})
	}
	return targets
}

// Resolve returns the places of addresses of the form HOST:PORT, as far as they are known by now.
func (b *Book) Resolve(addresses []string) (places []netip.AddrPort) {
	for _, text := range addresses {
		if address, err := config.ParseEndpoint(text); err == nil {
			for _, ip := range b.hosts.known(address.Host) {
				places = append(places, netip.AddrPortFrom(ip.Unmap().WithZone(""), uint16(address.Port)))
			}
		}
	}
	slices.SortFunc(places, netip.AddrPort.Compare)
	places = slices.Compact(places)
	return places[:min(len(places), maxPlaces)]
}

// Header starts a record.
func Header(owner string, kind uint16) dns.RR_Header {
	return dns.RR_Header{Name: owner, Rrtype: kind, Class: dns.ClassINET, Ttl: TTL}
}

// AddressRecords returns an A or an AAAA record for each IP address among places that are in order.
func AddressRecords(owner string, places ...netip.AddrPort) (records []dns.RR) {
	for i, place := range places {
		switch ip := place.Addr(); {
		case i > 0 && ip == places[i-1].Addr():
		case ip.Is4():
			records = append(records, &dns.A{Hdr: Header(owner, dns.TypeA), A: ip.AsSlice()})
		default:
			records = append(records, &dns.AAAA{Hdr: Header(owner, dns.TypeAAAA), AAAA: ip.AsSlice()})
		}
	}
	return records
}

// OfType returns a new slice with the records of one type.
func OfType(records []dns.RR, kind uint16) []dns.RR {
	return slices.DeleteFunc(slices.Clone(records), func(record dns.RR) bool { return record.Header().Rrtype != kind })
}
