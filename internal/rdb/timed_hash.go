package rdb

import (
	"strconv"

	"redoubt/internal/types/hash"
)

// A hash whose fields have times comes in two forms. The listpack holds field,
// value and time. The plain form starts with the earliest time, and puts before
// each field its distance from that, plus one. In both, zero is no time. The
// release candidates of Redis 7.4 lacked the earliest time, and so the distances.
//
// Valkey puts the time after each value, in eight bytes, with -1 for none.

const valkeyNever = -1

func (w *encoder) timedHash(h *hash.Hash) {
	earliestMs := h.NextExpiryMs()
	w.uint64(uint64(earliestMs))
	w.length(h.Len())
	for entry := range h.Entries() {
		if entry.ExpiresAtMs == hash.Never {
			w.number(0)
		} else {
			w.number(uint64(entry.ExpiresAtMs - earliestMs + 1))
		}
		w.string(entry.Field)
		w.string(entry.Value)
	}
}

func (w *encoder) valkeyTimedHash(h *hash.Hash) {
	w.length(h.Len())
	for entry := range h.Entries() {
		w.string(entry.Field)
		w.string(entry.Value)
		if entry.ExpiresAtMs == hash.Never {
			entry.ExpiresAtMs = valkeyNever
		}
		w.uint64(uint64(entry.ExpiresAtMs))
	}
}

func valkeyFieldTime(r *Reader, to *builder) {
	atMs := r.in.time()
	switch {
	case atMs == valkeyNever:
		atMs = hash.Never
	case atMs == hash.Never:
		atMs = 1
	case atMs > hash.LatestMs:
		r.in.fail(unsupported("field times beyond the year 10889"))
	}
	r.emit(to, strconv.AppendInt(r.digits[:0], atMs, 10))
}

func timedListpack(r *Reader, to *builder) {
	r.in.fixed(8)
	listpack(r, to)
}

func timedFields(r *Reader, to *builder) { r.readTimedFields(to, signed(r.in.fixed(8))) }

func timedFieldsDraft(r *Reader, to *builder) { r.readTimedFields(to, 1) }

// readTimedFields hands on the elements in the order of the listpack.
func (r *Reader) readTimedFields(to *builder, earliestMs int64) {
	for n := r.in.length(); n > 0 && r.in.err == nil; n-- {
		atMs := int64(r.in.length())
		if atMs != 0 {
			if !isFieldTime(atMs) || !isFieldTime(earliestMs) {
				r.in.fail(corruptf("a field's time is out of range"))
			}
			atMs = max(earliestMs+atMs-1, 1) // zero would mean never
		}
		plainString(r, to)
		plainString(r, to)
		r.emit(to, strconv.AppendInt(r.digits[:0], atMs, 10))
	}
}

func isFieldTime(atMs int64) bool { return 0 <= atMs && atMs <= hash.LatestMs }
