package config

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
)

const maxPeers = 1024

// Group is the settings of a member of a group.
type Group struct {
	Peers        []string // none for a server on its own
	Name         string
	SentinelPort int // 0: none
}

var groupDirectives = all(unlisted|immutable,
	implemented("peers", peerList, "", func(c *Config) *[]string { return &c.Group.Peers }),
	implemented("group-name", groupName, "mymaster", func(c *Config) *string { return &c.Group.Name }),
	implemented("sentinel-port", portNumber, "0", func(c *Config) *int { return &c.Group.SentinelPort }),
)

var groupName = checked(func(text string) error {
	if !IsName(text) {
		return errNotAName
	}
	return nil
})

var errNotAName = errors.New("it may have only letters, digits, dots, hyphens and underscores")

// IsName reports whether text could be a host's name.
func IsName(text string) bool { return hostName.MatchString(text) }

var peerList = list(wordList, func(words []string) (peers, normal []string, err error) {
	for text := range strings.FieldsFuncSeq(strings.Join(words, ","), func(r rune) bool { return r == ',' }) {
		peer, err := ParseEndpoint(text)
		switch {
		case err != nil:
			return nil, nil, err
		case slices.Contains(peers, peer.String()):
			return nil, nil, fmt.Errorf("%s is there twice", peer)
		case len(peers) == maxPeers:
			return nil, nil, fmt.Errorf("at most %d peers are allowed", maxPeers)
		}
		peers = append(peers, peer.String())
	}
	return peers, []string{strings.Join(peers, ",")}, nil
})

// ParseEndpoint reads HOST:PORT.
func ParseEndpoint(text string) (Endpoint, error) {
	host, digits, err := net.SplitHostPort(text)
	if port, _, portErr := portNumber.parse(digits); err == nil && portErr == nil && port > 0 && IsHost(host) {
		return Endpoint{strings.ToLower(host), port}, nil
	}
	return Endpoint{}, fmt.Errorf("%.80q is not HOST:PORT", text)
}

// InGroup reports whether the server is a member of a group, which a cluster is too.
func (c *Config) InGroup() bool { return len(c.Group.Peers) > 0 || c.Cluster.Enabled }

func (c *Config) checkGroup() error {
	switch err := c.checkCluster(); {
	case err != nil:
		return err
	case c.InGroup() && c.Replication.Primary != Endpoint{}:
		return errors.New("peers and replicaof exclude each other: a group chooses its own primary")
	case !c.InGroup() && c.Group.SentinelPort != 0:
		return errors.New("sentinel-port needs peers")
	}
	return nil
}
