package config

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	maxDNSNames = 1024
	// Both leave room, within the 253 bytes of a name, for the labels that are put in front.
	maxDNSZoneBytes = 200
	maxDNSNameBytes = 240

	// ReplicasPrefix turns the name of a service into that of its replicas.
	ReplicasPrefix = "replicas."
)

// DNS is the settings of the names that follow the primary. Each domain name is as ParseDNSName gives it.
type DNS struct {
	Port  int // 0: none
	Zone  string
	Names []DNSName

	UpdateServer  string // HOST:PORT; empty for no updates
	UpdateKeyFile string
	UpdateNames   []DNSName
}

// DNSName is a name of the operator's choosing.
type DNSName struct {
	Name   string
	Target string // the name of a service, perhaps after ReplicasPrefix
}

var dnsDirectives = all(unlisted|immutable,
	implemented("dns-port", portNumber, "0", func(c *Config) *int { return &c.DNS.Port }),
	implemented("dns-zone", dnsZone, "redis.internal", func(c *Config) *string { return &c.DNS.Zone }),
	implemented("dns-name", dnsNames, "", func(c *Config) *[]DNSName { return &c.DNS.Names }),
	implemented("dns-update-server", dnsServer, "", func(c *Config) *string { return &c.DNS.UpdateServer }),
	implemented("dns-update-key-file", anyText, "", func(c *Config) *string { return &c.DNS.UpdateKeyFile }),
	implemented("dns-update-name", dnsNames, "", func(c *Config) *[]DNSName { return &c.DNS.UpdateNames }),
)

var dnsLabels = regexp.MustCompile(`^(\w[\w-]{0,62}\.)+$`)

// ParseDNSName returns a name in lower case and with its final dot.
func ParseDNSName(text string) (string, error) { return parseDNSName(text, maxDNSNameBytes) }

func parseDNSName(text string, maxBytes int) (string, error) {
	name := strings.TrimSuffix(text, ".")
	switch {
	case len(name) > maxBytes:
		return "", fmt.Errorf("%.80q is longer than %d bytes", text, maxBytes)
	case !dnsLabels.MatchString(name + "."):
		return "", fmt.Errorf("%.80q is no DNS name: between its dots go 1 to 63 letters, digits, hyphens and underscores", text)
	}
	return strings.ToLower(name) + ".", nil
}

var dnsZone = syntax[string]{parse: func(text string) (string, string, error) {
	zone, err := parseDNSName(text, maxDNSZoneBytes)
	return zone, strings.TrimSuffix(zone, "."), err
}}

var dnsServer = syntax[string]{parse: func(text string) (string, string, error) {
	if text == "" {
		return "", "", nil
	}
	if IsHost(text) {
		return Endpoint{text, 53}.String(), text, nil
	}
	server, err := ParseEndpoint(text)
	return server.String(), text, err
}}

var dnsNames = list(growingList, func(words []string) (names []DNSName, _ []string, _ error) {
	switch {
	case len(words)%2 != 0:
		return nil, nil, errors.New("expected a name and what it stands for, such as: cache.example.com mymaster")
	case len(words)/2 > maxDNSNames:
		return nil, nil, fmt.Errorf("at most %d names are allowed", maxDNSNames)
	}
	isTaken := make(map[string]bool)
	for pair := range slices.Chunk(words, 2) {
		name, err := ParseDNSName(pair[0])
		if err != nil {
			return nil, nil, err
		}
		if isTaken[name] {
			return nil, nil, fmt.Errorf("%s is there twice", pair[0])
		}
		names, isTaken[name] = append(names, DNSName{name, pair[1]}), true
	}
	return names, words, nil
})

func (c *Config) checkDNS() error {
	d := &c.DNS
	updates := []bool{d.UpdateServer != "", d.UpdateKeyFile != "", len(d.UpdateNames) > 0}
	switch {
	case d.Port == 0 && len(d.Names) > 0:
		return errors.New("dns-name needs dns-port; a name on your own name server is a dns-update-name")
	case slices.Contains(updates, true) && slices.Contains(updates, false):
		return errors.New("dns-update-server, dns-update-key-file and dns-update-name need each other")
	case d.Port == 0 && d.UpdateServer == "":
		return nil
	case !c.HasDirectory():
		return errors.New("dns-port and dns-update-server need peers: a server on its own has no failover to follow")
	case d.Port != 0 && slices.Contains([]int{c.Port, c.TLS.Port, c.Group.SentinelPort}, d.Port):
		return errors.New("dns-port must differ from port, tls-port and sentinel-port")
	case c.Watching.IsOn:
		return nil // its services come and go
	}
	return d.checkNamesOf(c.Group.Name)
}

func (d *DNS) checkNamesOf(group string) error {
	for _, name := range slices.Concat(d.Names, d.UpdateNames) {
		if name.Target != group && name.Target != ReplicasPrefix+group {
			return fmt.Errorf("the DNS name %s stands for %.80q, which is neither %s nor %s (see group-name)", name.Name, name.Target, group, ReplicasPrefix+group)
		}
	}
	if _, err := ParseDNSName(group + "." + d.Zone); err != nil && d.Port != 0 && len(d.Names) == 0 {
		return fmt.Errorf("dns-port needs a dns-name or another group-name, since %w", err)
	}
	return nil
}
