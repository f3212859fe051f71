package sentinel

import (
	"sync"
	"time"

	cmd "redoubt/internal/command"
	"redoubt/internal/pubsub"
)

const (
	maxSubscriptions    = 256
	maxChannelBytes     = 256
	maxUnreadEventBytes = 1 << 20

	subscribes = cmd.PubSub | cmd.WhileSubscribed
)

var subscriptionCommands = []cmd.Spec{
	{Name: "subscribe", Arity: -2, Flags: subscribes, Run: handler(func(s *session) error { return s.subscribe(pubsub.Channel) })},
	{Name: "psubscribe", Arity: -2, Flags: subscribes, Run: handler(func(s *session) error { return s.subscribe(pubsub.Pattern) })},
	{Name: "unsubscribe", Arity: -1, Flags: subscribes, Run: handler(func(s *session) error { return s.unsubscribe(pubsub.Channel) })},
	{Name: "punsubscribe", Arity: -1, Flags: subscribes, Run: handler(func(s *session) error { return s.unsubscribe(pubsub.Pattern) })},
}

// subscriptions is what a session listens to, and what it has yet to be sent.
type subscriptions struct {
	subscriber pubsub.Subscriber
	subscribed int

	mu          sync.Mutex
	unread      [][]byte
	unreadBytes int
}

// isListening reports that the client would take any other reply for an event.
func (s *session) isListening() bool { return s.subscribed > 0 && !s.Reply.RESP3 }

// deliver runs on the publisher's goroutine, which no client may hold up.
func (s *session) deliver(event []byte, _ int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.unreadBytes += len(event); s.unreadBytes > maxUnreadEventBytes {
		go s.conn.Close() //nolint:errcheck // the session then ends
		return
	}
	s.unread = append(s.unread, event)
	_ = s.conn.SetReadDeadline(time.Now()) // fails only once the session is ending
}

func (s *session) takeUnread() (events [][]byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	events, s.unread, s.unreadBytes = s.unread, nil, 0
	return events
}

// takeEvents adds the unread events to the replies, or ends a session whose user has lost the right to them.
func (s *session) takeEvents() {
	events, hub := s.takeUnread(), &s.server.hub
	if len(events) == 0 {
		return
	}
	if s.account.IsDeleted() || !s.account.User().MayKeep(hub.NamesOf(&s.subscriber, pubsub.Channel), hub.NamesOf(&s.subscriber, pubsub.Pattern)) {
		s.isOver = true
		return
	}
	for _, event := range events {
		start := s.Reply.Mark()
		if s.Reply.Bytes = append(s.Reply.Bytes, event...); s.Reply.RESP3 {
			s.Reply.Bytes[start] = '>' // the hub's array, as a push
		}
	}
}

func (s *session) subscribe(kind pubsub.Kind) error {
	hub, names := &s.server.hub, texts(s.Args[1:])
	fresh := make(map[string]bool)
	for _, name := range names {
		if !hub.Has(&s.subscriber, kind, name) {
			fresh[name] = true
		}
		if len(name) > maxChannelBytes || s.subscribed+len(fresh) > maxSubscriptions {
			return cmd.Errorf("ERR A connection to a Sentinel is limited to %d subscriptions, of %d bytes each", maxSubscriptions, maxChannelBytes)
		}
	}
	for _, name := range names {
		if !hub.Has(&s.subscriber, kind, name) {
			hub.Subscribe(&s.subscriber, kind, name)
			s.subscribed++
		}
		s.confirm(&name)
	}
	return nil
}

func (s *session) unsubscribe(kind pubsub.Kind) error {
	hub, names := &s.server.hub, texts(s.Args[1:])
	if len(names) == 0 {
		names = hub.NamesOf(&s.subscriber, kind)
	}
	for _, name := range names {
		if hub.Unsubscribe(&s.subscriber, kind, name) {
			s.subscribed--
		}
		s.takeEvents() // none may follow the last confirmation
		s.confirm(&name)
	}
	if len(names) == 0 {
		s.confirm(nil)
	}
	return nil
}

func (s *session) confirm(name *string) {
	s.Reply.Push(3)
	if s.Reply.BulkString(s.Spec.Name); name == nil {
		s.Reply.Null()
	} else {
		s.Reply.BulkString(*name)
	}
	s.Reply.Int(s.subscribed)
}

func (s *session) leaveAll() {
	for kind := range pubsub.Kind(pubsub.KindCount) {
		for _, name := range s.server.hub.NamesOf(&s.subscriber, kind) {
			s.server.hub.Unsubscribe(&s.subscriber, kind, name)
		}
	}
	s.subscribed = 0
	s.takeUnread()
}
