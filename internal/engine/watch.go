package engine

import (
	"sync/atomic"

	cmd "redoubt/internal/command"
	"redoubt/internal/keyspace"
)

// watch is the keys that one client watches.
type watch struct {
	keys    []dbKey
	stripes keyspace.Stripes
	broken  atomic.Bool
}

// watchers is the watches of one key, and whether it existed when each began.
// That holds for as long as a watch is unbroken.
type watchers map[*watch]bool

// breakWatches also forgets them, so that later changes to the key need not visit them.
func (e *Engine) breakWatches(stripe, db int, name []byte) {
	if all := e.watches[stripe][dbKey{db, string(name)}]; all != nil {
		for one := range all {
			one.broken.Store(true)
		}
		delete(e.watches[stripe], dbKey{db, string(name)})
	}
}

// breakIfKeyMattered follows a flush or a swap, which is no change to a key that was missing and still is.
func (all watchers) breakIfKeyMattered(existsNow bool) {
	for one, existed := range all {
		if existed || existsNow {
			one.broken.Store(true)
		}
	}
}

func watchKeys(c *cmd.Context) error {
	s := sessionOf(c)
	w, e := s.worker, s.worker.engine
	if s.transaction != nil {
		return cmd.Error("ERR WATCH inside MULTI is not allowed")
	}
	// A key that has expired already goes now, or its going would break the watch.
	exist := make([]bool, len(c.Args)-1)
	for i, name := range c.Args[1:] {
		value := c.Keys.Get(name)
		exist[i] = value.Exists()
	}
	if w.logEffects(); s.watch == nil {
		s.watch = new(watch)
		e.observers.Add(1)
	}
	for i, name := range c.Args[1:] {
		if s.watch.broken.Load() {
			break
		}
		key, stripe := dbKey{c.Keys.DB, string(name)}, e.stripeOf(name)
		all := e.watches[stripe.Index()][key]
		if all == nil {
			all = make(watchers)
			e.watches.put(stripe.Index(), key, all)
		}
		if _, isWatched := all[s.watch]; !isWatched {
			all[s.watch], s.watch.keys, s.watch.stripes = exist[i], append(s.watch.keys, key), s.watch.stripes|stripe
			s.registeredBytes.Add(registrationBytes(key.name))
		}
	}
	c.Reply.OK()
	return nil
}

func unwatchKeys(c *cmd.Context) error {
	sessionOf(c).unwatch()
	c.Reply.OK()
	return nil
}

func (s *session) unwatch() {
	if s.watch == nil {
		return
	}
	e := s.worker.engine
	s.worker.holdAlso(s.watch.stripes)
	for _, key := range s.watch.keys {
		inStripe := e.watches[e.stripeOf([]byte(key.name)).Index()]
		if delete(inStripe[key], s.watch); len(inStripe[key]) == 0 {
			delete(inStripe, key)
		}
		s.registeredBytes.Add(-registrationBytes(key.name))
	}
	s.watch = nil
	e.observers.Add(-1)
}

// watchIsIntact also notices a key that has expired but has not been removed yet.
func (w *worker) watchIsIntact() bool {
	e, one := w.engine, w.session.watch
	if one == nil {
		return true
	}
	for _, key := range one.keys {
		if existed := e.watches[e.stripeOf([]byte(key.name)).Index()][key][one]; w.peek(key) == 0 && existed {
			return false
		}
	}
	return !one.broken.Load()
}
