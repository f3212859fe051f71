package transport

import (
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"time"
)

// The deadline is generous because some clients, redis-benchmark among them,
// open all their connections before they say a word on any.
const (
	handshakeDeadline = 30 * time.Second
	handshakeGrace    = time.Second
)

// Handshakes stands between TLS listeners and the loops, which so never see a
// client before it has finished its handshake.
//
// When there is no room, new clients wait in the kernel's queue, and the oldest
// handshake that has had its grace gives way. A flood of honest clients is thus
// served in turn, and silent ones cannot hold the port until their deadline.
type Handshakes struct {
	config func() *tls.Config
	adopt  func(net.Conn)
	log    *slog.Logger

	deadline, grace time.Duration
	slots           chan struct{}
	crowded         chan struct{}
}

// NewHandshakes runs up to limit at once. It asks config for the settings of
// each, and passes the connections that succeed to adopt.
func NewHandshakes(limit int, config func() *tls.Config, adopt func(net.Conn), log *slog.Logger) *Handshakes {
	return &Handshakes{
		config: config, adopt: adopt, log: log, deadline: handshakeDeadline, grace: handshakeGrace,
		slots: make(chan struct{}, limit), crowded: make(chan struct{}),
	}
}

// begin returns once the client's handshake is under way.
func (h *Handshakes) begin(accepted net.Conn) {
	select {
	case h.slots <- struct{}{}:
	default:
		h.makeRoom()
	}
	go func() {
		defer func() { <-h.slots }()
		conn := tls.Server(accepted, h.config())
		if err := h.shake(conn); err != nil {
			h.log.Debug("A TLS handshake failed", "client", accepted.RemoteAddr().String(), "cause", err)
			_ = accepted.Close() // any alert has been sent
			return
		}
		h.adopt(secureConn{conn})
	}()
}

func (h *Handshakes) makeRoom() {
	select {
	case h.slots <- struct{}{}:
	case h.crowded <- struct{}{}:
		h.slots <- struct{}{}
	}
}

func (h *Handshakes) shake(conn *tls.Conn) error {
	ctx, giveUp := context.WithTimeout(context.Background(), h.deadline)
	defer giveUp()
	overdue := time.AfterFunc(h.grace, func() {
		select {
		case <-h.crowded:
			giveUp()
		case <-ctx.Done():
		}
	})
	defer overdue.Stop()
	return conn.HandshakeContext(ctx)
}

type secureConn struct{ *tls.Conn }

// Close does not let a client that has stopped reading hold up the farewell of TLS, and so a shutdown.
func (c secureConn) Close() error {
	impatience := time.AfterFunc(pumpLinger, func() { _ = c.NetConn().Close() })
	defer impatience.Stop()
	return c.Conn.Close()
}
