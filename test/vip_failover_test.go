package test

import (
	"slices"
	"strings"
	"syscall"
	"testing"

	"redoubt/test/harness"
)

func TestVIPFollowsThePrimary(t *testing.T) {
	for family, c := range map[string]struct {
		address, prefix, neighbour string
		faults                     []string
	}{
		"IPv4": {lanVIP, "/24", "10.0.0.101", []string{"a kill", "a pause", "a partition from all", "a partition from its peers"}},
		"IPv6": {"fd00::100", "/64", "fd00::101", []string{"a kill"}},
	} {
		t.Run(family, func(t *testing.T) {
			inLAN(t, func(lan *harness.LAN) {
				g := newLANTrio(lan, "--vip", c.address+c.prefix, "--vip-interface", "eth0").Start()
				client := startPlainClient(t, "VIP", c.address)
				for _, fault := range c.faults {
					outlast(t, lan, g, fault, []*plainClient{client}, func(old *harness.Member) {
						holder := awaitSoleHolder(t, lan, g, g.Others(old), c.address)
						if route := holder.IPCommand("route get " + c.neighbour); strings.Contains(route, c.address) {
							t.Errorf("the VIP is the source of its host's connections: %s", route)
						}
					})
				}
				client.expectNothingLost(g)
			})
		})
	}
}

func TestVIPIsAnnouncedToAHostThatMissedTheFailover(t *testing.T) {
	for family, vip := range map[string]string{"IPv4": lanVIP + "/24", "IPv6": "fd00::100/64"} {
		t.Run(family, func(t *testing.T) {
			inLAN(t, func(lan *harness.LAN) {
				g, bystander := newLANTrio(lan, "--vip", vip, "--vip-interface", "eth0"), lan.AddHost()
				address, _, _ := strings.Cut(vip, "/")
				plug := bystander.Unplug()
				bystander.IPCommand("neighbour add " + address + " dev eth0 lladdr 02:00:00:00:00:99 nud stale")
				awaitSoleHolder(t, lan, g.Start(), g.Members, address)
				plug()
				harness.Eventually(t, "a host that sends nothing to learn where the VIP is", func() bool {
					station := strings.Fields(awaitSoleHolder(t, lan, g, g.Members, address).IPCommand("-brief link show eth0"))[2]
					return strings.Contains(bystander.IPCommand("neighbour show "+address), station)
				})
			})
		})
	}
}

func TestVIPLeavesTheHostsOwnAddressesAlone(t *testing.T) {
	inLAN(t, func(lan *harness.LAN) {
		g := lan.NewGroup(1, "--requirepass", lanPassword, "--vip", lanVIP+"/24", "--vip-interface", "eth0")
		member, host := g.Members[0], lan.HostOf(g.Members[0].Server)
		g.Start()
		awaitSoleHolder(t, lan, g, g.Members, lanVIP)

		// As when DHCP starts over: the host's own address is now the younger.
		host.IPCommand("-4 address flush dev eth0")
		harness.Eventually(t, "the VIP to be added again", func() bool { return host.Has(lanVIP) })
		host.IPCommand("address add " + host.IP + "/24 dev eth0")
		if route := host.IPCommand("route get 10.0.0.254"); !strings.Contains(route, "src "+host.IP+" ") {
			t.Errorf("the host connects by %s", route)
		}

		member.Crash() // onto its own leftover
		awaitSoleHolder(t, lan, g, g.Members, lanVIP)
		member.Signal(syscall.SIGTERM)
		if member.Wait(); host.Has(lanVIP) || !host.Has(host.IP) {
			t.Errorf("a server that has stopped leaves its host with\n%s", host.IPCommand("address"))
		}
	})
}

func TestVIPOfAClusterGoesWithSlotZero(t *testing.T) {
	inLAN(t, func(lan *harness.LAN) {
		c := harness.NewCluster(t, 2, 0, "--protected-mode", "no", "--vip", lanVIP+"/24", "--vip-interface", "eth0")
		for _, member := range c.Members {
			lan.AddHost().Place(member.Server, 6379)
		}
		for _, member := range c.Members {
			member.Flags = append(member.Flags, "--peers", strings.Join(c.Addrs(), ","))
		}
		first := c.Start().Owner(0)
		awaitHolder := func(member *harness.Member) {
			harness.Eventually(t, "the VIP to be at "+member.Host, func() bool {
				return slices.Equal(lan.HostsWith(lanVIP), []*harness.Host{lan.HostOf(member.Server)})
			})
		}
		awaitHolder(first)
		second := c.Owner(16383)
		c.Order("GROUP", "DRAIN", first.Addr())
		awaitHolder(second)
	})
}
