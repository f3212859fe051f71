package keyspace

import (
	"bytes"
	"sync/atomic"

	"redoubt/internal/hashdir"
	"redoubt/internal/offheap"
)

// table holds the keys of one database that fall in one stripe. It owns all
// their memory, so that dropping the table frees them without a visit to each.
type table struct {
	directory hashdir.Forest[segment]
	hasher
	stripe     int
	count      int
	partCounts []int // by directory
	slotCount  int
	capture    *capture // set until a running snapshot has walked this table
	expiries   expiries
	boxes      boxes

	totalBytes     *atomic.Int64 // the keyspace's
	accountedBytes int64         // this table's part of them
	arena          offheap.Arena
}

// newTable returns the table for a key with this hash.
func (k *Keyspace) newTable(hash uint64) *table {
	t := &table{
		hasher: k.hasher, stripe: int(k.stripeIndex(hash)), partCounts: make([]int, 1<<k.topBits),
		totalBytes: &k.totalBytes, expiries: expiries{earliestMs: never, earliestOfPassMs: never},
	}
	t.directory = hashdir.NewForest(k.topBits, func() *segment {
		first := new(segment)
		t.refill(first, nil, minSegmentSlots)
		return first
	})
	return t
}

// place is where a key is, or would be. It holds until the table changes.
type place struct {
	hash    uint64
	segment *segment
	index   int
	entry   entry // nil if the key is missing
}

func (p *place) slot() *slot { return &p.segment.slots[p.index] }

func (t *table) find(p *place, key []byte) {
	seg, depth := t.directory.At(p.hash)
	tag := tagOf(p.hash, depth)
	p.segment, p.entry = seg, nil
	for i := seg.seek(tag); seg.slots[i] != 0 && seg.slots[i].tag() == tag; i++ {
		if e := seg.slots[i].entry(); bytes.Equal(t.keyOf(e), key) {
			p.index, p.entry = i, e
			return
		}
	}
}

func (t *table) keyOf(e entry) []byte {
	if e.isBoxed() {
		return t.boxOf(e).key
	}
	return e.inlineKey()
}

func (t *table) boxOf(e entry) *box { return t.boxes.all[e.boxIndex()] }

func (t *table) bytesOf(s slot) (bytes int64) {
	if bytes = int64(s.ref().Size()) + slotBytes; s.entry().isBoxed() {
		bytes += t.boxOf(s.entry()).heldBytes
	}
	return bytes
}

func (t *table) read(e entry, value *Value) {
	e.decode(value)
	if e.isBoxed() {
		b := t.boxOf(e)
		value.Bytes, value.Large = b.bytes, b.large
	}
}

// put stores a value at p. The value may be a part of the one that it replaces.
func (t *table) put(p *place, key []byte, value *Value) {
	var old offheap.Ref
	if p.entry != nil {
		t.preserve(p)
		t.expiries.forget(p.entry.expiresAtMs())
		old = p.slot().ref()
	}
	stored := slot(t.writeEntry(old, key, value))
	dueMs := value.ExpiresAtMs
	if value.Large != nil {
		dueMs = t.dueMs(stored.entry())
	}
	if dueMs != 0 {
		stored |= slotExpires
	}
	if t.capture.isBefore(p.hash) {
		stored |= slotSaved
	}
	if p.entry != nil {
		*p.slot() = stored.withTag(p.slot().tag())
	} else {
		t.insert(p.hash, stored)
	}
	if dueMs != 0 {
		t.expectExpiry(p.hash, dueMs)
		t.expiries.note(value.ExpiresAtMs)
	}
	t.account()
}

// dueMs is when an entry or one of its elements next expires, or zero for never.
func (t *table) dueMs(e entry) int64 {
	dueMs := e.expiresAtMs()
	if e.isBoxed() {
		if elementMs := t.boxOf(e).dueMs; dueMs == 0 || elementMs != 0 && elementMs < dueMs {
			return elementMs
		}
	}
	return dueMs
}

// writeEntry makes the entry that replaces old, reusing its block and its box if it can.
func (t *table) writeEntry(old offheap.Ref, key []byte, value *Value) offheap.Ref {
	size := inlineSize(key, value)
	boxed := value.Large != nil || size > offheap.MaxBlockBytes
	previous := entry(nil)
	if old != 0 {
		previous = old.Bytes()
	}
	hadBox := previous != nil && previous.isBoxed()

	var index uint32
	if hadBox {
		index = previous.boxIndex()
	} else if boxed {
		index = t.boxes.add(key)
	}
	if boxed {
		size = boxedSize(value)
		t.boxes.fill(index, value.asBytes())
	} else if hadBox {
		t.boxes.remove(index)
	}

	// With its prefix unchanged, an entry is never overwritten ahead of where it is read.
	ref := old
	if old == 0 || !old.Fits(size) || previous.hasExpiry() != (value.ExpiresAtMs != 0) {
		ref = t.arena.Alloc(size)
	}
	if boxed {
		entry(ref.Bytes()).writeBoxed(index, value)
	} else {
		entry(ref.Bytes()).writeInline(key, value)
	}
	if old != 0 && old != ref {
		t.arena.Free(old)
	}
	return ref
}

func (t *table) remove(p *place) {
	t.preserve(p)
	t.expiries.forget(p.entry.expiresAtMs())
	if p.entry.isBoxed() {
		t.boxes.remove(p.entry.boxIndex())
	}
	t.arena.Free(p.slot().ref())
	p.segment.remove(p.index)
	t.count--
	t.partCounts[t.partOf(p.hash)]--
	if p.segment.isSparse() {
		t.shrink(p.hash)
	}
	t.account()
}

// drop frees the table, or leaves that to the snapshot which still reads it.
func (t *table) drop() {
	if t.capture != nil {
		t.capture.orphaned = true
		return
	}
	const quickBytes = 1 << 20
	if t.arena.UsedBytes() < quickBytes {
		t.arena.Release()
		return
	}
	keysBeingFreed.Add(int64(t.count))
	go func() {
		t.arena.Release()
		keysBeingFreed.Add(-int64(t.count))
	}()
}

var keysBeingFreed atomic.Int64

// KeysBeingFreed counts the flushed keys whose memory has yet to be freed.
func KeysBeingFreed() int64 { return keysBeingFreed.Load() }
