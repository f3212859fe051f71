package vip

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"syscall"

	"redoubt/internal/transport"
)

// Listen listens on an address that the host need not have yet.
func Listen(address netip.AddrPort, backlog int) (net.Listener, error) {
	options := net.ListenConfig{Control: func(_, _ string, raw syscall.RawConn) (err error) {
		controlErr := raw.Control(func(fd uintptr) { err = syscall.SetsockoptInt(int(fd), syscall.SOL_IP, syscall.IP_FREEBIND, 1) })
		return errors.Join(err, controlErr)
	}}
	listener, err := options.Listen(context.Background(), "tcp", address.String())
	if err != nil {
		return nil, err
	}
	return listener, transport.SetBacklog(listener, backlog)
}
