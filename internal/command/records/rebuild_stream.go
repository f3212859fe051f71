package records

import (
	"slices"

	"redoubt/internal/types/stream"
)

// rebuildStream adds a stand-in for each pending entry that is gone, as only one that exists can be claimed.
// It reports false if there is nothing to claim, or if deleting a stand-in would leave a mark that the stream lacks.
func (r *Rebuilder) rebuildStream(s *stream.Stream) bool {
	gone, claimable := pendingButGone(s), s.FirstID()
	switch {
	case len(gone) == 0 && s.Len() == 0:
		return false
	case s.Len() == 0:
		claimable = gone[0]
	case len(gone) > 0 && claimable.Before(gone[len(gone)-1]) && s.MaxDeletedID.Before(gone[len(gone)-1]):
		return false
	}
	r.addEntries(s, gone)
	for group := range s.Groups() {
		r.start("XGROUP", "CREATE").add(group.Name).id(group.LastID).words("MKSTREAM", "ENTRIESREAD").number(group.EntriesRead)
		for consumer := range group.Consumers() {
			r.addConsumer(group, consumer, claimable)
		}
		for p := range group.PendingFrom(stream.ID{}, nil) {
			r.claim(group, p.Consumer, p.ID, p.DeliveredMs).words("FORCE", "RETRYCOUNT").number(p.Deliveries)
		}
	}
	// Trimming, unlike deleting, leaves no mark on the stream.
	if s.Len() == 0 {
		r.start("XTRIM").words("MAXLEN", "0")
	} else {
		r.start("XTRIM").words("MINID").id(s.FirstID())
	}
	r.end()
	for _, id := range gone {
		if s.Len() > 0 && s.FirstID().Before(id) {
			r.goOn("XDEL").id(id)
		}
	}
	r.start("XSETID").id(s.LastID).words("ENTRIESADDED").number(s.Added).words("MAXDELETEDID").id(s.MaxDeletedID)
	return true
}

// addConsumer lends an entry to one that has been active, since only a claim sets a consumer's times.
func (r *Rebuilder) addConsumer(group *stream.Group, consumer *stream.Consumer, lent stream.ID) {
	if consumer.ActiveMs != stream.Never {
		r.claim(group, consumer, lent, consumer.ActiveMs).words("FORCE")
	}
	r.claim(group, consumer, lent, consumer.SeenMs)
	r.start("XACK").add(group.Name).id(lent)
}

func (r *Rebuilder) claim(group *stream.Group, consumer *stream.Consumer, id stream.ID, atMs int64) *Rebuilder {
	return r.start("XCLAIM").add(group.Name).add(consumer.Name).words("0").id(id).words("JUSTID", "TIME").number(atMs)
}

func pendingButGone(s *stream.Stream) (gone []stream.ID) {
	for group := range s.Groups() {
		for p := range group.PendingFrom(stream.ID{}, nil) {
			if _, exists := s.Get(p.ID); !exists {
				gone = append(gone, p.ID)
			}
		}
	}
	slices.SortFunc(gone, stream.ID.Compare)
	return slices.Compact(gone)
}

func (r *Rebuilder) addEntries(s *stream.Stream, standIns []stream.ID) {
	for entry := range s.Ascend(stream.ID{}, s.LastID) {
		for ; len(standIns) > 0 && standIns[0].Before(entry.ID); standIns = standIns[1:] {
			r.start("XADD").id(standIns[0]).words("", "")
		}
		r.start("XADD").id(entry.ID)
		for range entry.Pairs {
			field, value := entry.Next()
			r.add(field).add(value)
		}
	}
	for _, id := range standIns {
		r.start("XADD").id(id).words("", "")
	}
}

func (r *Rebuilder) id(id stream.ID) *Rebuilder {
	r.scratch = id.Append(r.scratch[:0])
	return r.add(r.scratch)
}
