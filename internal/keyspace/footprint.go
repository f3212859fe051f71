package keyspace

import "redoubt/internal/offheap"

// Bytes is the size of all keys, values and slots. It needs no lock. Each table
// may be off by a thousandth and a few hundred bytes, so that most writes leave
// the shared count alone.
func (k *Keyspace) Bytes() int64 { return k.totalBytes.Load() }

// account follows every change to a table.
func (t *table) account() {
	const minDriftBytes = 256
	drift := t.arena.UsedBytes() + t.boxes.heldBytes + int64(t.slotCount)*slotBytes - t.accountedBytes
	if max(drift, -drift) > minDriftBytes+t.accountedBytes>>10 {
		t.accountedBytes += drift
		t.totalBytes.Add(drift)
	}
}

// Compaction stops once the pages that it could still free are one part in so
// many of the data. By then, freeing a page takes the copying of about as many.
const (
	partsInBackground  = 32
	partsWhileEvicting = 16
)

// Compact moves entries together in one stripe, whose lock the caller holds,
// while no Value from it is in use. It stops after a few hundred in each
// database, and then reports that there is more to do.
func (k *Keyspace) Compact(one Stripes) (more bool) {
	return k.stripes[one.Index()].compact(partsInBackground)
}

func (s *stripe) compact(parts int64) (more bool) {
	const budget = 256
	for _, t := range s.tables {
		if t != nil {
			more = t.arena.Compact(t.arena.UsedBytes()/parts, budget, t.repoint) || more
		}
	}
	return more
}

// repoint needs no pointer back from a block to its slot, since an entry has its key.
func (t *table) repoint(from, to offheap.Ref) {
	key := t.keyOf(from.Bytes())
	p := place{hash: t.Hash(key)}
	t.find(&p, key)
	*p.slot() = *p.slot()&^refMask | slot(to)
}

// Slack is the room in the pages of some stripes, whose locks the caller holds.
func (k *Keyspace) Slack(set Stripes) (total offheap.Slack) {
	for ; set != 0; set &= set - 1 {
		for _, t := range k.stripes[set.Index()].tables {
			if t != nil {
				slack := t.arena.Slack()
				total.SpareBytes += slack.SpareBytes
				total.StrandedBytes += slack.StrandedBytes
			}
		}
	}
	return total
}
