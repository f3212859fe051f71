package nameserver

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/miekg/dns"

	"redoubt/internal/config"
	"redoubt/internal/endpoint/names"
)

const (
	servicePrefix = "_redis._tcp."
	// nodesLabel holds the names that SRV and NS records point to.
	nodesLabel = "nodes."
)

var hyphenate = strings.NewReplacer(".", "-", ":", "-")

// A table is every name at one moment, in lower case. It does not change once it is built.
type table struct {
	zone string
	// apexes are the zone, and each chosen name outside it, which is a zone of its own.
	apexes  map[string]bool
	entries map[string]entry
	// isInformed is false on a node that knows no primary at all, and so may not know all names.
	isInformed bool
	problems   []string
}

// An entry with neither records nor doubt exists only for the names below it.
type entry struct {
	records   []dns.RR
	isInDoubt bool
}

func newTable(settings config.DNS, targets map[string]names.Target, nameServers []netip.AddrPort) *table {
	t := &table{zone: settings.Zone, apexes: map[string]bool{settings.Zone: true}, entries: map[string]entry{settings.Zone: {}}}
	for _, chosen := range settings.Names {
		if !dns.IsSubDomain(t.zone, chosen.Name) {
			t.apexes[chosen.Name] = true
		}
	}
	t.addAddresses(t.nameServer(), nameServers)
	for name, places := range t.assignNames(settings.Names, targets) {
		t.addService(name, places)
	}
	return t
}

// assignNames returns the places for each name that stands for a target.
func (t *table) assignNames(chosen []config.DNSName, targets map[string]names.Target) map[string][]netip.AddrPort {
	placesOf, faults := make(map[string][]netip.AddrPort), make(map[string]error)
	for label, target := range targets {
		name, err := config.ParseDNSName(label + "." + t.zone)
		switch _, isTaken := placesOf[name]; {
		case err != nil:
			faults[label] = err
		case isTaken:
			placesOf[name], faults[name] = nil, fmt.Errorf("%s would stand for services whose names differ only in case", name)
		default:
			placesOf[name] = target.Places
		}
	}
	for _, c := range chosen {
		target, isKnown := targets[c.Target]
		if placesOf[c.Name] = target.Places; !isKnown {
			t.problems = append(t.problems, fmt.Sprintf("%s stands for %q, which is not being watched", c.Name, c.Target))
		}
		delete(faults, c.Name)
		delete(faults, c.Target)
	}
	for _, key := range slices.Sorted(maps.Keys(faults)) {
		if !strings.HasPrefix(key, config.ReplicasPrefix) { // the primary's says it
			t.problems = append(t.problems, faults[key].Error()+"; use dns-name")
		}
	}
	return placesOf
}

func (t *table) addService(name string, places []netip.AddrPort) {
	t.isInformed = t.isInformed || len(places) > 0
	t.addAddresses(name, places)
	var records []dns.RR
	for _, place := range places {
		host := hyphenate.Replace(place.Addr().StringExpanded()) + "." + nodesLabel + t.zone
		t.addAddresses(host, []netip.AddrPort{place})
		records = append(records, &dns.SRV{Hdr: names.Header(servicePrefix+name, dns.TypeSRV), Weight: 1, Port: place.Port(), Target: host})
	}
	t.add(servicePrefix+name, records)
}

func (t *table) addAddresses(name string, places []netip.AddrPort) {
	t.add(name, names.AddressRecords(name, places...))
}

func (t *table) add(name string, records []dns.RR) {
	t.entries[name] = entry{records, len(records) == 0}
	for !t.apexes[name] {
		name = parentOf(name)
		if _, exists := t.entries[name]; !exists {
			t.entries[name] = entry{}
		}
	}
}

// apexOf returns the zone that has a name, or nothing if it is not ours.
func (t *table) apexOf(name string) string {
	for name != "" && !t.apexes[name] {
		name = parentOf(name)
	}
	return name
}

func parentOf(name string) string {
	next, isLast := dns.NextLabel(name, 0)
	if isLast {
		return ""
	}
	return name[next:]
}

func (t *table) nameServer() string { return "ns." + nodesLabel + t.zone }

// startOfAuthority has a fixed serial and usual timers, since only a secondary would read them.
func (t *table) startOfAuthority(apex string) dns.RR {
	return &dns.SOA{
		Hdr: names.Header(apex, dns.TypeSOA), Ns: t.nameServer(), Mbox: "hostmaster." + t.zone,
		Serial: 1, Refresh: 3600, Retry: 600, Expire: 86400, Minttl: names.TTL,
	}
}
