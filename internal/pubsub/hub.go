// Package pubsub routes messages from channels to subscribers.
//
// One lock covers the whole hub, and is held while a message is handed to its
// subscribers. So all of them see messages in one order, and none gets a message
// after Unsubscribe has returned. A lock per channel would let publishers run
// side by side, but clients of Redis rely on order across channels.
package pubsub

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"redoubt/internal/glob"
	"redoubt/internal/resp"
)

// Kind is a namespace of subscriptions.
type Kind uint8

// The kinds.
const (
	Channel Kind = iota
	Pattern
	Shard

	KindCount = iota
)

// Subscriber is one client's subscriptions.
type Subscriber struct {
	// Deliver takes an array in RESP, which it may keep but not change, and the
	// log position that it depends on. It must not block, or call the hub.
	Deliver func(message []byte, needs int64)

	names [KindCount]map[string]struct{}
}

// Hub is every subscription. The zero value is ready for use.
type Hub struct {
	subscriptions atomic.Int64

	mu     sync.Mutex
	topics [KindCount]map[string]*topic
}

type topic struct {
	name        []byte
	subscribers map[*Subscriber]struct{}
}

// IsEmpty reports, without a lock, that no message could reach anyone.
func (h *Hub) IsEmpty() bool { return h.subscriptions.Load() == 0 }

// Subscribe does nothing if the subscription exists.
func (h *Hub) Subscribe(s *Subscriber, kind Kind, name string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if _, exists := s.names[kind][name]; exists {
		return
	}
	t := h.topics[kind][name]
	if t == nil {
		t = &topic{name: []byte(name)}
		insert(&h.topics[kind], name, t)
	}
	insert(&t.subscribers, s, struct{}{})
	insert(&s.names[kind], name, struct{}{})
	h.subscriptions.Add(1)
}

func insert[K comparable, V any](into *map[K]V, key K, value V) {
	if *into == nil {
		*into = make(map[K]V)
	}
	(*into)[key] = value
}

// Unsubscribe reports whether the subscription existed.
func (h *Hub) Unsubscribe(s *Subscriber, kind Kind, name string) (existed bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if _, existed = s.names[kind][name]; existed {
		t := h.topics[kind][name]
		if delete(t.subscribers, s); len(t.subscribers) == 0 {
			delete(h.topics[kind], name)
		}
		delete(s.names[kind], name)
		h.subscriptions.Add(-1)
	}
	return existed
}

// Has reports whether a subscription exists.
func (h *Hub) Has(s *Subscriber, kind Kind, name string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	_, exists := s.names[kind][name]
	return exists
}

// NamesOf returns a subscriber's subscriptions of one kind, sorted.
func (h *Hub) NamesOf(s *Subscriber, kind Kind) []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Sorted(maps.Keys(s.names[kind]))
}

// Names returns the names that have subscribers and match a pattern, or all if it is nil.
func (h *Hub) Names(kind Kind, pattern []byte) (names []string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for name, t := range h.topics[kind] {
		if pattern == nil || glob.Match(pattern, t.name) {
			names = append(names, name)
		}
	}
	return names
}

// CountNames counts the names that have subscribers.
func (h *Hub) CountNames(kind Kind) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.topics[kind])
}

// CountSubscribers counts the subscriptions to exactly this name.
func (h *Hub) CountSubscribers(kind Kind, name []byte) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	if t := h.topics[kind][string(name)]; t != nil {
		return len(t.subscribers)
	}
	return 0
}

// CountReceivers is what Publish would return.
func (h *Hub) CountReceivers(kind Kind, channel []byte) int {
	return h.route(kind, channel, func(Kind, *topic) {})
}

// Publish sends a message on a channel of the kind Channel or Shard, and counts its deliveries.
func (h *Hub) Publish(kind Kind, channel, payload []byte, needs int64) (receivers int) {
	return h.route(kind, channel, func(kind Kind, t *topic) {
		const framingBytes = 80
		message := resp.Writer{Bytes: make([]byte, 0, framingBytes+len(t.name)+len(channel)+len(payload))}
		switch kind {
		case Pattern:
			message.Request([][]byte{[]byte("pmessage"), t.name, channel, payload})
		case Shard:
			message.Request([][]byte{[]byte("smessage"), channel, payload})
		default:
			message.Request([][]byte{[]byte("message"), channel, payload})
		}
		for s := range t.subscribers {
			s.Deliver(message.Bytes, needs)
		}
	})
}

func (h *Hub) route(kind Kind, channel []byte, visit func(Kind, *topic)) (receivers int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if t := h.topics[kind][string(channel)]; t != nil {
		visit(kind, t)
		receivers += len(t.subscribers)
	}
	if kind == Shard {
		return receivers
	}
	for _, t := range h.topics[Pattern] {
		if glob.Match(t.name, channel) {
			visit(Pattern, t)
			receivers += len(t.subscribers)
		}
	}
	return receivers
}
