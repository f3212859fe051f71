package vip

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"time"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"redoubt/internal/config"
)

const lifetimeSeconds = int(lifetime / time.Second)

type linuxDevice struct {
	config.VIP
	link      net.Interface // as last looked up
	announcer announcer     // nil until it is needed
}

// open tries both privileges, and takes away what the last process may have left.
func open(settings config.VIP) (device, error) {
	d := &linuxDevice{VIP: settings}
	err := d.Vet()
	if err == nil {
		err = d.Remove()
	}
	if err == nil {
		d.announcer, err = newAnnouncer(d.link, d.Prefix.Addr())
	}
	if errors.Is(err, os.ErrPermission) {
		return nil, fmt.Errorf("%w; the server needs the capabilities CAP_NET_ADMIN and CAP_NET_RAW", err)
	}
	return d, err
}

// lookUp comes before each use, since an interface may be made anew or get another hardware address.
func (d *linuxDevice) lookUp() error {
	link, err := netlink.LinkByName(d.Interface)
	if err != nil {
		return fmt.Errorf("cannot find the vip-interface %q: %w", d.Interface, err)
	}
	found := link.Attrs()
	if found.EncapType != "ether" {
		return fmt.Errorf("the vip-interface %q is not Ethernet, so the address cannot be announced on it", d.Interface)
	}
	if found.Index != d.link.Index {
		d.Close()
	}
	d.link = net.Interface{Index: found.Index, Name: found.Name, HardwareAddr: found.HardwareAddr}
	return nil
}

func (d *linuxDevice) Vet() error {
	if err := d.lookUp(); err != nil {
		return err
	}
	present, err := listAddresses()
	if err != nil {
		return fmt.Errorf("cannot list the host's addresses: %w", err)
	}
	network, hasOwn := d.Prefix.Masked(), false
	if network.IsSingleIP() {
		network = netip.PrefixFrom(network.Addr(), 0).Masked()
	}
	for _, each := range present {
		switch address, _ := netip.AddrFromSlice(each.IP); {
		case address != d.Prefix.Addr():
			hasOwn = hasOwn || each.LinkIndex == d.link.Index && address.IsGlobalUnicast() && network.Contains(address)
		case !d.isLent(each):
			return fmt.Errorf("this host already has %s as an address of its own; choose one that no host has", address)
		}
	}
	if !hasOwn { // the VIP would be the source of the host's connections, or have no route to its clients
		return fmt.Errorf("the vip-interface %q has no address of its own in %s", d.Interface, network)
	}
	return nil
}

// listAddresses asks again if they change meanwhile.
func listAddresses() (present []netlink.Addr, err error) {
	const attempts = 10
	for range attempts {
		if present, err = netlink.AddrList(nil, netlink.FAMILY_ALL); !errors.Is(err, netlink.ErrDumpInterrupted) {
			break
		}
	}
	return present, err
}

// isLent tells what Renew adds from a permanent address, or one from DHCP.
func (d *linuxDevice) isLent(address netlink.Addr) bool {
	ones, bits := address.Mask.Size()
	return address.LinkIndex == d.link.Index && ones == bits && address.Flags&unix.IFA_F_PERMANENT == 0 && address.ValidLft <= lifetimeSeconds
}

// lent is the address in a network of its own. With the real prefix, IPv4 could make it the network's
// primary address, which is the source of connections and takes the others with it when it goes.
//
// IPv6 chooses no source whose preferred lifetime is zero. Its detection of duplicates
// would take a second, and fail for good while a dead primary's host has the address.
func (d *linuxDevice) lent() *netlink.Addr {
	address := &netlink.Addr{LinkIndex: d.link.Index, IPNet: netlink.NewIPNet(d.Prefix.Addr().AsSlice()), ValidLft: lifetimeSeconds}
	if d.Prefix.Addr().Is6() {
		address.Flags = unix.IFA_F_NODAD | unix.IFA_F_NOPREFIXROUTE
	}
	return address
}

func (d *linuxDevice) Renew() error {
	if err := d.lookUp(); err != nil {
		return err
	}
	if err := netlink.AddrReplace(nil, d.lent()); err != nil {
		return fmt.Errorf("cannot add the address: %w", err)
	}
	return nil
}

func (d *linuxDevice) Remove() error {
	if err := netlink.AddrDel(nil, d.lent()); err != nil && !errors.Is(err, unix.EADDRNOTAVAIL) {
		return fmt.Errorf("cannot change the addresses of %q: %w", d.Interface, err)
	}
	return nil
}

func (d *linuxDevice) Announce() (err error) {
	if d.announcer == nil {
		if d.announcer, err = newAnnouncer(d.link, d.Prefix.Addr()); err != nil {
			return err
		}
	}
	if err := d.announcer.announce(d.Prefix.Addr(), d.link.HardwareAddr); err != nil {
		return fmt.Errorf("cannot announce the address: %w", err)
	}
	return nil
}

func (d *linuxDevice) Close() {
	if d.announcer != nil {
		_ = d.announcer.Close() // it has nothing unsent
		d.announcer = nil
	}
}
