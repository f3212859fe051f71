// Package records converts between the keyspace's values and RDB's records, for
// snapshots and for DUMP and RESTORE. Neither direction copies a value. It also
// turns records into commands, for keys that move to another server.
//
// It is a package of its own so that the keyspace and the format, which are
// peers, need not know each other.
package records

import (
	"redoubt/internal/keyspace"
	"redoubt/internal/rdb"
	"redoubt/internal/types"
	"redoubt/internal/types/hash"
	"redoubt/internal/types/list"
	"redoubt/internal/types/set"
	"redoubt/internal/types/zset"
)

// Recorder turns values into records without allocating. Its zero value is ready.
type Recorder struct {
	record rdb.Record
	digits keyspace.Digits

	// Handles over packed bytes.
	list      list.List
	set       set.Set
	sortedSet zset.SortedSet
	hash      hash.Hash
}

// Of returns a record that is valid until the next call, and while the value is.
func (r *Recorder) Of(db int, key []byte, value *keyspace.Value) *rdb.Record {
	r.record = rdb.Record{DB: db, Key: key, ExpiresAtMs: value.ExpiresAtMs, HasExpiry: value.ExpiresAtMs != 0, Collection: value.Large}
	switch {
	case value.Kind == types.String:
		r.record.String = value.Text(&r.digits)
	case value.Large == nil:
		r.record.Collection = r.handle(value.Kind)
		r.record.Collection.Reset(value.Bytes)
	}
	return &r.record
}

func (r *Recorder) handle(kind types.Kind) types.Collection {
	switch kind {
	case types.List:
		return &r.list
	case types.Set:
		return &r.set
	case types.SortedSet:
		return &r.sortedSet
	}
	return &r.hash
}

// ValueOf returns what the record's key is to hold.
func ValueOf(record *rdb.Record) keyspace.Value {
	value := keyspace.Value{Kind: types.String, Bytes: record.String}
	if record.HasExpiry {
		value.ExpiresAtMs = max(record.ExpiresAtMs, 1) // zero would mean never
	}
	if record.Collection != nil {
		value.Hold(record.Collection)
	}
	return value
}
