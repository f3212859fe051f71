// Package nameserver answers DNS queries for the names that follow the primary.
//
// It is authoritative for its own names and refuses all others. A node that does not
// know where clients are to go answers SERVFAIL, on which a resolver asks the next node.
// An empty answer would be believed instead, and the last known address may be a deposed
// primary's. All nodes answer from their own directory, so there is no zone to transfer.
package nameserver

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/miekg/dns"
	"golang.org/x/net/netutil"

	"redoubt/internal/config"
	"redoubt/internal/endpoint"
	"redoubt/internal/endpoint/names"
	"redoubt/internal/transport"
)

const (
	// MaxConnections is for each address. Further ones wait in the backlog.
	MaxConnections = 32
	backlog        = 128
	maxQueries     = 1024 // being answered at once; further ones are dropped
	tcpTimeout     = 2 * time.Second
)

// Server is a node's name server.
type Server struct {
	Settings config.DNS
	Book     *names.Book
	// Fellows returns the addresses of the nodes that are given as the zone's name servers.
	Fellows func() []string
	Logger  *slog.Logger

	sockets []io.Closer
	queries chan struct{}

	mu      sync.Mutex
	table   *table
	builtAt time.Time
	changed <-chan struct{}
}

// Listen starts to answer on UDP and TCP.
func (s *Server) Listen(addresses []config.Address) error {
	s.queries = make(chan struct{}, maxQueries)
	for _, address := range addresses {
		err := s.listenOn(address.Host)
		if errors.Is(err, os.ErrPermission) {
			err = fmt.Errorf("%w; a port below 1024 needs root or CAP_NET_BIND_SERVICE", err)
		}
		if err != nil && (!address.Optional || !transport.IsMissingAddress(err)) {
			s.Close()
			return err
		}
	}
	if len(s.sockets) == 0 {
		return errors.New("this machine has none of the addresses of bind")
	}
	return nil
}

func (s *Server) listenOn(host string) error {
	listener, err := transport.ListenTCP(host, s.Settings.Port, backlog)
	if err != nil {
		return err
	}
	listener = netutil.LimitListener(impatientListener{listener}, MaxConnections)
	s.sockets = append(s.sockets, listener)
	address, network := listener.Addr().String(), "udp4"
	if strings.HasPrefix(address, "[") {
		network = "udp6"
	}
	packets, err := net.ListenPacket(network, address)
	if err != nil {
		return err
	}
	s.sockets = append(s.sockets, packets)
	go s.serve(&dns.Server{Listener: listener, ReadTimeout: tcpTimeout, IdleTimeout: func() time.Duration { return tcpTimeout }})
	go s.serve(&dns.Server{PacketConn: packets, UDPSize: maxUDPBytes})
	s.Logger.Info("Answering DNS", "address", address, "zone", s.Settings.Zone)
	return nil
}

func (s *Server) serve(server *dns.Server) {
	server.Handler = dns.HandlerFunc(s.handle)
	if err := server.ActivateAndServe(); !errors.Is(err, net.ErrClosed) {
		s.Logger.Error("The DNS port has failed", "cause", err)
	}
}

// Close closes the ports. Open connections end when they are idle.
func (s *Server) Close() {
	for _, socket := range s.sockets {
		_ = socket.Close() // nothing is buffered
	}
}

func (s *Server) handle(w dns.ResponseWriter, query *dns.Msg) {
	select {
	case s.queries <- struct{}{}:
		defer func() { <-s.queries }()
	default:
		return
	}
	_, isUDP := w.LocalAddr().(*net.UDPAddr)
	if err := w.WriteMsg(s.currentTable().respond(query, isUDP)); err != nil {
		_ = w.Close() // the client has gone, or does not read
	}
}

// currentTable reads the directory only so often, lest a flood of queries keep the group's lock busy.
func (s *Server) currentTable() *table {
	s.mu.Lock()
	defer s.mu.Unlock()
	select {
	case <-s.changed:
	default:
		if time.Since(s.builtAt) < endpoint.LookInterval {
			return s.table
		}
	}
	s.changed, s.builtAt = s.Book.Changed(), time.Now()
	next := newTable(s.Settings, s.Book.Targets(), s.Book.Resolve(s.Fellows()))
	for _, problem := range next.problems {
		if s.table == nil || !slices.Contains(s.table.problems, problem) {
			s.Logger.Warn("A DNS name is not served", "cause", problem)
		}
	}
	s.table = next
	return next
}

// impatientListener limits the time of a write, which the library does only for reads.
type impatientListener struct{ net.Listener }

type impatientConn struct{ net.Conn }

func (l impatientListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return impatientConn{conn}, nil
}

func (c impatientConn) Write(message []byte) (int, error) {
	if err := c.SetWriteDeadline(time.Now().Add(tcpTimeout)); err != nil {
		return 0, err
	}
	return c.Conn.Write(message)
}
