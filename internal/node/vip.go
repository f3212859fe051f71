package node

import (
	"fmt"
	"net/netip"
	"slices"

	"redoubt/internal/config"
	"redoubt/internal/endpoint/vip"
	"redoubt/internal/group"
)

func (n *node) startVIP() (stop func(), err error) {
	settings := n.settings.Current().VIP
	if !settings.Prefix.IsValid() {
		return func() {}, nil
	}
	if n.isWitness() {
		n.logger.Info("Ignoring vip, since a sentinel is never the primary")
		return func() {}, nil
	}
	if stop, err = vip.Start(settings, n.deservesVIP, n.logger); err != nil {
		return nil, fmt.Errorf("cannot hold the vip %s: %w", settings.Prefix, err)
	}
	return stop, nil
}

// deservesVIP gives a cluster's to the owner of slot 0.
func (n *node) deservesVIP() (deserves bool) {
	if n.hasLoaded() {
		n.group.With(func(s group.State) {
			deserves = s.HasLease() && (!s.Topology().IsCluster || s.Topology().OwnerOf(0) == s.Node.Shard)
		})
	}
	return deserves
}

// withVIP moves a server's places on the VIP to listeners that do not need the address, or adds those, unless a wildcard covers it.
func (n *node) withVIP(places []place, settings *config.Config) []place {
	address := settings.VIP.Prefix.Addr()
	if !address.IsValid() || n.isWitness() {
		return places
	}
	isCovered := slices.ContainsFunc(settings.Bind, func(bind config.Address) bool {
		bound, _ := netip.ParseAddr(bind.Host) // a name is no wildcard
		return bound.IsUnspecified() && bound.Is4() == address.Is4()
	})
	if places = slices.DeleteFunc(places, func(e place) bool { return settings.VIP.Is(e.Host) }); isCovered {
		return places
	}
	return append(places, n.placesAt(config.Address{Host: address.String()}, settings)...)
}
