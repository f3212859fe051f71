package dataset

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/zeebo/xxh3"

	"redoubt/internal/command/records"
	"redoubt/internal/keyspace"
	"redoubt/internal/rdb"
	"redoubt/internal/types"
	"redoubt/internal/types/hash"
	"redoubt/internal/types/hll"
	"redoubt/internal/types/list"
	"redoubt/internal/types/set"
	"redoubt/internal/types/stream"
	"redoubt/internal/types/zset"
)

// digest sums up data, whatever its order and packing. It leaves out what has
// expired, and what Redis changes without logging it: a sketch's cached count,
// and how often and when consumers have read.
type digest struct {
	nowMs int64
	sum   uint64
}

func (d *digest) text(text []byte) uint64 { return xxh3.Hash(text) }

// join depends on the order of its parts, as a sum does not.
func (d *digest) join(a, b, c uint64) uint64 {
	var parts [24]byte
	for i, part := range [...]uint64{a, b, c} {
		binary.LittleEndian.PutUint64(parts[8*i:], part)
	}
	return xxh3.Hash(parts[:])
}

func (d *digest) addLibrary(code []byte) { d.sum += d.text(code) }

func (d *digest) addKey(record *rdb.Record) {
	if record.HasExpiry && record.ExpiresAtMs < d.nowMs {
		return
	}
	name, value := d.join(uint64(record.DB), d.text(record.Key), uint64(record.ExpiresAtMs)), d.value(record)
	if record.Collection == nil {
		d.sum += d.join(name, 0, value)
	} else if value != 0 { // or else every field has expired
		d.sum += d.join(name, uint64(record.Collection.Kind()), value)
	}
}

func (d *digest) value(record *rdb.Record) (sum uint64) {
	switch collection := record.Collection.(type) {
	case nil:
		if sketch, err := hll.Open(record.String, nil); err == nil {
			if registers := new(hll.Registers); registers.Merge(&sketch) == nil {
				return d.text(registers[:])
			}
		}
		return d.text(record.String)
	case *list.List:
		for element := range collection.All() {
			sum = d.join(sum, d.text(element), 0)
		}
	case *set.Set:
		for member := range collection.All() {
			sum += d.text(member)
		}
	case *zset.SortedSet:
		for member, score := range collection.All() {
			sum += d.join(d.text(member), scoreBits(score), 0)
		}
	case *hash.Hash:
		for entry := range collection.Entries() {
			if entry.ExpiresAtMs == hash.Never || entry.ExpiresAtMs >= d.nowMs {
				sum += d.join(d.text(entry.Field), d.text(entry.Value), uint64(entry.ExpiresAtMs))
			}
		}
	case *stream.Stream:
		return d.stream(collection)
	default:
		payload, _ := rdb.AppendPayload(nil, record, rdb.Redis) // whatever RDB gave, it takes
		return d.text(payload)
	}
	return sum
}

func (d *digest) stream(s *stream.Stream) uint64 {
	sum := d.join(0, s.LastID.Ms, s.LastID.Seq)
	for entry := range s.Ascend(stream.ID{}, s.LastID) {
		sum = d.join(sum, entry.ID.Ms, entry.ID.Seq)
		for range entry.Pairs {
			field, value := entry.Next()
			sum = d.join(sum, d.text(field), d.text(value))
		}
	}
	for group := range s.Groups() {
		sum = d.join(sum, d.text(group.Name), d.join(0, group.LastID.Ms, group.LastID.Seq))
		for pending := range group.PendingFrom(stream.ID{}, nil) {
			sum = d.join(sum, d.text(pending.Consumer.Name), d.join(0, pending.ID.Ms, pending.ID.Seq))
		}
	}
	return sum
}

// scoreBits ignores the sign of a zero, which Redis drops when it loads a small sorted set.
func scoreBits(score float64) uint64 {
	if score == 0 {
		return 0
	}
	return math.Float64bits(score)
}

// Digest is the same for the same data in any process, or empty if there is none. Nothing may be written meanwhile.
func (d *Dataset) Digest() string {
	const keysPerStep = 256
	var (
		sum      digest
		recorder records.Recorder
		isEmpty  bool
	)
	d.WithAllKeys(func() {
		isEmpty = d.IsEmpty()
		for _, code := range d.Scripts.Libraries() {
			sum.addLibrary(code)
		}
	})
	if isEmpty {
		return ""
	}
	view := d.Space.NewView(nil)
	view.Expiry, view.NoTouch = keyspace.KeepExpired, true
	add := func(key []byte, _ types.Kind) {
		value := view.Get(key)
		sum.addKey(recorder.Of(view.DB, key, &value))
	}
	for view.DB = 0; view.DB < view.Databases(); view.DB++ {
		for cursor, started := uint64(0), false; cursor != 0 || !started; started = true {
			d.WithAllKeys(func() { cursor = view.Scan(cursor, keysPerStep, add) })
		}
	}
	return fmt.Sprintf("%016x", sum.sum)
}
