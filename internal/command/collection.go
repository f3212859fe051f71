package command

import (
	"bytes"

	"redoubt/internal/keyspace"
	"redoubt/internal/types"
)

// A handler reaches a collection through Read, Edit or Replace, as in
//
//	h, err := command.Edit[hash.Hash](c, key)
//
// A missing key gives an empty collection. When the handler has returned
// without an error and has called Changed, every collection from Edit and
// Replace is stored, or its key is deleted if it is empty and its kind may not be. So the keys that a
// handler reads stay as they are until it is done, even if it also writes them.

type collection[T any] interface {
	*T
	types.Collection
}

// Read returns a collection that must not be changed, and counts a hit or a miss.
func Read[T any, P collection[T]](c *Context, key []byte) (P, error) {
	value := c.Lookup(key)
	switch {
	case value.Exists() && value.Kind != P(nil).Kind():
		return nil, ErrWrongType
	case value.Large != nil:
		return value.Large.(P), nil
	}
	h := takeHandle[T, P](&c.handles)
	h.collection.Reset(value.Bytes)
	return h.collection.(P), nil
}

// Edit returns a collection to change. The same key gives the same collection.
func Edit[T any, P collection[T]](c *Context, key []byte) (P, error) {
	for i := range c.handles.edits {
		if e := &c.handles.edits[i]; bytes.Equal(e.key, key) {
			return e.collection.(P), nil
		}
	}
	value := c.Keys.Edit(key)
	if value.Exists() && value.Kind != P(nil).Kind() {
		return nil, ErrWrongType
	}
	e := edit{key: key, collection: value.Large, expiresAtMs: value.ExpiresAtMs, existed: value.Exists()}
	if value.Large == nil {
		e.handle = takeHandle[T, P](&c.handles)
		e.collection = e.handle.load(value.Bytes)
	}
	c.handles.add(e)
	return e.collection.(P), nil
}

// Replace returns an empty collection that will take the place of whatever the
// key holds, without its time of expiry. The handler need not call Changed.
func Replace[T any, P collection[T]](c *Context, key []byte) P {
	value, h := c.Keys.Get(key), takeHandle[T, P](&c.handles)
	c.handles.add(edit{key: key, collection: h.load(nil), handle: h, existed: value.Exists(), replaces: true})
	return h.collection.(P)
}

// handle is a reusable collection value, with room to change packed bytes in.
type handle struct {
	collection types.Collection
	room       []byte
}

func (h *handle) load(packed []byte) types.Collection {
	const minRoomBytes = 4 << 10
	if cap(h.room) < len(packed)+minRoomBytes/2 {
		h.room = make([]byte, 0, 2*len(packed)+minRoomBytes)
	}
	h.collection.Reset(append(h.room[:0], packed...))
	return h.collection
}

type edit struct {
	key         []byte
	collection  types.Collection
	handle      *handle // nil if the collection was large already
	expiresAtMs int64
	existed     bool
	replaces    bool
}

type handles struct {
	inUse  bool
	edits  []edit
	byKind [types.KindCount]struct {
		all   []*handle
		taken int
	}
}

func (s *handles) add(e edit) { s.inUse, s.edits = true, append(s.edits, e) }

func takeHandle[T any, P collection[T]](s *handles) *handle {
	pool := &s.byKind[P(nil).Kind()]
	if pool.taken == len(pool.all) {
		pool.all = append(pool.all, new(handle))
	}
	h := pool.all[pool.taken]
	if h.collection == nil {
		h.collection = P(new(T))
	}
	s.inUse = true
	pool.taken++
	return h
}

func (c *Context) closeHandles(succeeded bool) {
	s := &c.handles
	for i := range s.edits {
		e := &s.edits[i]
		if succeeded && e.replaces && (e.existed || e.collection.Len() > 0) {
			c.Changed(1)
		}
		if succeeded && c.changed {
			c.store(e)
		}
	}
	clear(s.edits)
	s.inUse, s.edits = false, s.edits[:0]

	const maxKeptHandles = 16
	for kind := range s.byKind {
		pool := &s.byKind[kind]
		if pool.taken > maxKeptHandles {
			pool.all = nil
		}
		pool.taken = 0
	}
}

func (c *Context) store(e *edit) {
	value := keyspace.Value{ExpiresAtMs: e.expiresAtMs}
	if value.Hold(e.collection); value.Large != nil && e.handle != nil {
		e.handle.collection = nil // it is the keyspace's now
	}
	if e.collection.Len() > 0 || value.Kind.MayBeEmpty() {
		c.Keys.Put(e.key, value)
	} else if e.existed {
		c.Keys.Delete(e.key)
		c.noteEmptied(e.key)
	}
}
