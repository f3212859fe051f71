package hash

import (
	"bytes"
	"encoding/binary"
	"iter"
	"slices"

	"redoubt/internal/types"
	"redoubt/internal/types/dict/flat"
	"redoubt/internal/types/zset"
)

// A time of expiry is in Unix milliseconds, up to LatestMs, or one of the others here.
const (
	Never     int64 = 0
	Unchanged int64 = -1              // for SetUntil: what the field had, or Never if it is new
	LatestMs  int64 = 1<<timeBits - 1 // exact as a score, too

	timeBits = 48
)

// Entry is a field with all that belongs to it.
type Entry struct {
	Field, Value []byte
	ExpiresAtMs  int64
}

// Entries is All with the times.
func (h *Hash) Entries() iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		if h.packedTimes == 0 {
			for field, value := range h.All() {
				if !yield(Entry{field, value, h.ExpiresAtMs(field)}) {
					return
				}
			}
			return
		}
		for offset := h.packed.First(); offset < len(h.packed); {
			field, value, next := h.pairAt(offset)
			if !yield(Entry{field, value, h.timeAt(h.packed.Skip(offset, 2))}) {
				return
			}
			offset = next
		}
	}
}

// ExpiresAtMs returns the time of field, which is Never for a missing one.
func (h *Hash) ExpiresAtMs(field []byte) int64 {
	if h.tableTimes != nil {
		score, _ := h.tableTimes.Score(field)
		return int64(score)
	}
	if h.packedTimes > 0 {
		if offset, found := h.packed.Find(field, h.stride()); found {
			return h.timeAt(h.packed.Skip(offset, 2))
		}
	}
	return Never
}

// SetExpiry changes the time of field, which must exist unless the time is Never.
func (h *Hash) SetExpiry(field []byte, atMs int64) {
	switch {
	case atMs == Never && h.packedTimes == 0 && h.tableTimes == nil:
	case h.table != nil:
		h.setTableTime(field, atMs)
	default:
		h.setPackedTime(field, atMs)
	}
}

func (h *Hash) setTableTime(field []byte, atMs int64) {
	if h.tableTimes == nil {
		h.tableTimes = new(zset.SortedSet)
	}
	if atMs != Never {
		h.tableTimes.Set(field, float64(atMs), &types.DefaultLimits)
	} else if h.tableTimes.Delete(field); h.tableTimes.Len() == 0 {
		h.tableTimes = nil
	}
}

func (h *Hash) setPackedTime(field []byte, atMs int64) {
	if h.packedTimes > 0 {
		offset, found := h.packed.Find(field, h.stride())
		if !found {
			return
		}
		offset = h.packed.Skip(offset, 2)
		if times := h.packedTimes + countOf(atMs) - countOf(h.timeAt(offset)); times > 0 {
			h.packed.Replace(offset, packTime(new([8]byte), atMs))
			h.packedTimes = times
			return
		}
	}
	// The first time comes, or the last one goes.
	h.repack(countOf(atMs), func(entry Entry) (Entry, bool) {
		if bytes.Equal(entry.Field, field) {
			entry.ExpiresAtMs = atMs
		}
		return entry, true
	})
}

// NextExpiryMs implements types.Perishable.
func (h *Hash) NextExpiryMs() (earliestMs int64) {
	if h.tableTimes != nil {
		_, score := h.tableTimes.At(0)
		return int64(score)
	}
	if h.packedTimes > 0 {
		for entry := range h.Entries() {
			if atMs := entry.ExpiresAtMs; atMs != Never && (earliestMs == Never || atMs < earliestMs) {
				earliestMs = atMs
			}
		}
	}
	return earliestMs
}

// RemoveExpired implements types.Perishable.
func (h *Hash) RemoveExpired(nowMs int64, limit int) (fields [][]byte) {
	if h.tableTimes != nil {
		return h.removeExpiredFromTable(nowMs, limit)
	}
	if h.packedTimes == 0 {
		return nil
	}
	hasExpired := func(entry Entry) bool { return entry.ExpiresAtMs != Never && entry.ExpiresAtMs < nowMs }
	for entry := range h.Entries() {
		if hasExpired(entry) {
			fields = append(fields, entry.Field) // repack leaves these bytes alone
		}
	}
	h.repack(h.packedTimes-len(fields), func(entry Entry) (Entry, bool) { return entry, !hasExpired(entry) })
	return fields
}

func (h *Hash) removeExpiredFromTable(nowMs int64, limit int) [][]byte {
	expired := h.tableTimes.ByScore(zset.ScoreBound{}, zset.ScoreBound{Score: float64(nowMs), Exclusive: true})
	expired = expired.Limit(zset.Ascending, 0, limit)
	fields := make([][]byte, 0, expired.Len())
	if expired.Len() == h.Len() { // the usual end of a hash that was filled at one go
		for field := range h.tableTimes.All() {
			fields = append(fields, field)
		}
		*h = Hash{}
		return fields
	}
	for field := range h.tableTimes.Range(expired, zset.Ascending) {
		fields = append(fields, slices.Clone(field))
		h.table.Delete(field)
	}
	if h.tableTimes.DeleteRange(expired); h.tableTimes.Len() == 0 {
		h.tableTimes = nil
	}
	return fields
}

// repack writes a small hash anew, given how many times it will have. The
// memory is new too: a hash with times outlives the bytes that Reset lent it.
func (h *Hash) repack(times int, revise func(Entry) (revised Entry, keep bool)) {
	size := len(h.packed)
	if h.packedTimes == 0 {
		size += h.Len() + times*timeBits/8
	}
	packed := slices.Grow(flat.Strings(nil), size)
	for entry := range h.Entries() {
		entry, keep := revise(entry)
		if !keep {
			continue
		}
		packed.Append(entry.Field)
		packed.Append(entry.Value)
		if times > 0 {
			packed.Append(packTime(new([8]byte), entry.ExpiresAtMs))
		}
	}
	h.packed, h.packedTimes = packed, times
}

// countOf is what a field with this time adds to packedTimes.
func countOf(atMs int64) int { return int(min(atMs, 1)) }

// packTime returns six bytes, the lowest first, or none for Never.
func packTime(room *[8]byte, atMs int64) []byte {
	binary.LittleEndian.PutUint64(room[:], uint64(atMs))
	return room[:countOf(atMs)*timeBits/8]
}

func (h *Hash) timeAt(offset int) int64 {
	var word [8]byte
	packed, _ := h.packed.At(offset)
	copy(word[:], packed)
	return int64(binary.LittleEndian.Uint64(word[:]))
}
