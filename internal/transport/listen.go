package transport

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"strconv"
	"syscall"
	"time"
)

// ListenTCP listens on one address of one family, as Redis does: "::" does not cover IPv4.
func ListenTCP(host string, port, backlog int) (net.Listener, error) {
	network := "tcp"
	if ip := net.ParseIP(host); ip.To4() != nil {
		network = "tcp4"
	} else if ip != nil {
		network = "tcp6"
	}
	listener, err := net.Listen(network, net.JoinHostPort(host, strconv.Itoa(port)))
	if err != nil {
		return nil, err
	}
	return listener, SetBacklog(listener, backlog)
}

// IsMissingAddress reports whether ListenTCP failed because this machine lacks
// the address or its whole family.
func IsMissingAddress(err error) bool {
	return errors.Is(err, syscall.EADDRNOTAVAIL) || errors.Is(err, syscall.EAFNOSUPPORT) || errors.Is(err, syscall.EPROTONOSUPPORT)
}

// ListenUnix listens at a path, in place of a socket that a dead server left
// there. A zero mode leaves the permissions to the umask.
func ListenUnix(path string, mode fs.FileMode, backlog int) (net.Listener, error) {
	if info, err := os.Lstat(path); err == nil && info.Mode().Type() == fs.ModeSocket {
		if probe, err := net.Dial("unix", path); err == nil {
			return nil, errors.Join(fmt.Errorf("another server is listening on %s", path), probe.Close())
		}
		if err := os.Remove(path); err != nil {
			return nil, err
		}
	}
	listener, err := net.Listen("unix", path)
	if err != nil {
		return nil, err
	}
	if mode != 0 {
		if err := os.Chmod(path, mode); err != nil {
			return nil, errors.Join(err, listener.Close())
		}
	}
	return listener, SetBacklog(listener, backlog)
}

// SetBacklog listens again, which is the only way to choose a backlog in Go.
// It closes the listener if it fails.
func SetBacklog(listener net.Listener, backlog int) error {
	raw, err := listener.(syscall.Conn).SyscallConn()
	if err == nil {
		controlErr := raw.Control(func(fd uintptr) { err = syscall.Listen(int(fd), backlog) })
		err = errors.Join(err, controlErr)
	}
	if err != nil {
		return errors.Join(fmt.Errorf("setting tcp-backlog on %s: %w", listener.Addr(), err), listener.Close())
	}
	return nil
}

// Accept hands a listener's connections to the loops until it is closed. TCP
// connections are probed after the idle time that keepAlive gives, if any.
func (s *Server) Accept(listener net.Listener, keepAlive func() time.Duration, log *slog.Logger) {
	accept(listener, s.Adopt, keepAlive, log)
}

// Accept is Server.Accept for a TLS port.
func (h *Handshakes) Accept(listener net.Listener, keepAlive func() time.Duration, log *slog.Logger) {
	accept(listener, h.begin, keepAlive, log)
}

func accept(listener net.Listener, take func(net.Conn), keepAlive func() time.Duration, log *slog.Logger) {
	const retryAfter = 100 * time.Millisecond
	for failing := false; ; {
		accepted, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			if !failing {
				log.Warn("cannot accept connections; will keep trying", "error", err)
			}
			failing = true
			time.Sleep(retryAfter)
			continue
		}
		failing = false
		if tcp, ok := accepted.(*net.TCPConn); ok {
			idle := keepAlive()
			probes := net.KeepAliveConfig{Enable: idle > 0, Idle: idle, Interval: max(idle/3, time.Second), Count: 3}
			_ = tcp.SetKeepAliveConfig(probes) // fails if the client has gone, which a read will show
		}
		take(accepted)
	}
}
