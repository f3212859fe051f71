package keyspace

import (
	"redoubt/internal/lowlevel"
	"redoubt/internal/types"
)

// Prefetch starts to load what lookups of these hashes will read: first all
// their slots, then all their entries. The cache misses of a batch then
// overlap, instead of each command waiting for its own two. The caller holds
// no lock; stripes that are busy are left out.
func (k *Keyspace) Prefetch(db int, hashes []uint64) {
	var tried, held Stripes
	for _, hash := range hashes {
		one, stripe := k.StripeOf(hash), &k.stripes[k.stripeIndex(hash)]
		if tried&one == 0 && stripe.mu.TryLock() {
			held |= one
		}
		tried |= one
		if seg, tag := k.segmentIfHeld(held, db, hash); seg != nil {
			seg.prefetchHome(tag)
		}
	}
	for _, hash := range hashes {
		if seg, tag := k.segmentIfHeld(held, db, hash); seg != nil {
			if s := seg.slots[seg.seek(tag)]; s != 0 && s.tag() == tag {
				e := s.entry()
				lowlevel.Prefetch(&e[0])
				lowlevel.Prefetch(&e[min(cacheLineBytes, len(e)-1)])
			}
		}
	}
	k.Unlock(held)
}

// PrefetchElements does the same for some elements of a locked key, if that is a large collection.
func (v *View) PrefetchElements(key []byte, names [][]byte) {
	at := place{hash: v.space.Hash(key)}
	t := v.space.stripes[v.space.stripeIndex(at.hash)].tables[v.DB]
	if t == nil {
		return
	}
	if t.find(&at, key); at.entry != nil && at.entry.isBoxed() {
		if collection, ok := t.boxOf(at.entry).large.(types.Prefetcher); ok {
			collection.Prefetch(names)
		}
	}
}

const cacheLineBytes = 64

func (s *segment) prefetchHome(tag uint32) {
	home := s.home(tag)
	lowlevel.Prefetch(&s.slots[home])
	lowlevel.Prefetch(&s.slots[min(home+cacheLineBytes/slotBytes-1, len(s.slots)-1)])
}

func (k *Keyspace) segmentIfHeld(held Stripes, db int, hash uint64) (seg *segment, tag uint32) {
	if held&k.StripeOf(hash) == 0 {
		return nil, 0
	}
	t := k.stripes[k.stripeIndex(hash)].tables[db]
	if t == nil {
		return nil, 0
	}
	seg, depth := t.directory.At(hash)
	return seg, tagOf(hash, depth)
}
