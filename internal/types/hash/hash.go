// Package hash is the Redis hash: fields with values.
//
// A small hash is a flat sequence of field, value, field, value, in the order
// of insertion, which clients of Redis have come to expect. Once it has more
// fields or a longer string than its limits allow, it becomes a dict and stays
// one: converting back would make a hash at the limit convert at every write.
package hash

import (
	"iter"
	"math/rand/v2"
	"slices"

	"redoubt/internal/types"
	"redoubt/internal/types/dict"
	"redoubt/internal/types/dict/flat"
)

// A field and its value are neighbours in the packed form.
const stringsPerField = 2

// Hash is a types.Collection of fields.
type Hash struct {
	packed flat.Strings
	table  *dict.Dict // nil while packed
}

// Kind implements types.Collection.
func (*Hash) Kind() types.Kind { return types.Hash }

// Len counts the fields.
func (h *Hash) Len() int {
	if h.table != nil {
		return h.table.Len()
	}
	return h.packed.Len() / stringsPerField
}

// Reset implements types.Collection.
func (h *Hash) Reset(packed []byte) { h.packed, h.table = packed, nil }

// Packed implements types.Collection.
func (h *Hash) Packed() (packed []byte, ok bool) { return h.packed, h.table == nil }

// Clone implements types.Collection.
func (h *Hash) Clone() types.Collection {
	if h.table != nil {
		return &Hash{table: h.table.Clone()}
	}
	return &Hash{packed: slices.Clone(h.packed)}
}

// Bytes implements types.Collection.
func (h *Hash) Bytes() int {
	if h.table != nil {
		return h.table.Bytes()
	}
	return len(h.packed)
}

// Encoding is Redis's name for the present form.
func (h *Hash) Encoding() string {
	if h.table != nil {
		return "hashtable"
	}
	return "listpack"
}

// Get returns the value of field.
func (h *Hash) Get(field []byte) (value []byte, ok bool) {
	if h.table != nil {
		return h.table.Get(field)
	}
	offset, ok := h.packed.Find(field, stringsPerField)
	if ok {
		_, value, _ = h.pairAt(offset)
	}
	return value, ok
}

// Set gives field a value. Neither may be bytes that this hash returned.
func (h *Hash) Set(field, value []byte, limits *types.Limits) (added bool) {
	if h.table == nil && max(len(field), len(value)) > limits.HashValueBytes {
		h.unpack()
	}
	if h.table != nil {
		return h.table.Set(field, value)
	}
	offset, found := h.packed.Find(field, stringsPerField)
	if found {
		h.packed.Replace(h.packed.Skip(offset, 1), value)
	} else {
		h.packed.Append(field)
		h.packed.Append(value)
	}
	if h.Len() > limits.HashEntries {
		h.unpack()
	}
	return !found
}

// Delete removes field, and reports whether it was there.
func (h *Hash) Delete(field []byte) bool {
	if h.table != nil {
		return h.table.Delete(field)
	}
	offset, found := h.packed.Find(field, stringsPerField)
	if found {
		h.packed.Delete(offset, stringsPerField)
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
	field, value, _ = h.pairAt(h.packed.Skip(h.packed.First(), stringsPerField*rand.IntN(h.Len())))
	return field, value
}

func (h *Hash) pairAt(offset int) (field, value []byte, next int) {
	field, next = h.packed.At(offset)
	value, next = h.packed.At(next)
	return field, value, next
}

func (h *Hash) unpack() {
	table := dict.New()
	for field, value := range h.All() {
		table.Set(field, value)
	}
	h.packed, h.table = nil, table
}
