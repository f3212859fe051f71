// Package types is the contract between the keyspace and the data structures
// in the packages below it.
//
// A collection has two forms. While small it is one packed byte string, which
// the keyspace stores beside the key, outside the Go heap; the Go value is
// then only a reusable handle over those bytes. Past its Limits it becomes a
// chunked structure on the heap, and stays one. The chunks are copied on
// write, so a snapshot takes a huge collection without stopping its writers.
//
// Collections are not safe for concurrent use, with one exception: a clone may
// be read by one goroutine while another changes the original.
package types

// Kind is the type of a value, as TYPE names it.
type Kind uint8

// The kinds. None stands for a missing key.
const (
	None Kind = iota
	String
	List
	Set
	SortedSet
	Hash
	Stream
	Bloom

	KindCount = iota
)

func (k Kind) String() string {
	return [...]string{"none", "string", "list", "set", "zset", "hash", "stream", "MBbloom--"}[k]
}

// MayBeEmpty reports whether a key of this kind outlives its last element.
func (k Kind) MayBeEmpty() bool { return k == Stream || k == Bloom }

// Collection is a value with elements. The zero value of every implementation
// is empty and ready for use. Methods copy the bytes that they are given; the
// bytes that they return are read-only, and valid until the next change.
type Collection interface {
	// Kind does not use its receiver, which may be nil.
	Kind() Kind

	// Len counts the elements.
	Len() int

	// Reset makes the collection the one that packed encodes; no bytes are the
	// empty one. It takes constant time and does not copy. Reading methods
	// never write to packed; changing methods edit it in place and append to it.
	Reset(packed []byte)

	// Packed returns the bytes for Reset, unless the collection has outgrown them.
	Packed() (packed []byte, ok bool)

	// Clone returns an independent copy in a time that grows with the number
	// of chunks at most, not of elements.
	Clone() Collection

	// Bytes is the memory held, in constant time.
	Bytes() int
}

// Perishable is a collection whose elements may have times of expiry. While any
// has one, the collection is not packed.
type Perishable interface {
	Collection

	// NextExpiryMs is the earliest such time, or zero if there is none.
	NextExpiryMs() int64

	// RemoveExpired removes the elements whose time is before nowMs, and returns
	// their names. It may stop after limit, if the rest would take long.
	RemoveExpired(nowMs int64, limit int) (names [][]byte)
}

// Prefetcher is a collection that can get ready for lookups of several elements by name.
type Prefetcher interface {
	Prefetch(names [][]byte)
}

// Limits says how large a collection may be and still be packed. They are
// Redis's limits, since clients can see a small collection's order.
type Limits struct {
	HashEntries, HashValueBytes           int
	SetEntries, SetValueBytes             int
	IntegerSetEntries                     int
	SortedSetEntries, SortedSetValueBytes int
	StreamNodeEntries, StreamNodeBytes    int // zero is no limit
	SparseHyperLogLogBytes                int
}

// DefaultLimits are the limits of an unconfigured server.
var DefaultLimits = Limits{
	HashEntries: 512, HashValueBytes: 64,
	SetEntries: 128, SetValueBytes: 64,
	IntegerSetEntries: 512,
	SortedSetEntries:  128, SortedSetValueBytes: 64,
	StreamNodeEntries: 100, StreamNodeBytes: 4096,
	SparseHyperLogLogBytes: 3000,
}
