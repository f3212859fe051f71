package engine

import (
	"sync"
	"sync/atomic"

	"redoubt/internal/acl"
	cmd "redoubt/internal/command"
	"redoubt/internal/transport"
)

// access is what the engine knows of users.
type access struct {
	users   *acl.Registry
	denials acl.Log
	saving  sync.Mutex // so that of two ACL SAVEs the later one stays
}

// startAccess is called by New, once the command table exists.
func (e *Engine) startAccess() { e.access.users = acl.NewRegistry(e.table, e.Settings.Current) }

// Users is the engine's users.
func (e *Engine) Users() *acl.Registry { return e.access.users }

// AccessDenials counts what has been refused, by reason.
func (e *Engine) AccessDenials() (auth, command, key, channel int64) {
	count := e.access.denials.Count
	return count(acl.BadPassword), count(acl.NoCommand), count(acl.NoKey), count(acl.NoChannel)
}

// ResetAccessDenials starts those counts again from zero.
func (e *Engine) ResetAccessDenials() { e.access.denials.ResetCounts() }

// hasPassword reports whether a new connection has to authenticate.
func (e *Engine) hasPassword() bool { return !e.access.users.Default().IsOpen() }

func (e *Engine) hasUser(name string) bool { return e.access.users.Find(name) != nil }

// identity is who a session is.
type identity struct {
	account       atomic.Pointer[acl.Account]
	authenticated bool
}

// forgetUser makes the session what a new one is.
func (s *session) forgetUser() {
	e := s.worker.engine
	s.account.Store(e.access.users.Default())
	s.authenticated = !e.hasPassword()
}

func (s *session) mustAuthenticate() bool { return !s.authenticated && s.worker.engine.hasPassword() }

// userName may be called from any goroutine.
func (s *session) userName() string { return s.account.Load().User().Name() }

// IsLocal reports whether a command came over loopback or a Unix socket.
func IsLocal(c *cmd.Context) bool { return isLocal(sessionOf(c).conn.RemoteAddr()) }

var accessFamilies = []cmd.Family{
	{Group: "connection", Commands: []cmd.Spec{
		{Name: "auth", Arity: -2, Flags: handshake, Categories: cmd.OnConnection, Run: auth,
			Syntax: "[username] password", Summary: "Authenticate this connection."},
	}},
	{Group: "server", Commands: []cmd.Spec{aclCommand, debugCommand}},
}

func auth(c *cmd.Context) error {
	s, user := sessionOf(c), []byte(acl.DefaultUser)
	switch {
	case len(c.Args) > 3:
		return cmd.ErrSyntax
	case len(c.Args) == 3:
		user = c.Args[1]
	case usersOf(c).Default().User().HasNoPassword():
		return cmd.Error("ERR AUTH <password> called without any password configured for the default user. " +
			"Are you sure your configuration is correct?")
	}
	if err := s.authenticate(user, c.Args[len(c.Args)-1]); err != nil {
		return err
	}
	c.Reply.OK()
	return nil
}

func (s *session) authenticate(user, password []byte) error {
	w := s.worker
	account := w.engine.access.users.Authenticate(string(user), password)
	if account == nil {
		w.logDenial(acl.BadPassword, string(w.Args[0]), string(user))
		return cmd.Error("WRONGPASS invalid username-password pair or user is disabled.")
	}
	s.account.Store(account)
	s.authenticated = true
	if account.IsDeleted() {
		w.next = transport.Never // whoever deleted it has just missed this session
	}
	return nil
}
