package node

import (
	"errors"
	"fmt"
	"math"
	"net"
	"syscall"
	"time"

	"redoubt/internal/transport"
)

// quickLoad is how long early clients wait in the kernel's queue for the data
// rather than get LOADING. Scripts connect as soon as the port opens, and a
// Redis with little data never refuses them.
const quickLoad = time.Second

// serve opens the ports and starts the loops.
func (n *node) serve() (stop func(), err error) {
	listeners, err := n.listen()
	closeListeners := func() {
		for _, listener := range listeners {
			_ = listener.Close() // nothing is written through a listener
		}
	}
	if err == nil {
		n.loops, err = transport.Start(n.engine.Workers(), false)
	}
	if err != nil {
		closeListeners()
		return nil, err
	}
	n.admin.Transport = n.loops
	keepAlive := func() time.Duration { return n.settings.Current().TCPKeepAlive }
	handshakes := transport.NewHandshakes(maxHandshakes(), n.certificates.current.Load, n.loops.Adopt, n.logger)
	for _, listener := range listeners {
		n.logger.Info("Listening", "address", listener.Addr().String(), "tls", listener.isTLS)
		accept := n.loops.Accept
		if listener.isTLS {
			accept = handshakes.Accept
		}
		go func() {
			select {
			case <-n.ready:
			case <-time.After(quickLoad):
			}
			accept(listener.Listener, keepAlive, n.logger)
		}()
	}
	return func() {
		closeListeners()
		n.loops.Stop()
	}, nil
}

type port struct {
	net.Listener
	isTLS bool
}

// listen returns the listeners that it has opened, even with an error.
func (n *node) listen() (listeners []port, err error) {
	settings := n.settings.Current()
	for i, number := range []int{settings.Port, settings.TLS.Port} {
		if number == 0 {
			continue
		}
		for _, address := range settings.Bind {
			switch listener, err := transport.ListenTCP(address.Host, number, settings.TCPBacklog); {
			case err == nil:
				listeners = append(listeners, port{listener, i == 1})
			case !address.Optional || !transport.IsMissingAddress(err):
				return listeners, err
			}
		}
	}
	if settings.UnixSocket != "" {
		listener, err := transport.ListenUnix(settings.UnixSocket, settings.UnixSocketPerm, settings.TCPBacklog)
		if err != nil {
			return listeners, fmt.Errorf("unixsocket: %w", err)
		}
		listeners = append(listeners, port{Listener: listener})
	}
	if len(listeners) == 0 {
		return nil, errors.New("there is nowhere to listen: set port or tls-port and bind, or unixsocket")
	}
	return listeners, nil
}

// maxDescriptors is the limit on open files, which Go has already raised as far as it may.
func maxDescriptors() int {
	var limit syscall.Rlimit
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) // fails only for a bad argument
	return int(min(limit.Cur, math.MaxInt32))
}

func maxHandshakes() int { return min(1024, maxDescriptors()/4) }

// maxConnections keeps descriptors back for files, loops and handshakes.
func (n *node) maxConnections() int {
	const forFiles, perLoop = 64, 3
	settings := n.settings.Current()
	kept := forFiles + perLoop*settings.EventLoops
	if settings.TLS.Port != 0 {
		kept += maxHandshakes()
	}
	connections := max(maxDescriptors()-kept, 1)
	if connections < settings.MaxClients {
		n.logger.Warn("The limit on open files allows fewer clients than maxclients; raise ulimit -n", "clients", connections)
	}
	return connections
}
