// Package sentinel answers as Redis Sentinel does, from what a group knows of
// itself, or from what package watch knows of stock servers.
//
// It decides nothing and remembers nothing: each reply is made from a fresh view,
// and each event follows the change that it tells of. So a client that has had an
// event is never then told something older.
//
// A connection has a goroutine of its own and takes no lock of the data. The
// event loops would be cheaper, but a long script holds them up, and clients ask
// a Sentinel just when the data port does not answer.
package sentinel

import (
	"context"
	"net"
	"slices"
	"sync/atomic"
	"time"

	"redoubt/internal/acl"
	"redoubt/internal/alert"
	cmd "redoubt/internal/command"
	"redoubt/internal/config"
	"redoubt/internal/group"
	"redoubt/internal/pubsub"
	"redoubt/internal/resp"
	"redoubt/internal/watch"
)

const (
	errTooMany   cmd.Error = "ERR max number of clients reached"
	errProtected cmd.Error = "DENIED This Sentinel is running in protected mode: it has no password, and so serves only its own machine. " +
		"Set requirepass, or, if only trusted machines can reach this port, set protected-mode to no."
)

// Parts are what a Server works with.
type Parts struct {
	Settings *config.Live
	Group    *group.Group
	Watcher  *watch.Watcher // nil unless the node watches stock servers
	Scripts  *alert.Scripts
	// Shutdown is for SHUTDOWN to call, on a node that has no data port to take it.
	Shutdown func()
	// Users are those of the data port. Their rules are about the commands in Ruled, which includes Family.
	Users *acl.Registry
	Ruled *cmd.Table
	// MaxConnections is how many descriptors may be spent, whatever maxclients says.
	MaxConnections int
}

// Server is the Sentinel API of one node.
type Server struct {
	Parts
	ctx       context.Context
	subject   subject
	table     *cmd.Table
	hub       pubsub.Hub
	startedAt time.Time

	lastClientID, clients atomic.Int64
}

// Start returns a Server that publishes events, and keeps its connections, until ctx ends.
func Start(ctx context.Context, parts Parts) *Server {
	commands := slices.Concat(Family().Commands, connectionCommands, subscriptionCommands, reportCommands)
	if parts.Group.Copy == nil {
		commands = append(commands, groupCommand(), cmd.Spec{Name: "shutdown", Arity: -1, Flags: cmd.Admin, Run: handler((*session).shutDown)})
	}
	s := &Server{Parts: parts, ctx: ctx, table: cmd.NewTable(cmd.Family{Commands: commands}), startedAt: time.Now()}
	if parts.Watcher != nil {
		s.subject = stock{parts.Watcher}
		go s.publishStockEvents()
	} else {
		own := &ownGroup{Group: parts.Group}
		s.subject = own
		go s.publishGroupEvents(own, own.observe())
	}
	return s
}

// Adopt serves a connection, or tells it why not, and returns at once.
func (s *Server) Adopt(conn net.Conn) {
	refusal := s.admit(conn)
	go func() {
		defer conn.Close() //nolint:errcheck // there is nobody to tell
		if refusal != nil {
			var reply resp.Writer
			reply.Error(refusal.Error())
			_, _ = conn.Write(reply.Bytes) // it fits in an empty socket
			return
		}
		defer s.clients.Add(-1)
		defer context.AfterFunc(s.ctx, func() { _ = conn.Close() })()
		newSession(s, conn).serve()
	}()
}

func (s *Server) admit(conn net.Conn) error {
	tcp, isTCP := conn.RemoteAddr().(*net.TCPAddr)
	if s.Settings.Current().ProtectedMode && s.Users.Default().IsOpen() && isTCP && !tcp.IP.IsLoopback() {
		return errProtected
	}
	if s.clients.Add(1) > int64(s.maxClients()) {
		s.clients.Add(-1)
		return errTooMany
	}
	return nil
}

func (s *Server) maxClients() int { return min(s.Settings.Current().MaxClients, s.MaxConnections) }

// groupCommand is GROUP on a node that has no data port to take it.
func groupCommand() cmd.Spec {
	spec := group.Family(nil).Commands[0]
	spec.Subcommands = slices.DeleteFunc(spec.Subcommands, func(sub cmd.Spec) bool { return sub.Name == "sync" })
	for i := range spec.Subcommands {
		spec.Subcommands[i].Run = handler((*session).operate)
	}
	return spec
}

func (s *session) operate() error {
	if s.Spec.Name == "peer" {
		if s.flush() == nil {
			s.leaveAll()
			s.server.Group.ServePeer(s.conn)
		}
		s.isOver = true
		return nil
	}
	s.server.Group.Answer(s.server.ctx, texts(s.Args[1:]), &s.Reply)
	return nil
}

// shutDown passes over its options, which are about data.
func (s *session) shutDown() error {
	s.server.Shutdown()
	<-s.server.ctx.Done()
	s.isOver = true
	return nil
}

func texts(args [][]byte) []string {
	all := make([]string, len(args))
	for i, arg := range args {
		all[i] = string(arg)
	}
	return all
}
