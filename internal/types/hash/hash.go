// Package hash is the Redis hash: fields with values.
//
// A small hash is a flat sequence of field, value, field, value, in the order
// of insertion, which clients of Redis have come to expect. Once it has more
// fields or a longer string than its limits allow, it becomes a dict and stays
// one: converting back would make a hash at the limit convert at every write.
//
// While any field has a time of expiry, the sequence has a third string for
// each field, and a dict has a sorted set of those fields by time beside it.
// Both go with the last time, so a hash without times pays nothing for them.
// Redis keeps a small hash sorted by time instead, which shuffles its fields.
package hash

import (
	"iter"
	"math/rand/v2"
	"slices"

	"redoubt/internal/types"
	"redoubt/internal/types/dict"
	"redoubt/internal/types/dict/flat"
	"redoubt/internal/types/zset"
)

// Hash is a types.Perishable of fields.
type Hash struct {
	packed      flat.Strings
	packedTimes int             // how many fields in packed have a time
	table       *dict.Dict      // nil while the hash is small
	tableTimes  *zset.SortedSet // nil unless a field in table has a time
}

var _ types.Perishable = (*Hash)(nil)

// stride is how many strings each field takes in packed.
func (h *Hash) stride() int { return 2 + min(h.packedTimes, 1) }

// Kind implements types.Collection.
func (*Hash) Kind() types.Kind { return types.Hash }

// Prefetch implements types.Prefetcher.
func (h *Hash) Prefetch(names [][]byte) {
	if h.table != nil {
		h.table.Prefetch(names)
	}
}

// Len counts the fields.
func (h *Hash) Len() int {
	if h.table != nil {
		return h.table.Len()
	}
	return h.packed.Len() / h.stride()
}

// Reset implements types.Collection.
func (h *Hash) Reset(packed []byte) { *h = Hash{packed: packed} }

// Packed implements types.Collection.
func (h *Hash) Packed() (packed []byte, ok bool) {
	return h.packed, h.table == nil && h.packedTimes == 0
}

// Clone implements types.Collection.
func (h *Hash) Clone() types.Collection {
	clone := &Hash{packed: slices.Clone(h.packed), packedTimes: h.packedTimes}
	if h.table != nil {
		clone.table = h.table.Clone()
	}
	if h.tableTimes != nil {
		clone.tableTimes = h.tableTimes.Clone().(*zset.SortedSet)
	}
	return clone
}

// Bytes implements types.Collection.
func (h *Hash) Bytes() int {
	const structBytes = 48
	switch {
	case h.tableTimes != nil:
		return h.table.Bytes() + h.tableTimes.Bytes()
	case h.table != nil:
		return h.table.Bytes()
	case h.packedTimes > 0:
		return structBytes + cap(h.packed)
	}
	return len(h.packed)
}

// Encoding is Redis's name for the present form.
func (h *Hash) Encoding() string {
	switch {
	case h.table != nil:
		return "hashtable"
	case h.packedTimes > 0:
		return "listpackex"
	}
	return "listpack"
}

// Get returns the value of field.
func (h *Hash) Get(field []byte) (value []byte, ok bool) {
	if h.table != nil {
		return h.table.Get(field)
	}
	offset, ok := h.packed.Find(field, h.stride())
	if ok {
		_, value, _ = h.pairAt(offset)
	}
	return value, ok
}

// Set gives field a value and no time of expiry. Neither argument may be bytes that this hash returned.
func (h *Hash) Set(field, value []byte, limits *types.Limits) (added bool) {
	return h.SetUntil(field, value, Never, limits)
}

// SetUntil is Set with a time of expiry, which may also be Never or Unchanged.
func (h *Hash) SetUntil(field, value []byte, atMs int64, limits *types.Limits) (added bool) {
	if h.table == nil && max(len(field), len(value)) > limits.HashValueBytes {
		h.unpack()
	}
	if h.table != nil {
		added = h.table.Set(field, value)
	} else {
		added = h.setPacked(field, value)
	}
	if atMs > Never || atMs == Never && !added {
		h.SetExpiry(field, atMs)
	}
	if h.table == nil && h.Len() > limits.HashEntries {
		h.unpack()
	}
	return added
}

func (h *Hash) setPacked(field, value []byte) (added bool) {
	if offset, found := h.packed.Find(field, h.stride()); found {
		h.packed.Replace(h.packed.Skip(offset, 1), value)
		return false
	}
	h.packed.Append(field)
	h.packed.Append(value)
	if h.packedTimes > 0 {
		h.packed.Append(nil)
	}
	return true
}

// Delete removes field, and reports whether it was there.
func (h *Hash) Delete(field []byte) bool {
	h.SetExpiry(field, Never)
	if h.table != nil {
		return h.table.Delete(field)
	}
	offset, found := h.packed.Find(field, h.stride())
	if found {
		h.packed.Delete(offset, h.stride())
	}
	return found
}

// All yields each field with its value. The hash must not change meanwhile.
func (h *Hash) All() iter.Seq2[[]byte, []byte] {
	return func(yield func(field, value []byte) bool) {
		if h.table != nil {
			h.table.All()(yield)
			return
		}
		for offset := h.packed.First(); offset < len(h.packed); {
			field, value, next := h.pairAt(offset)
			if !yield(field, value) {
				return
			}
			offset = next
		}
	}
}

// Scan is dict's Scan, except that a packed hash is visited whole, whatever the cursor.
func (h *Hash) Scan(cursor uint64, count int, visit func(field, value []byte)) (next uint64) {
	if h.table != nil {
		return h.table.Scan(cursor, count, visit)
	}
	for field, value := range h.All() {
		visit(field, value)
	}
	return 0
}

// Random returns a field of a hash that is not empty, each with the same chance.
func (h *Hash) Random() (field, value []byte) {
	if h.table != nil {
		return h.table.Random()
	}
	field, value, _ = h.pairAt(h.packed.Skip(h.packed.First(), h.stride()*rand.IntN(h.Len())))
	return field, value
}

func (h *Hash) pairAt(offset int) (field, value []byte, next int) {
	field, next = h.packed.At(offset)
	value, next = h.packed.At(next)
	if h.packedTimes > 0 {
		next = h.packed.Skip(next, 1)
	}
	return field, value, next
}

func (h *Hash) unpack() {
	large := Hash{table: dict.New()}
	for entry := range h.Entries() {
		large.table.Set(entry.Field, entry.Value)
		large.SetExpiry(entry.Field, entry.ExpiresAtMs)
	}
	*h = large
}
