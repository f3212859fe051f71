package engine

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"redoubt/internal/command"
	"redoubt/internal/keyspace"
	"redoubt/internal/resp"
)

// tracking is one client's choices for client-side caching. It is replaced, never changed.
type tracking struct {
	redirect                         int64
	broadcast, optIn, optOut, noLoop bool
	prefixes                         []string // sorted
	redirectBroken                   atomic.Bool
}

// caches knows which keys clients may have cached. As in Redis, it ignores databases.
type caches struct {
	readers     byStripe[string, map[int64]struct{}] // by client ID, which may have gone
	keys, items atomic.Int64

	mu      sync.RWMutex
	clients map[int64]tracker
	// The clients in broadcast mode, by prefix, and the lengths of those prefixes.
	listeners map[string][]int64
	lengths   []int
}

type tracker struct {
	*tracking
	session *session
}

// setTracking turns tracking on, changes it, or with nil turns it off.
func (s *session) setTracking(next *tracking) {
	if s.tracking == nil && next == nil {
		return
	}
	e, c := s.worker.engine, &s.worker.engine.caches
	c.mu.Lock()
	defer c.mu.Unlock()
	if old := s.tracking; old != nil {
		e.observers.Add(-1)
		delete(c.clients, s.id)
		for _, prefix := range old.prefixes {
			s.registeredBytes.Add(-registrationBytes(prefix))
			if c.listeners[prefix] = slices.DeleteFunc(c.listeners[prefix], func(id int64) bool { return id == s.id }); len(c.listeners[prefix]) == 0 {
				delete(c.listeners, prefix)
			}
		}
	}
	if s.tracking = next; next != nil {
		e.observers.Add(1)
		c.clients[s.id] = tracker{next, s}
		for _, prefix := range next.prefixes {
			s.registeredBytes.Add(registrationBytes(prefix))
			c.listeners[prefix] = append(c.listeners[prefix], s.id)
			if at, found := slices.BinarySearch(c.lengths, len(prefix)); !found {
				c.lengths = slices.Insert(c.lengths, at, len(prefix))
			}
		}
	}
	if len(c.listeners) == 0 {
		c.lengths = nil
	}
}

// track remembers the keys of a read, which are still locked.
func (w *worker) track(request *command.Request) {
	s, c := w.session, &w.engine.caches
	if t, chosen := s.tracking, s.cachingChosen; t.broadcast || t.optIn && !chosen || t.optOut && chosen {
		return
	}
	// The read's own events, such as an expiry, are about what was cached before it.
	w.announceSoFar()
	for key := range request.Spec.KeysIn(request.Args) {
		stripe := w.engine.stripeOf(key).Index()
		readers := c.readers[stripe][string(key)]
		if readers == nil {
			w.trimTrackedKeys(stripe, 1)
			readers = make(map[int64]struct{}, 1)
			c.readers.put(stripe, string(key), readers)
			c.keys.Add(1)
		}
		if _, known := readers[s.id]; !known {
			readers[s.id] = struct{}{}
			c.items.Add(1)
			c.dropDeparted(readers)
		}
	}
}

// dropDeparted keeps a key that never changes from collecting every client that ever read it.
func (c *caches) dropDeparted(readers map[int64]struct{}) {
	const fewReaders = 16
	before := len(readers)
	if before <= fewReaders {
		return
	}
	c.mu.RLock()
	defer c.mu.RUnlock()
	if before > 2*len(c.clients) {
		maps.DeleteFunc(readers, func(id int64, _ struct{}) bool { return c.clients[id].session == nil })
		c.items.Add(int64(len(readers) - before))
	}
}

// trimTrackedKeys invalidates keys of one stripe until there is room for so many more.
func (w *worker) trimTrackedKeys(stripe, room int) {
	const maxAtOnce = 1000
	c, limit, trimmed := &w.engine.caches, w.settings.MaxTrackedKeys, 0
	for key := range c.readers[stripe] {
		if trimmed++; limit == 0 || int(c.keys.Load())+room <= limit || trimmed > maxAtOnce {
			return
		}
		w.invalidateReaders(stripe, []byte(key), false)
	}
}

// broadcastKey is a changed key for the listeners of one prefix.
type broadcastKey struct {
	prefix, key string
	requested   bool
}

// invalidate spares a client with NOLOOP only the changes that it requested.
func (w *worker) invalidate(stripe int, key []byte, requested bool) {
	c := &w.engine.caches
	w.invalidateReaders(stripe, key, requested)
	c.mu.RLock()
	defer c.mu.RUnlock()
	for _, length := range c.lengths {
		if length <= len(key) && c.listeners[string(key[:length])] != nil {
			name := string(key)
			w.broadcasts = append(w.broadcasts, broadcastKey{name[:length], name, requested})
		}
	}
}

func (w *worker) invalidateReaders(stripe int, key []byte, requested bool) {
	c := &w.engine.caches
	readers := c.readers[stripe][string(key)]
	if readers == nil {
		return
	}
	delete(c.readers[stripe], string(key))
	c.keys.Add(-1)
	c.items.Add(-int64(len(readers)))

	var keys resp.Writer
	keys.Request([][]byte{key})
	c.mu.RLock()
	defer c.mu.RUnlock()
	for id := range readers {
		if t, isTracking := c.clients[id]; isTracking && !t.broadcast && (!requested || !w.isLoop(t)) {
			w.sendInvalidation(t, keys.Bytes)
		}
	}
}

func (w *worker) isLoop(t tracker) bool { return t.noLoop && t.session == w.session }

// sendBroadcasts sends one message for each prefix.
func (w *worker) sendBroadcasts() {
	c, changed := &w.engine.caches, w.broadcasts
	w.broadcasts = nil
	slices.SortFunc(changed, func(a, b broadcastKey) int { return cmp.Or(cmp.Compare(a.prefix, b.prefix), cmp.Compare(a.key, b.key)) })
	c.mu.RLock()
	defer c.mu.RUnlock()
	for len(changed) > 0 {
		var keys resp.Writer
		prefix, end, count, requested := changed[0].prefix, 0, 0, true
		for ; end < len(changed) && changed[end].prefix == prefix; end++ {
			if requested = requested && changed[end].requested; end == 0 || changed[end].key != changed[end-1].key {
				keys.BulkString(changed[end].key)
				count++
			}
		}
		keys.Insert(0, func() { keys.Array(count) })
		for _, id := range c.listeners[prefix] {
			if t := c.clients[id]; !requested || !w.isLoop(t) {
				w.sendInvalidation(t, keys.Bytes)
			}
		}
		changed = changed[end:]
	}
}

// invalidateAll runs under every lock.
func (w *worker) invalidateAll() {
	c := &w.engine.caches
	c.readers = byStripe[string, map[int64]struct{}]{}
	c.keys.Store(0)
	c.items.Store(0)
	c.mu.RLock()
	defer c.mu.RUnlock()
	for t := range maps.Values(c.clients) {
		w.sendInvalidation(t, nil)
	}
}

// sendInvalidation waits for no commit: a client that drops a key too early only reads it again.
func (w *worker) sendInvalidation(t tracker, keys []byte) {
	if t.redirect == 0 && t.session == w.session {
		t.session.keep(letter{invalidation, keys}, 0) // until the running command has its reply
	} else if t.redirect == 0 {
		t.session.post(letter{invalidation, keys}, 0)
	} else if target := w.engine.clients.find(t.redirect); target != nil && !target.quitting.Load() {
		target.post(letter{redirected, keys}, 0)
	} else {
		t.redirectBroken.Store(true)
		var notice resp.Writer
		notice.Array(2)
		notice.BulkString("tracking-redir-broken")
		notice.Int64(t.redirect)
		t.session.post(letter{pushIfRESP3, notice.Bytes}, 0)
	}
}

// trimTracking is the housekeeper's, for a limit that has been lowered.
func (w *worker) trimTracking() {
	w.readLimits() // the tick may have begun before the limit was raised
	limit := w.settings.MaxTrackedKeys
	for stripes := w.engine.space.AllStripes(); stripes != 0 && limit > 0 && int(w.engine.caches.keys.Load()) > limit; stripes &= stripes - 1 {
		w.hold(keyspace.Stripes(1) << stripes.Index())
		w.trimTrackedKeys(stripes.Index(), 0)
	}
	w.hold(0)
}

// TrackingCensus describes client-side caching.
type TrackingCensus struct {
	Clients, Prefixes int
	Keys, Items       int64
}

// Tracking takes a census of client-side caching.
func (e *Engine) Tracking() TrackingCensus {
	c := &e.caches
	c.mu.RLock()
	defer c.mu.RUnlock()
	return TrackingCensus{len(c.clients), len(c.listeners), c.keys.Load(), c.items.Load()}
}
