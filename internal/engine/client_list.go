package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	cmd "redoubt/internal/command"
	"redoubt/internal/numeric"
	"redoubt/internal/pubsub"
	"redoubt/internal/transport"
)

type flag struct {
	name  string
	isSet bool
}

func thoseSet(flags ...flag) (names []string) {
	for _, f := range flags {
		if f.isSet {
			names = append(names, f.name)
		}
	}
	return names
}

// describe appends the session's line of CLIENT LIST. Client libraries insist
// on the fields for buffers that we do not have, which are truly zero.
func (s *session) describe(line []byte, now time.Time) []byte {
	p, lastCommand, events := s.seen(), "NULL", "r"
	if p.lastCommand != nil {
		lastCommand = p.lastCommand.FullName
	}
	t := cmp.Or(p.tracking, new(tracking))
	flags := cmp.Or(strings.Join(thoseSet(
		flag{"O", p.monitoring}, flag{"S", p.kind == replicaClient}, flag{"M", p.kind == primaryClient},
		flag{"P", p.isSubscriber()}, flag{"x", p.queued >= 0}, flag{"b", p.isWaiting()},
		flag{"t", p.tracking != nil}, flag{"R", t.redirectBroken.Load()}, flag{"B", t.broadcast}, flag{"d", p.watch != nil && p.watch.broken.Load()},
		flag{"r", p.readsReplica}, flag{"U", s.isUnix()}, flag{"e", p.noEvict}, flag{"T", p.noTouch}), ""), "N")
	input, output := s.buffered()
	queued := s.queuedBytes.Load()
	if output > 0 {
		events = "rw"
	}
	return fmt.Appendf(line, "id=%d addr=%s laddr=%s fd=%d name=%s age=%d idle=%d flags=%s db=%d sub=%d psub=%d ssub=%d multi=%d "+
		"qbuf=%d qbuf-free=0 argv-mem=0 multi-mem=%d rbs=0 rbp=0 obl=0 oll=0 omem=%d tot-mem=%d events=%s cmd=%s user=%s redir=%d resp=%d lib-name=%s lib-ver=%s\n",
		s.id, s.addr, s.localAddr, s.conn.Descriptor(), p.name, now.Sub(s.connectedAt)/time.Second, now.Sub(p.activeAt)/time.Second, flags, p.db,
		p.subscribed[pubsub.Channel], p.subscribed[pubsub.Pattern], p.subscribed[pubsub.Shard], p.queued,
		max(input-queued, int64(p.runningBytes)), queued, output, input+output+s.registeredBytes.Load(), events,
		lastCommand, s.userName(), p.redirect(), protocolNumber(p.resp3), p.libraryName, p.libraryVersion)
}

// clientType returns the test for being a client of the named type.
func clientType(name []byte) (func(*session) bool, error) {
	switch kind := cmd.Lower(name); kind {
	case "normal", "pubsub":
		return func(s *session) bool {
			return s.hasSubscriptions.Load() == (kind == "pubsub") && s.seen().kind == normalClient
		}, nil
	case "master":
		return func(s *session) bool { return s.seen().kind == primaryClient }, nil
	case "replica", "slave":
		return func(s *session) bool { return s.seen().kind == replicaClient }, nil
	}
	return nil, cmd.Errorf("ERR Unknown client type '%s'", cmd.Quotable(name))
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
	case "maxage":
		seconds, ok := numeric.ParseInt(value)
		if !ok {
			return nil, cmd.Error("ERR maxage is not an integer or out of range")
		} else if seconds <= 0 {
			return nil, cmd.Error("ERR maxage should be greater than 0")
		}
		return func(s *session) bool { return int64(time.Since(s.connectedAt).Seconds()) >= seconds }, nil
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
