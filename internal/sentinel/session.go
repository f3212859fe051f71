package sentinel

import (
	"errors"
	"net"
	"os"
	"slices"
	"time"

	"redoubt/internal/acl"
	cmd "redoubt/internal/command"
	"redoubt/internal/resp"
)

const (
	maxRequestBytes = resp.MaxLineBytes
	readBytes       = 1 << 10
	flushBytes      = 16 << 10

	errNoAuth   cmd.Error = "NOAUTH Authentication required."
	errTooLarge cmd.Error = "ERR Protocol error: a request to a Sentinel is limited to 64 KB"
)

// session is one connection. Only its goroutine uses it, but for deliver.
type session struct {
	cmd.Context
	server *Server
	conn   net.Conn
	id     int64
	name   string
	isOver bool

	parser resp.Parser
	input  []byte

	account       *acl.Account
	authenticated bool
	subscriptions
}

func newSession(server *Server, conn net.Conn) *session {
	s := &session{server: server, conn: conn, id: server.lastClientID.Add(1), parser: resp.Parser{MaxArgBytes: maxRequestBytes}}
	s.Caller, s.subscriber.Deliver = caller{session: s}, s.deliver
	s.forgetUser()
	return s
}

// caller carries a session through a cmd.Context. No handler here awaits anything, since each may block.
type caller struct {
	cmd.Caller
	session *session
}

func handler(run func(*session) error) func(*cmd.Context) error {
	return func(c *cmd.Context) error { return run(c.Caller.(caller).session) }
}

func (s *session) serve() {
	defer s.leaveAll()
	for !s.isOver {
		// An event interrupts the read by moving this deadline, so it is set before looking for any.
		idleAt := s.idleDeadline()
		_ = s.conn.SetReadDeadline(idleAt) // if the connection is closed, the read says so
		if s.takeEvents(); s.flush() != nil || s.isOver {
			return
		}
		s.input = slices.Grow(s.input, readBytes)
		n, err := s.conn.Read(s.input[len(s.input):cap(s.input)])
		s.input = s.input[:len(s.input)+n]
		s.runRequests()
		isInterrupted := errors.Is(err, os.ErrDeadlineExceeded) && (idleAt.IsZero() || time.Now().Before(idleAt))
		s.isOver = s.isOver || err != nil && !isInterrupted
	}
	_ = s.flush() // the connection closes either way
}

func (s *session) idleDeadline() time.Time {
	if timeout := s.server.Settings.Current().IdleTimeout; timeout > 0 && s.subscribed == 0 {
		return time.Now().Add(timeout)
	}
	return time.Time{}
}

func (s *session) flush() (err error) {
	if len(s.Reply.Bytes) > 0 {
		_ = s.conn.SetWriteDeadline(s.idleDeadline()) // if the connection is closed, the write says so
		_, err = s.conn.Write(s.Reply.Bytes)
		s.Reply.Rewind(0)
	}
	return err
}

func (s *session) runRequests() {
	rest := s.input
	for !s.isOver {
		s.parser.Unauthenticated = s.mustAuthenticate()
		args, size, err := s.parser.Next(rest, nil)
		if err != nil {
			s.endWith("ERR " + err.Error())
		} else if size > maxRequestBytes || size == 0 && len(rest) > maxRequestBytes {
			s.endWith(errTooLarge.Error())
		} else if size == 0 {
			break
		} else if rest = rest[size:]; len(args) > 0 {
			s.run(args)
		}
		if len(s.Reply.Bytes) >= flushBytes && s.flush() != nil {
			s.isOver = true
		}
	}
	if len(rest) < len(s.input) {
		s.input = append(s.input[:0], rest...)
	}
}

func (s *session) endWith(message string) {
	s.Reply.Error(message)
	s.isOver = true
}

func (s *session) run(args [][]byte) {
	// A web page can make a browser send these, with commands in the body.
	if isHTTP := cmd.Is(args[0], "post") || cmd.Is(args[0], "host:"); isHTTP || s.account.IsDeleted() {
		s.isOver = true
		return
	}
	spec := s.server.table.Resolve(args)
	err := s.refusal(spec, args)
	if err == nil {
		s.Spec, s.Args = spec, args
		err = spec.Run(&s.Context)
	}
	if err != nil {
		s.Reply.Error(err.Error())
	}
}

// refusal makes Redis's checks, in its order.
func (s *session) refusal(spec *cmd.Spec, args [][]byte) error {
	if err := s.server.table.Refusal(spec, args); err != nil {
		return explainAbsence(args, err)
	}
	if s.mustAuthenticate() && spec.Flags&cmd.NoAuth == 0 {
		return errNoAuth
	}
	user := s.account.User()
	switch user.Check(s.server.Ruled.Find([]byte(spec.FullName)), args).Reason {
	case acl.Allowed:
	case acl.NoChannel:
		return cmd.Error("NOPERM No permissions to access a channel")
	default:
		return cmd.Errorf("NOPERM User %s has no permissions to run the '%s' command", user.Name(), spec.FullName)
	}
	if s.isListening() && spec.Flags&cmd.WhileSubscribed == 0 {
		return cmd.Errorf("ERR Can't execute '%s': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET are allowed in this context", spec.FullName)
	}
	return nil
}

func (s *session) forgetUser() {
	s.account = s.server.Users.Default()
	s.authenticated = s.account.IsOpen()
}

func (s *session) mustAuthenticate() bool {
	return !s.authenticated && !s.server.Users.Default().IsOpen()
}

func (s *session) authenticate(user string, password []byte) error {
	account := s.server.Users.Authenticate(user, password)
	if account == nil {
		return cmd.Error("WRONGPASS invalid username-password pair or user is disabled.")
	}
	s.account, s.authenticated = account, true
	return nil
}
