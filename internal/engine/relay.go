package engine

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"redoubt/internal/command"
	"redoubt/internal/pubsub"
)

var errNotListening = errors.New("other nodes do not yet send their messages here")

// relay is the engine's side of PUBLISH in a cluster.
//
// A node that has subscribers is a listener on every other. A listener is a session, so its messages
// wait for the publisher's writes, and are bounded, by the same means as those of any subscriber.
type relay struct {
	hasListeners atomic.Bool

	mu        sync.Mutex
	listeners map[*session]string // with the name of its node
	wantedAt  time.Time           // when this node last had a subscriber, or was about to
	wanted    chan struct{}
}

// BecomeListener has the client sent every message that is published here, as pubsub.Relayed.
// It ends any other connection of the same node.
func (c Client) BecomeListener(node string) {
	s, e := c.session, c.session.worker.engine
	if s.isListener.Swap(true) {
		return
	}
	e.CloseListeners(func(other string) bool { return other == node })
	s.kind = peerClient
	e.relay.mu.Lock()
	defer e.relay.mu.Unlock()
	e.relay.listeners[s] = node
	e.relay.hasListeners.Store(true)
}

// CloseListeners ends the connections of some nodes.
func (e *Engine) CloseListeners(isChosen func(node string) bool) {
	e.relay.mu.Lock()
	defer e.relay.mu.Unlock()
	for s, node := range e.relay.listeners {
		if isChosen(node) {
			e.clients.kill(s)
		}
	}
}

// closeHeldListeners drops the messages that follow writes which may be undone. Their publishers are closed first.
func (e *Engine) closeHeldListeners() {
	e.relay.mu.Lock()
	defer e.relay.mu.Unlock()
	for s := range e.relay.listeners {
		s.mailbox.mu.Lock()
		needs := s.mailbox.needs
		if s.mailbox.mu.Unlock(); needs > int64(e.Store.Committed()) {
			e.clients.kill(s)
		}
	}
}

func (s *session) stopListening() {
	if r := &s.worker.engine.relay; s.isListener.Swap(false) {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.listeners, s)
		r.hasListeners.Store(len(r.listeners) > 0)
	}
}

// relayMessage passes on what the running client has published.
func (w *worker) relayMessage(channel, payload []byte, needs int64) {
	r := &w.engine.relay
	if !r.hasListeners.Load() {
		return
	}
	l := letter{verbatim, pubsub.Relayed(channel, payload)}
	r.mu.Lock()
	defer r.mu.Unlock()
	if w.session.killed.Load() && needs > 0 {
		return // closeHeldListeners may have been and gone
	}
	for s := range r.listeners {
		s.post(l, needs)
	}
}

// awaitsListening reports that a request would subscribe before other nodes send their messages here.
func (w *worker) awaitsListening(request *command.Request) bool {
	e, requests := w.engine, []command.Request{*request}
	if t := w.session.transaction; t != nil && request.Spec == e.exec {
		requests = t.queued
	}
	if !slices.ContainsFunc(requests, func(r command.Request) bool { return r.Spec.Name == "subscribe" || r.Spec.Name == "psubscribe" }) {
		return false
	}
	e.relay.mu.Lock()
	defer e.relay.mu.Unlock()
	if e.relay.wantedAt = time.Now(); e.standing.Load().isListening {
		return false
	}
	if len(e.relay.wanted) == 0 {
		e.relay.wanted <- struct{}{}
	}
	return true
}

// ListeningWanted yields when a subscriber waits for SetListening.
func (e *Engine) ListeningWanted() <-chan struct{} { return e.relay.wanted }

// KeepListening reports whether there has been a subscriber lately. If not, the next waits for SetListening.
func (e *Engine) KeepListening(linger time.Duration) bool {
	hasSubscribers := e.Hub.CountNames(pubsub.Channel)+e.Hub.CountNames(pubsub.Pattern) > 0
	e.relay.mu.Lock()
	defer e.relay.mu.Unlock()
	if hasSubscribers {
		e.relay.wantedAt = time.Now()
	} else if time.Since(e.relay.wantedAt) > linger {
		e.ChangeStanding(func(s *Standing) { s.isListening = false })
		return false
	}
	return true
}

// SetListening says whether a new subscriber would get the messages of every node that is worth waiting for.
func (e *Engine) SetListening(isListening bool) {
	if isListening != e.standing.Load().isListening {
		e.ChangeStanding(func(s *Standing) { s.isListening = isListening })
		e.slotParking.wake()
	}
}
