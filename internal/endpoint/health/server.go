package health

import (
	"container/list"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"
)

const (
	maxHeaderBytes = 16 << 10
	patience       = 10 * time.Second // for a request to arrive, and for its reply to be taken
	idleTimeout    = time.Minute
)

// NewServer returns a server that bounds what a client without a password can hold.
func NewServer(handler http.Handler, maxConnections int, logger *slog.Logger) *http.Server {
	open := &connections{limit: maxConnections, places: make(map[net.Conn]*list.Element)}
	return &http.Server{
		Handler: handler, ConnState: open.note, ErrorLog: slog.NewLogLogger(logger.Handler(), slog.LevelDebug),
		MaxHeaderBytes: maxHeaderBytes, ReadTimeout: patience, WriteTimeout: patience, IdleTimeout: idleTimeout,
	}
}

// connections makes room for a new one by closing the one that has been still for longest.
// Were the new one to wait, a few silent clients could have a balancer drop a healthy primary.
type connections struct {
	limit int

	mu     sync.Mutex
	byUse  list.List
	places map[net.Conn]*list.Element
}

func (c *connections) note(conn net.Conn, state http.ConnState) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch place := c.places[conn]; {
	case state == http.StateNew:
		if c.places[conn] = c.byUse.PushBack(conn); len(c.places) > c.limit {
			go c.forget(c.byUse.Front()).Close() //nolint:errcheck // it is given up; and the farewell of TLS may wait for the client
		}
	case place == nil:
	case state == http.StateClosed || state == http.StateHijacked:
		c.forget(place)
	default:
		c.byUse.MoveToBack(place)
	}
}

func (c *connections) forget(place *list.Element) net.Conn {
	conn := c.byUse.Remove(place).(net.Conn)
	delete(c.places, conn)
	return conn
}
