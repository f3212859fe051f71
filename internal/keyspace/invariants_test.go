package keyspace

import (
	"errors"
	"fmt"
	"iter"

	"redoubt/internal/hashdir"
)

func (k *Keyspace) allTables() iter.Seq[*table] {
	return func(yield func(*table) bool) {
		for i := range k.stripes {
			for _, t := range k.stripes[i].tables {
				if t != nil && !yield(t) {
					return
				}
			}
		}
	}
}

func (t *table) allSegments() iter.Seq2[uint64, *segment] {
	return func(yield func(uint64, *segment) bool) {
		for part := range t.partCounts {
			for first, seg := range t.directory.Part(uint64(part) << (64 - t.topBits)) {
				if !yield(first, seg) {
					return
				}
			}
		}
	}
}

func (k *Keyspace) segmentCount() (count int) {
	for t := range k.allTables() {
		for range t.allSegments() {
			count++
		}
	}
	return count
}

// totals are the figures that a table keeps as it changes.
type totals struct {
	keys, expiring, slots, boxes int
	boxBytes                     int64
	expirySum                    uint64
}

func (t *table) check() error {
	var found totals
	for first, seg := range t.allSegments() {
		if err := t.checkSegment(first, seg, &found); err != nil {
			return fmt.Errorf("segment %016x: %w", first, err)
		}
	}
	kept := totals{t.countAmong(nil), t.expiries.count, t.slotCount, len(t.boxes.all) - len(t.boxes.vacant), t.boxes.heldBytes, t.expiries.sumLow}
	if kept != found {
		return fmt.Errorf("the table counts %+v, but holds %+v", kept, found)
	}
	return nil
}

func (t *table) checkSegment(first uint64, seg *segment, found *totals) error {
	_, depth := t.directory.At(first)
	keysBefore, runStart, previousTag := found.keys, 0, uint32(0)
	for i, s := range seg.slots {
		if s == 0 {
			runStart = i + 1
			continue
		}
		hash := t.Hash(t.keyOf(s.entry()))
		switch owner, _ := hashdir.Span(hash, depth); {
		case owner != first || s.tag() != tagOf(hash, depth):
			return fmt.Errorf("slot %d does not match its key's hash", i)
		case s.tag() < previousTag:
			return fmt.Errorf("slot %d is out of order", i)
		case seg.home(s.tag()) > i || seg.home(s.tag()) < runStart:
			return fmt.Errorf("slot %d cannot be reached from its home", i)
		}
		if err := t.checkEntry(seg, s, hash, found); err != nil {
			return fmt.Errorf("slot %d: %w", i, err)
		}
		previousTag = s.tag()
	}
	if found.keys-keysBefore != seg.count || runStart != len(seg.slots) {
		return errors.New("the count is wrong, or the last slot is taken")
	}
	found.slots += len(seg.slots)
	return nil
}

func (t *table) checkEntry(seg *segment, s slot, hash uint64, found *totals) error {
	e := s.entry()
	switch atMs := e.expiresAtMs(); {
	case !s.ref().Fits(e.decode(new(Value))):
		return errors.New("its block has the wrong size")
	case s&slotSaved != 0 && !t.capture.isBefore(hash):
		return errors.New("it is marked, but no snapshot will reach it")
	case e.hasExpiry() != (s&slotExpires != 0):
		return errors.New("it disagrees with its entry about expiry")
	case e.hasExpiry():
		if max(seg.due.groupMs[dueGroup(s.tag())], seg.due.earliestMs, t.expiries.earliestMs) > atMs {
			return errors.New("the sweep would come too late")
		}
		found.expiring++
		found.expirySum += uint64(atMs)
	}
	if found.keys++; e.isBoxed() {
		found.boxes++
		found.boxBytes += t.boxOf(e).heldBytes
	}
	return nil
}
