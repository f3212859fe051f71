package vip

import (
	"fmt"
	"net"
	"net/netip"
	"time"

	"github.com/mdlayher/arp"
	"github.com/mdlayher/ndp"
)

// sendPatience keeps a congested link from holding up a renewal.
const sendPatience = 50 * time.Millisecond

var everyStation = net.HardwareAddr{0xff, 0xff, 0xff, 0xff, 0xff, 0xff}

// announcer tells a link which station has an address.
type announcer interface {
	announce(address netip.Addr, station net.HardwareAddr) error
	Close() error
}

func newAnnouncer(link net.Interface, address netip.Addr) (announcer, error) {
	if address.Is4() {
		client, err := arp.Dial(&link)
		if err != nil {
			return nil, fmt.Errorf("cannot open a socket for ARP: %w", err)
		}
		return byARP{client}, nil
	}
	conn, _, err := ndp.Listen(&link, ndp.Unspecified)
	if err != nil {
		return nil, fmt.Errorf("cannot open a socket for NDP: %w", err)
	}
	return byNDP{conn}, nil
}

type byARP struct{ *arp.Client }

// announce asks for the address in its own name, which is the gratuitous ARP that most stations heed.
func (a byARP) announce(address netip.Addr, station net.HardwareAddr) error {
	request, err := arp.NewPacket(arp.OperationRequest, station, address, make(net.HardwareAddr, len(station)), address)
	if err != nil {
		return err
	}
	if err := a.SetWriteDeadline(time.Now().Add(sendPatience)); err != nil {
		return err
	}
	return a.WriteTo(request, everyStation)
}

type byNDP struct{ *ndp.Conn }

func (n byNDP) announce(address netip.Addr, station net.HardwareAddr) error {
	if err := n.SetWriteDeadline(time.Now().Add(sendPatience)); err != nil {
		return err
	}
	return n.WriteTo(&ndp.NeighborAdvertisement{
		Override: true, TargetAddress: address, Options: []ndp.Option{&ndp.LinkLayerAddress{Direction: ndp.Target, Addr: station}},
	}, nil, netip.IPv6LinkLocalAllNodes())
}
