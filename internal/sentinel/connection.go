package sentinel

import (
	"slices"

	"redoubt/internal/acl"
	cmd "redoubt/internal/command"
	"redoubt/internal/version"
)

const (
	greets = cmd.Fast | cmd.NoAuth

	errBadName cmd.Error = "ERR Client names cannot contain spaces, newlines or special characters."
)

var connectionCommands = cmd.InCategory(cmd.OnConnection, []cmd.Spec{
	{Name: "ping", Arity: -1, Flags: cmd.Fast | cmd.WhileSubscribed, Run: handler((*session).ping)},
	{Name: "echo", Arity: 2, Flags: cmd.Fast, Run: handler((*session).ping)},
	{Name: "auth", Arity: -2, Flags: greets, Run: handler((*session).auth)},
	{Name: "hello", Arity: -1, Flags: greets, Run: handler((*session).hello)},
	{Name: "reset", Arity: 1, Flags: greets | cmd.WhileSubscribed, Run: handler((*session).reset)},
	{Name: "quit", Arity: -1, Flags: greets | cmd.WhileSubscribed, Run: handler((*session).quit)},
	{Name: "client", Arity: -2, Subcommands: cmd.InCategory(cmd.OnConnection, []cmd.Spec{
		{Name: "id", Arity: 2, Run: handler((*session).clientID),
			Summary: "Return this connection's ID."},
		{Name: "getname", Arity: 2, Run: handler((*session).getName),
			Summary: "Return this connection's name."},
		{Name: "setname", Arity: 3, Run: handler((*session).setName),
			Syntax: "name", Summary: "Name this connection."},
		{Name: "setinfo", Arity: 4, Run: handler((*session).setInfo),
			Syntax: "<LIB-NAME name | LIB-VER version>", Summary: "Accept a library's greeting. Nothing shows it."},
	})},
})

func (s *session) ping() error {
	switch {
	case len(s.Args) > 2:
		return cmd.WrongArity(s.Spec.FullName)
	case s.isListening():
		s.Reply.Request([][]byte{[]byte("pong"), slices.Concat(s.Args[1:]...)})
	case len(s.Args) == 2:
		s.Reply.Bulk(s.Args[1])
	default:
		s.Reply.Status("PONG")
	}
	return nil
}

func (s *session) auth() error {
	user := acl.DefaultUser
	switch {
	case len(s.Args) > 3:
		return cmd.ErrSyntax
	case len(s.Args) == 3:
		user = string(s.Args[1])
	case s.server.Users.Default().User().HasNoPassword():
		return cmd.Error("ERR AUTH <password> called without any password configured for the default user. " +
			"Are you sure your configuration is correct?")
	}
	return s.okUnless(s.authenticate(user, s.Args[len(s.Args)-1]))
}

func (s *session) okUnless(err error) error {
	if err == nil {
		s.Reply.OK()
	}
	return err
}

func (s *session) hello() error {
	protocol, name, options := int64(2), s.name, s.Args[1:]
	if len(options) > 0 {
		var err error
		if protocol, err = cmd.Int(options[0]); err != nil {
			return cmd.Error("ERR Protocol version is not an integer or out of range")
		} else if protocol != 2 && protocol != 3 {
			return cmd.Error("NOPROTO unsupported protocol version")
		}
		options = options[1:]
	} else if s.Reply.RESP3 {
		protocol = 3
	}
	var credentials [][]byte
	for len(options) > 0 {
		switch {
		case cmd.Is(options[0], "auth") && len(options) >= 3:
			credentials, options = options[1:3], options[3:]
		case !cmd.Is(options[0], "setname") || len(options) < 2:
			return cmd.Errorf("ERR Syntax error in HELLO option '%s'", cmd.Quotable(options[0]))
		case !isPlainWord(options[1]):
			return errBadName
		default:
			name, options = string(options[1]), options[2:]
		}
	}
	if credentials != nil {
		if err := s.authenticate(string(credentials[0]), credentials[1]); err != nil {
			return err
		}
	}
	if s.mustAuthenticate() {
		return cmd.Error("NOAUTH HELLO must be called with the client already authenticated, otherwise the HELLO <proto> AUTH <user> <pass> " +
			"option can be used to authenticate the client and select the RESP protocol version at the same time")
	}
	s.name, s.Reply.RESP3 = name, protocol == 3
	s.Reply.Map(6)
	s.Reply.BulkStrings("server", "redis", "version", version.Redis, "proto")
	s.Reply.Int64(protocol)
	s.Reply.BulkString("id")
	s.Reply.Int64(s.id)
	s.Reply.BulkStrings("mode", "sentinel", "modules")
	s.Reply.Array(0)
	return nil
}

func (s *session) reset() error {
	s.leaveAll()
	s.forgetUser()
	s.name, s.Reply.RESP3 = "", false
	s.Reply.Status("RESET")
	return nil
}

func (s *session) quit() error {
	s.isOver = true
	s.Reply.OK()
	return nil
}

func (s *session) clientID() error {
	s.Reply.Int64(s.id)
	return nil
}

func (s *session) getName() error {
	if s.name == "" {
		s.Reply.Null()
	} else {
		s.Reply.BulkString(s.name)
	}
	return nil
}

func (s *session) setName() error {
	if !isPlainWord(s.Args[2]) {
		return errBadName
	}
	s.name = string(s.Args[2])
	s.Reply.OK()
	return nil
}

func (s *session) setInfo() error {
	switch attribute := s.Args[2]; {
	case !cmd.Is(attribute, "lib-name") && !cmd.Is(attribute, "lib-ver"):
		return cmd.Errorf("ERR Unrecognized option '%s'", cmd.Quotable(attribute))
	case !isPlainWord(s.Args[3]):
		return cmd.Errorf("ERR %s cannot contain spaces, newlines or special characters.", attribute)
	}
	s.Reply.OK()
	return nil
}

func isPlainWord(text []byte) bool {
	return !slices.ContainsFunc(text, func(b byte) bool { return b < '!' || b > '~' })
}
