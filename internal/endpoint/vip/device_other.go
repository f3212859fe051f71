//go:build !linux

package vip

import (
	"errors"
	"net"
	"net/netip"

	"redoubt/internal/config"
)

var errNeedsLinux = errors.New("it works only on Linux")

func open(config.VIP) (device, error) { return nil, errNeedsLinux }

// Listen listens on an address that the host need not have yet.
func Listen(netip.AddrPort, int) (net.Listener, error) { return nil, errNeedsLinux }
