package transport

import (
	"log/slog"
	"net"
	"time"
)

// AcceptFunc takes connections that are served away from the loops. It must not block.
type AcceptFunc func(net.Conn)

// Accept is Server.Accept for such connections.
func (take AcceptFunc) Accept(listener net.Listener, keepAlive func() time.Duration, log *slog.Logger) {
	accept(listener, take, keepAlive, log)
}
