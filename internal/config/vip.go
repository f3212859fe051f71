package config

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
)

// VIP is the settings of the address that follows the primary.
type VIP struct {
	Prefix    netip.Prefix // the address, with the length of its network; not valid if there is none
	Interface string
}

var vipDirectives = all(unlisted|immutable,
	implemented("vip", addressInNetwork, "", func(c *Config) *netip.Prefix { return &c.VIP.Prefix }),
	implemented("vip-interface", anyText, "", func(c *Config) *string { return &c.VIP.Interface }),
)

var addressInNetwork = syntax[netip.Prefix]{parse: func(text string) (netip.Prefix, string, error) {
	prefix, err := netip.ParsePrefix(text)
	switch address := prefix.Addr(); {
	case text == "":
		return prefix, "", nil
	case err != nil:
		return prefix, "", errors.New("it must be ADDRESS/PREFIX, such as 10.0.0.100/24 or fd00::100/64")
	case !address.IsGlobalUnicast() || address.Is4In6() || isEdgeOfNetwork(prefix):
		return prefix, "", errors.New("it must be an address that a host could have, and neither loopback nor link-local")
	}
	return prefix, prefix.String(), nil
}}

// isEdgeOfNetwork recognizes the address of the network itself, and IPv4's broadcast. A network of two has neither.
func isEdgeOfNetwork(prefix netip.Prefix) bool {
	address := prefix.Addr()
	return prefix.Bits() < address.BitLen()-1 && (!prefix.Contains(address.Prev()) || address.Is4() && !prefix.Contains(address.Next()))
}

// Is reports whether a host, as a directive spells it, is the VIP.
func (v VIP) Is(host string) bool {
	address, err := netip.ParseAddr(host)
	return err == nil && address.Unmap() == v.Prefix.Addr()
}

func (c *Config) checkVIP() error {
	ofSingleNodes := []string{c.Replication.Announce.Host, c.Cluster.Announce.Host, c.Replication.SourceHost}
	for _, text := range c.Group.Peers {
		peer, _ := ParseEndpoint(text) // it was checked when it was read
		ofSingleNodes = append(ofSingleNodes, peer.Host)
	}
	switch v := c.VIP; {
	case v == VIP{}:
		return nil
	case !v.Prefix.IsValid():
		return errors.New("vip-interface needs vip")
	case c.Watching.IsOn:
		return errors.New("a sentinel of stock servers cannot hold a vip: have Keepalived follow /primary/NAME on its http-port")
	case !c.InGroup():
		return errors.New("vip needs peers: a server on its own cannot know that no other holds the address")
	case v.Interface == "":
		return errors.New("vip needs vip-interface, such as eth0")
	case slices.ContainsFunc(ofSingleNodes, v.Is):
		return fmt.Errorf("the vip %s moves between nodes, and so cannot be in peers, an announced address or bind-source-addr", v.Prefix.Addr())
	}
	return nil
}
