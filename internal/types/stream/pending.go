package stream

import "iter"

// Pending is an entry that was delivered and has not been acknowledged. The
// entry itself may have been deleted since.
type Pending struct {
	ID          ID
	Consumer    *Consumer
	DeliveredMs int64
	Deliveries  int64
}

// delivery names its consumer by number, so that the collector skips it.
type delivery struct {
	atMs, count int64
	consumer    uint32
}

func (g *Group) describe(id ID, d *delivery) Pending {
	return Pending{id, g.consumers[d.consumer], d.atMs, d.count}
}

// PendingCount counts the group's pending entries.
func (g *Group) PendingCount() int { return g.pending.length }

// PendingCount counts the consumer's pending entries.
func (c *Consumer) PendingCount() int { return c.pending.length }

// PendingBounds returns the least and the greatest pending ID, of which there are some.
func (g *Group) PendingBounds() (least, greatest ID) {
	return g.pending.first().key, g.pending.last().key
}

// Pending returns the pending entry with an ID.
func (g *Group) Pending(id ID) (p Pending, found bool) {
	if d := g.pending.get(id); d != nil {
		return g.describe(id, d), true
	}
	return p, false
}

// PendingFrom yields the pending entries from an ID on: those of one consumer,
// or with nil of all. The group must not change meanwhile.
func (g *Group) PendingFrom(from ID, of *Consumer) iter.Seq[Pending] {
	return func(yield func(Pending) bool) { g.walkPending(from, of, yield) }
}

func (g *Group) walkPending(from ID, of *Consumer, yield func(Pending) bool) {
	if of == nil {
		for id, d := range g.pending.upFrom(from) {
			if !yield(g.describe(id, d)) {
				return
			}
		}
		return
	}
	for id := range of.pending.upFrom(from) {
		if !yield(g.describe(id, g.pending.get(id))) {
			return
		}
	}
}

// Revisit is PendingFrom for a caller that changes the group as it goes.
func (g *Group) Revisit(from ID, of *Consumer) iter.Seq[Pending] {
	return func(yield func(Pending) bool) {
		for p, more := g.firstPending(from, of); more && yield(p); {
			if from, more = p.ID.Next(); more {
				p, more = g.firstPending(from, of)
			}
		}
	}
}

func (g *Group) firstPending(from ID, of *Consumer) (p Pending, found bool) {
	for p := range g.PendingFrom(from, of) {
		return p, true
	}
	return p, false
}

// SetPending makes an entry pending, taking it from any other consumer.
func (g *Group) SetPending(p Pending) {
	d := delivery{p.DeliveredMs, p.Deliveries, p.Consumer.number}
	if old := g.pending.get(p.ID); old == nil {
		g.pending.insert(g.owner, p.ID, d)
	} else {
		holder := old.consumer
		if *g.pending.edit(g.owner, p.ID) = d; holder == d.consumer {
			return
		}
		g.editConsumer(holder).pending.remove(g.owner, p.ID)
	}
	g.editConsumer(d.consumer).pending.insert(g.owner, p.ID, struct{}{})
}

// Acknowledge ends an entry's pending, and reports whether it was.
func (g *Group) Acknowledge(id ID) bool {
	d := g.pending.get(id)
	if d == nil {
		return false
	}
	g.editConsumer(d.consumer).pending.remove(g.owner, id)
	g.pending.remove(g.owner, id)
	return true
}
