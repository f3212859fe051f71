package streamcmd

import (
	cmd "redoubt/internal/command"
	"redoubt/internal/event"
	"redoubt/internal/keyspace"
	"redoubt/internal/types/stream"
)

// visit is what one command does for one consumer, and how that is logged.
//
// No command of Redis sets a consumer's times. So an XCLAIM from the log takes
// its TIME as the time at which the consumer was seen and, with FORCE, was
// active. One without any ID does only that.
type visit struct {
	target
	c        *cmd.Context
	group    *stream.Group
	consumer *stream.Consumer

	nowMs    int64
	isActive bool // the consumer was given an entry, other than from its history
	isNew    bool
	changes  int

	// The deliveries that are yet to be logged, which all have the same time and count.
	batch           [usualIDs]stream.ID
	batched         int
	batchMs         int64
	batchDeliveries int64
}

func isReplaying(c *cmd.Context) bool { return c.Keys.Expiry == keyspace.KeepExpired }

// startVisit adds the consumer, if it is new, to a group that exists.
func startVisit(c *cmd.Context, t target, group, consumer []byte) visit {
	v := visit{target: t, c: c, group: t.EditGroup(group), nowMs: c.Keys.NowMs}
	if v.consumer, v.isNew = v.group.EditConsumer(consumer); v.isNew {
		c.Notify(event.Stream, "xgroup-createconsumer", t.key)
	}
	return v
}

// give makes an entry, which exists, pending for the consumer.
func (v *visit) give(id stream.ID, atMs, deliveries int64) {
	v.isActive = true
	v.setPending(id, atMs, deliveries)
}

// repeat is give for a consumer that reads its history, which does not count as activity.
func (v *visit) repeat(id stream.ID, deliveries int64) { v.setPending(id, v.nowMs, deliveries) }

func (v *visit) setPending(id stream.ID, atMs, deliveries int64) {
	v.group.SetPending(stream.Pending{ID: id, Consumer: v.consumer, DeliveredMs: atMs, Deliveries: deliveries})
	v.changes++
	if v.batched == len(v.batch) || v.batched > 0 && deliveries != v.batchDeliveries {
		v.logBatch()
	}
	v.batch[v.batched], v.batchMs, v.batchDeliveries = id, atMs, deliveries
	v.batched++
}

// forget drops what is pending of an entry that has been deleted.
func (v *visit) forget(id stream.ID) {
	if v.group.Acknowledge(id) {
		v.changes++
		e := newEffect(v.c)
		e.add(v.key, v.group.Name)
		e.addID(id)
		e.log("XACK")
	}
}

// logProgress logs the group's place, which the caller has moved.
func (v *visit) logProgress() {
	v.changes++
	e := newEffect(v.c)
	e.addWord("SETID")
	e.add(v.key, v.group.Name)
	e.addID(v.group.LastID)
	e.addOption("ENTRIESREAD", v.group.EntriesRead)
	e.log("XGROUP")
}

// logBatch logs the deliveries so far, or with none only the consumer's times.
func (v *visit) logBatch() {
	ids := v.batch[:v.batched]
	if v.batched = 0; !v.c.Logging {
		return
	}
	e := newEffect(v.c)
	e.add(v.key, v.group.Name, v.consumer.Name)
	e.addWord("0")
	for _, id := range ids {
		e.addID(id)
	}
	if e.addOption("TIME", v.batchMs); len(ids) > 0 {
		e.addOption("RETRYCOUNT", v.batchDeliveries)
		e.addWord("JUSTID")
	}
	if v.isActive {
		e.addWord("FORCE")
	}
	e.log("XCLAIM")
}

// end notes that the consumer was seen, and stores the stream if anything changed.
func (v *visit) end() {
	areTimesLogged := !v.isNew && v.consumer.SeenMs == v.nowMs
	if v.batched > 0 {
		areTimesLogged = v.batchMs == v.nowMs
		v.logBatch()
	}
	if !areTimesLogged {
		v.batchMs = v.nowMs
		v.logBatch()
	}
	if v.consumer.SeenMs = v.nowMs; v.isActive {
		v.consumer.ActiveMs = v.nowMs
	}
	if v.changes > 0 || !areTimesLogged {
		v.store(v.c, max(v.changes, 1))
	}
}
