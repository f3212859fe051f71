package engine

import (
	"crypto/sha256"
	"crypto/subtle"

	cmd "redoubt/internal/command"
)

const defaultUser = "default"

// access is what the engine knows of users.
type access struct{}

// startAccess is called by New, once the command table exists.
func (e *Engine) startAccess() {}

// hasPassword reports whether a new connection has to authenticate.
func (e *Engine) hasPassword() bool { return e.Settings.Current().RequirePass != "" }

// identity is who a session is.
type identity struct{ authenticated bool }

// forgetUser makes the session what a new one is.
func (s *session) forgetUser() { s.authenticated = !s.worker.engine.hasPassword() }

func (s *session) mustAuthenticate() bool { return !s.authenticated && s.worker.engine.hasPassword() }

// userName may be called from any goroutine.
func (s *session) userName() string { return defaultUser }

func (e *Engine) hasUser(name string) bool { return name == defaultUser }

// permit returns why the session's user may not make a request of the right arity.
func (w *worker) permit(*cmd.Request) error { return nil }

// redact returns a request's arguments without its secrets, in a copy if it has any.
func redact(_ *cmd.Spec, args [][]byte) [][]byte { return args }

var accessFamilies = []cmd.Family{{Group: "connection", Commands: []cmd.Spec{
	{Name: "auth", Arity: -2, Flags: handshake, Categories: cmd.OnConnection, Run: auth,
		Syntax: "[username] password", Summary: "Authenticate this connection."},
}}}

func auth(c *cmd.Context) error {
	s, user := sessionOf(c), []byte(defaultUser)
	switch {
	case len(c.Args) > 3:
		return cmd.ErrSyntax
	case len(c.Args) == 3:
		user = c.Args[1]
	case s.worker.settings.RequirePass == "":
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
	// Comparing digests hides the password's length as well as its bytes.
	required := s.worker.settings.RequirePass
	given, wanted := sha256.Sum256(password), sha256.Sum256([]byte(required))
	if matches := subtle.ConstantTimeCompare(given[:], wanted[:]) == 1; string(user) != defaultUser || required != "" && !matches {
		return cmd.Error("WRONGPASS invalid username-password pair or user is disabled.")
	}
	s.authenticated = true
	return nil
}
