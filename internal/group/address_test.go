package group

import (
	"net/netip"
	"testing"

	"redoubt/internal/config"
)

func TestTheVIPIsNotTheNodesOwnAddress(t *testing.T) {
	settings := config.Default()
	settings.Bind, settings.VIP.Prefix = []config.Address{{Host: "10.0.0.100"}, {Host: "10.0.0.1"}}, netip.MustParsePrefix("10.0.0.100/24")
	if host := findHost(settings); host != "10.0.0.1" {
		t.Errorf("the node takes itself for %s", host)
	}
	if _, isOwn := ownHost(settings, "10.0.0.100"); isOwn {
		t.Error("a node that is met at the VIP would announce that")
	}
}
