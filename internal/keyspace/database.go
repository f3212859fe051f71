package keyspace

import "math"

// Everything in this file needs all stripes.

// Databases is the number of databases.
func (v *View) Databases() int { return v.space.Databases() }

// Len counts the keys of the View's database, with those expired but not yet swept.
func (v *View) Len() (keys int) {
	v.dependOnAll()
	for i := range v.space.stripes {
		if t := v.space.stripes[i].tables[v.DB]; t != nil {
			keys += t.countAmong(v.space.shown)
		}
	}
	return keys
}

// Flush empties a database without visiting its keys, and returns their number.
func (v *View) Flush(db int) (keys int) {
	v.reshaped = true
	v.space.flushes++
	for i := range v.space.stripes {
		tables := v.space.stripes[i].tables
		if t := tables[db]; t != nil {
			keys += t.count
			tables[db] = nil
			t.totalBytes.Add(-t.accountedBytes)
			t.drop()
		}
	}
	return keys
}

// Swap exchanges the contents of two databases.
func (v *View) Swap(a, b int) {
	v.reshaped = true
	for i := range v.space.stripes {
		tables := v.space.stripes[i].tables
		tables[a], tables[b] = tables[b], tables[a]
	}
}

// Census describes a database.
type Census struct {
	Keys, ExpiringKeys int
	PerishableKeys     int // with elements that will expire
	Streams            int
	MeanExpiresAtMs    float64
	DataBytes          int64 // keys and values
	IndexBytes         int64
}

// Census counts a database, in a time that does not depend on its size.
func (k *Keyspace) Census(db int) (c Census) {
	var expirySum float64
	for i := range k.stripes {
		if t := k.stripes[i].tables[db]; t != nil {
			c.Keys += t.count
			c.PerishableKeys += t.boxes.perishable
			c.Streams += t.boxes.streams
			c.ExpiringKeys += t.expiries.count
			c.DataBytes += t.arena.UsedBytes() + t.boxes.heldBytes
			c.IndexBytes += int64(t.slotCount) * slotBytes
			expirySum += math.Ldexp(float64(t.expiries.sumHigh), 64) + float64(t.expiries.sumLow)
		}
	}
	c.MeanExpiresAtMs = expirySum / float64(max(c.ExpiringKeys, 1))
	return c
}

// HeapBytes is how much of the Go heap the keys and values of all databases hold.
func (k *Keyspace) HeapBytes() (total int64) {
	for i := range k.stripes {
		for _, t := range k.stripes[i].tables {
			if t != nil {
				total += t.boxes.heldBytes + int64(t.slotCount)*slotBytes
			}
		}
	}
	return total
}
