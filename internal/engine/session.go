package engine

import (
	"net"
	"sync"
	"time"

	"redoubt/internal/command"
	"redoubt/internal/resp"
	"redoubt/internal/transport"
)

// maxStrangerInputBytes bounds what a client can make us hold before it authenticates.
const maxStrangerInputBytes = 1 << 20

// session is one client. Only its loop touches it, apart from what never
// changes and what mu guards.
type session struct {
	id              int64
	conn            *transport.Conn
	addr, localAddr string
	connectedAt     time.Time

	worker *worker
	parser resp.Parser
	identity
	awaited *awaited
	profile

	mu    sync.Mutex
	shown profile // as of the end of the last visit

	// The idle check's own: a client that is still taking its replies is not idle.
	unsentBytes int64
	tookReplyAt time.Time
}

// profile is what other clients can learn of a session.
type profile struct {
	name, libraryName, libraryVersion string

	db          int
	resp3       bool
	lastCommand *command.Spec
	activeAt    time.Time
	waiting     bool // for us, and so not idle
}

func newSession(w *worker, conn *transport.Conn) *session {
	s := &session{worker: w, conn: conn, connectedAt: time.Now()}
	s.addr, s.localAddr = conn.RemoteAddr().String(), conn.LocalAddr().String()
	if s.isUnix() {
		s.localAddr += ":0"
		s.addr = s.localAddr
	}
	s.forgetUser()
	s.activeAt = s.connectedAt
	s.shown = s.profile
	return s
}

func (s *session) isUnix() bool {
	_, isUnix := s.conn.LocalAddr().(*net.UnixAddr)
	return isUnix
}

func sessionOf(c *command.Context) *session { return c.Caller.(*session) }

// Serve implements transport.Session.
func (s *session) Serve(input, output []byte) transport.Result {
	return s.worker.serve(s, input, output)
}

// MaxInputBytes implements transport.Session.
func (s *session) MaxInputBytes() int {
	if s.mustAuthenticate() {
		return maxStrangerInputBytes
	}
	return s.worker.engine.Settings.Current().MaxQueryBufferBytes
}

// Close implements transport.Session.
func (s *session) Close(reason error) {
	e := s.worker.engine
	e.clients.remove(s)
	if reason != nil {
		e.Logger.Warn("Closed a client", "client", s.addr, "name", s.name, "cause", reason)
	}
}

// showSession stores the visit's state in the session, and lets other loops see it.
func (w *worker) showSession() {
	s := w.session
	s.db, s.resp3, s.activeAt, s.waiting = w.Keys.DB, w.Reply.RESP3, w.started, w.next == transport.OnWake
	s.mu.Lock()
	s.shown = s.profile
	s.mu.Unlock()
}

func (s *session) seen() profile {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.shown
}
