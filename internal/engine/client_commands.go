package engine

import (
	"fmt"
	"slices"
	"time"

	cmd "redoubt/internal/command"
	"redoubt/internal/numeric"
	"redoubt/internal/transport"
)

const (
	ownConnection  = anyTime | cmd.NoScript
	onAllNodes     = "request_policy:all_nodes response_policy:all_succeeded"
	differsEachRun = "nondeterministic_output"

	errBadName cmd.Error = "ERR Client names cannot contain spaces, newlines or special characters."
)

var clientCommand = cmd.Spec{Name: "client", Arity: -2, Summary: "Inspect and manage connections.", Subcommands: cmd.InCategory(cmd.OnConnection, []cmd.Spec{
	{Name: "id", Arity: 2, Flags: ownConnection, Run: clientID,
		Summary: "Return this connection's ID."},
	{Name: "getname", Arity: 2, Flags: ownConnection, Run: clientGetName,
		Summary: "Return this connection's name."},
	{Name: "setname", Arity: 3, Flags: ownConnection, Tips: onAllNodes, Run: clientSetName,
		Syntax: "name", Summary: "Name this connection."},
	{Name: "setinfo", Arity: 4, Flags: ownConnection, Tips: onAllNodes, Run: clientSetInfo,
		Syntax: "<LIB-NAME name | LIB-VER version>", Summary: "Say which library this connection uses."},
	{Name: "info", Arity: 2, Flags: ownConnection, Tips: differsEachRun, Run: clientInfo,
		Summary: "Describe this connection."},
	{Name: "list", Arity: -2, Flags: ownConnection | cmd.Admin, Tips: differsEachRun, Run: clientList,
		Syntax: "[TYPE type | ID id [id ...]]", Summary: "Describe connections."},
	{Name: "kill", Arity: -3, Flags: ownConnection | cmd.Admin, Run: clientKill,
		Syntax: "[ID id] [TYPE type] [USER username] [ADDR address] [LADDR address] [SKIPME <YES | NO>]", Summary: "Close the connections that match."},
})}

func clientID(c *cmd.Context) error {
	c.Reply.Int64(sessionOf(c).id)
	return nil
}

func clientGetName(c *cmd.Context) error {
	if name := sessionOf(c).name; name != "" {
		c.Reply.BulkString(name)
	} else {
		c.Reply.Null()
	}
	return nil
}

// isPlainWord reports whether text can stand in CLIENT LIST without forging a field or a line.
func isPlainWord(text []byte) bool {
	return !slices.ContainsFunc(text, func(b byte) bool { return b < '!' || b > '~' })
}

func clientSetName(c *cmd.Context) error {
	if !isPlainWord(c.Args[2]) {
		return errBadName
	}
	sessionOf(c).name = string(c.Args[2])
	c.Reply.OK()
	return nil
}

func clientSetInfo(c *cmd.Context) error {
	s, attribute, value := sessionOf(c), c.Args[2], c.Args[3]
	field := &s.libraryName
	if cmd.Is(attribute, "lib-ver") {
		field = &s.libraryVersion
	} else if !cmd.Is(attribute, "lib-name") {
		return cmd.Errorf("ERR Unrecognized option '%s'", cmd.Quotable(attribute))
	}
	if !isPlainWord(value) {
		return cmd.Errorf("ERR %s cannot contain spaces, newlines or special characters.", attribute)
	}
	*field = string(value)
	c.Reply.OK()
	return nil
}

func clientInfo(c *cmd.Context) error {
	c.Reply.Verbatim(sessionOf(c).describe(nil, time.Now()))
	return nil
}

// describe appends the session's line of CLIENT LIST.
func (s *session) describe(line []byte, now time.Time) []byte {
	seen, flags, lastCommand := s.seen(), "", "NULL"
	if seen.waiting {
		flags += "b"
	}
	if s.isUnix() {
		flags += "U"
	}
	if flags == "" {
		flags = "N"
	}
	if seen.lastCommand != nil {
		lastCommand = seen.lastCommand.FullName
	}
	input, output := s.conn.Buffered()
	return fmt.Appendf(line, "id=%d addr=%s laddr=%s fd=%d name=%s age=%d idle=%d flags=%s db=%d sub=0 psub=0 ssub=0 multi=-1 "+
		"qbuf=%d omem=%d tot-mem=%d cmd=%s user=%s redir=-1 resp=%d lib-name=%s lib-ver=%s\n",
		s.id, s.addr, s.localAddr, s.conn.Descriptor(), seen.name, now.Sub(s.connectedAt)/time.Second, now.Sub(seen.activeAt)/time.Second, flags, seen.db,
		input, output, input+output, lastCommand, s.userName(), protocolNumber(seen.resp3), seen.libraryName, seen.libraryVersion)
}

// clientType returns the test for being a client of the named type.
func clientType(name []byte) (func(*session) bool, error) {
	isNormal := cmd.Is(name, "normal")
	if !isNormal && !slices.ContainsFunc([]string{"pubsub", "master", "replica", "slave"}, func(known string) bool { return cmd.Is(name, known) }) {
		return nil, cmd.Errorf("ERR Unknown client type '%s'", cmd.Quotable(name))
	}
	return func(*session) bool { return isNormal }, nil
}

func clientList(c *cmd.Context) error {
	clients, options := &sessionOf(c).worker.engine.clients, c.Args[2:]
	var listed []*session
	switch {
	case len(options) == 0:
		listed = clients.oldestFirst()
	case len(options) == 2 && cmd.Is(options[0], "type"):
		isOfType, err := clientType(options[1])
		if err != nil {
			return err
		}
		listed = slices.DeleteFunc(clients.oldestFirst(), func(s *session) bool { return !isOfType(s) })
	case len(options) >= 2 && cmd.Is(options[0], "id"):
		for _, arg := range options[1:] {
			id, ok := numeric.ParseInt(arg)
			if !ok {
				return cmd.Error("ERR Invalid client ID")
			}
			if s := clients.find(id); s != nil {
				listed = append(listed, s)
			}
		}
	default:
		return cmd.ErrSyntax
	}
	var text []byte
	now := time.Now()
	for _, s := range listed {
		text = s.describe(text, now)
	}
	c.Reply.Verbatim(text)
	return nil
}

func clientKill(c *cmd.Context) error {
	self := sessionOf(c)
	if len(c.Args) == 3 {
		if self.kill(func(s *session) bool { return s.addr == string(c.Args[2]) }) == 0 {
			return cmd.Error("ERR No such client")
		}
		c.Reply.OK()
		return nil
	}
	filters := map[string]func(*session) bool{"skipme": func(s *session) bool { return s != self }}
	for option := range slices.Chunk(c.Args[2:], 2) {
		if len(option) < 2 {
			return cmd.ErrSyntax
		}
		name := cmd.Lower(option[0])
		filter, err := killFilter(self, name, option[1])
		if err != nil {
			return err
		}
		filters[name] = filter
	}
	c.Reply.Int(self.kill(func(s *session) bool {
		for _, passes := range filters {
			if !passes(s) {
				return false
			}
		}
		return true
	}))
	return nil
}

func killFilter(self *session, name string, value []byte) (func(*session) bool, error) {
	switch name {
	case "id":
		id, err := cmd.IntAtLeast(value, 1, cmd.Error("ERR client-id should be greater than 0"))
		return func(s *session) bool { return s.id == id }, err
	case "type":
		return clientType(value)
	case "addr":
		return func(s *session) bool { return s.addr == string(value) }, nil
	case "laddr":
		return func(s *session) bool { return s.localAddr == string(value) }, nil
	case "user":
		if !self.worker.engine.hasUser(string(value)) {
			return nil, cmd.Errorf("ERR No such user '%s'", cmd.Quotable(value))
		}
		return func(s *session) bool { return s.userName() == string(value) }, nil
	case "skipme":
		if skip := cmd.Is(value, "yes"); skip || cmd.Is(value, "no") {
			return func(s *session) bool { return !skip || s != self }, nil
		}
	}
	return nil, cmd.ErrSyntax
}

// kill closes the clients that match. The caller itself gets its reply first.
func (s *session) kill(matches func(*session) bool) (killed int) {
	clients := &s.worker.engine.clients
	for _, other := range clients.all() {
		if !matches(other) {
			continue
		}
		if killed++; other == s {
			s.worker.next = transport.Never
		} else {
			clients.kill(other)
		}
	}
	return killed
}
