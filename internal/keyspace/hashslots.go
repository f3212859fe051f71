package keyspace

import (
	"hash/maphash"
	"iter"
	"math/bits"

	"redoubt/internal/hashslot"
)

// In a cluster, a key's hash slot takes the two ends of its hash: the bottom, which
// picks the stripe, and the top, which picks one of the table's directories. So the
// keys of a hash slot are a span of one table, and need no index of their own.

type hasher struct {
	seed                maphash.Seed
	topBits, stripeBits uint8 // none outside a cluster
}

// Hash places a key. It differs from one process to the next.
func (h *hasher) Hash(key []byte) uint64 {
	hash := maphash.Bytes(h.seed, key)
	if h.topBits == 0 {
		return hash
	}
	return h.startOf(hashslot.Of(key)) | hash>>hashslot.Bits<<h.stripeBits
}

func (h *hasher) startOf(hashSlot int) uint64 {
	return uint64(hashSlot)>>h.stripeBits<<(64-h.topBits) | h.stripePart(uint64(hashSlot))
}

func (h *hasher) stripePart(number uint64) uint64 { return number & (1<<h.stripeBits - 1) }

// HasSlots reports whether this is the keyspace of a cluster's node.
func (h *hasher) HasSlots() bool { return h.topBits != 0 }

// SlotOf returns the hash slot of the key with this hash.
func (h *hasher) SlotOf(hash uint64) int {
	return int(h.partOf(hash)<<h.stripeBits | h.stripePart(hash))
}

func (h *hasher) partOf(hash uint64) uint64 { return hash >> (64 - h.topBits) }

// NewWithSlots is New for a node of a cluster, which has one database. Until Show, it shows every slot.
func NewWithSlots(stripes int) *Keyspace {
	k := New(1, stripes)
	k.stripeBits = uint8(bits.Len(uint(len(k.stripes) - 1)))
	k.topBits = hashslot.Bits - k.stripeBits
	return k
}

// Show leaves the keys of all other slots out of every listing, and spares them expiry and
// eviction: they are on their way in or out. It needs all stripes.
func (k *Keyspace) Show(slots hashslot.Set) {
	hasMore := k.shown != nil && !slots.Without(*k.shown).IsEmpty()
	k.shown = &slots
	for i := range k.stripes {
		if t := k.stripes[i].tables[0]; t != nil && hasMore { // the sweep has passed over the new ones
			t.expiries.earliestMs, t.expiries.earliestOfPassMs = 1, 1
		}
	}
}

// Flushes counts how often a database has been emptied. It needs any stripe.
func (k *Keyspace) Flushes() int { return k.flushes }

// isAmong reports whether a place in the table is in one of some slots, where nil is all.
func (t *table) isAmong(slots *hashslot.Set, hash uint64) bool {
	return slots == nil || slots.Has(int(t.partOf(hash)<<t.stripeBits)|t.stripe)
}

// partsAmong yields the first hash and the number of keys of each directory in some slots.
func (t *table) partsAmong(slots *hashslot.Set) iter.Seq2[uint64, int] {
	return func(yield func(uint64, int) bool) {
		for part, keys := range t.partCounts {
			if start := uint64(part) << (64 - t.topBits); keys > 0 && t.isAmong(slots, start) && !yield(start, keys) {
				return
			}
		}
	}
}

func (t *table) countAmong(slots *hashslot.Set) (count int) {
	for _, keys := range t.partsAmong(slots) {
		count += keys
	}
	return count
}

// StripeOfSlot returns the stripe that has all the keys of a hash slot.
func (k *Keyspace) StripeOfSlot(hashSlot int) Stripes { return k.StripeOf(k.startOf(hashSlot)) }

// HasSlots reports whether this is the keyspace of a cluster's node.
func (v *View) HasSlots() bool { return v.space.HasSlots() }

// Shows reports whether a hash slot is one of those that Show was given.
func (v *View) Shows(hashSlot int) bool { return v.space.shown == nil || v.space.shown.Has(hashSlot) }

func (v *View) tableOfSlot(hashSlot int) (t *table, start uint64) {
	start = v.space.startOf(hashSlot)
	stripe := &v.space.stripes[v.space.stripeIndex(start)]
	v.needs = max(v.needs, v.space.reshapedAt, stripe.lastWrittenAt)
	return stripe.tables[0], start
}

// CountInSlot counts the keys of a hash slot, shown or not, and expired or not.
func (v *View) CountInSlot(hashSlot int) int {
	if t, start := v.tableOfSlot(hashSlot); t != nil {
		return t.partCounts[t.partOf(start)]
	}
	return 0
}

// KeysInSlot yields those keys, each with about the bytes that it takes. None may be changed meanwhile.
func (v *View) KeysInSlot(hashSlot int) iter.Seq2[[]byte, int64] {
	return func(yield func([]byte, int64) bool) {
		t, start := v.tableOfSlot(hashSlot)
		if t == nil {
			return
		}
		for _, seg := range t.directory.Part(start) {
			for i, s := range seg.slots {
				if seg.prefetchAhead(i); s != 0 && !yield(t.keyOf(s.entry()), t.bytesOf(s)) {
					return
				}
			}
		}
	}
}
