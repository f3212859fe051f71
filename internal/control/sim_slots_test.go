package control_test

import (
	"fmt"
	"math/rand/v2"
	"time"

	"redoubt/internal/control"
	"redoubt/internal/hashslot"
)

// Clients use the first slot of each of a few blocks, which are moved whole.
const (
	slotCount = 8
	blockSize = hashslot.Count / slotCount
	allSlots  = slotMask(1<<slotCount - 1)
)

type slotMask uint8

func (m slotMask) has(slot int) bool { return m&(1<<slot) != 0 }
func (m slotMask) String() string    { return fmt.Sprintf("%08b", uint8(m)) }

func (m slotMask) blocks() (set hashslot.Set) {
	for slot := range slotCount {
		if m.has(slot) {
			set.AddRange(slot*blockSize, (slot+1)*blockSize-1)
		}
	}
	return set
}

func maskWhere(holds func(hashSlot int) bool) (mask slotMask) {
	for slot := range slotCount {
		if holds(slot * blockSize) {
			mask |= 1 << slot
		}
	}
	return mask
}

func ownedBy(t *control.Topology, shard int) slotMask {
	return maskWhere(func(slot int) bool { return t.OwnerOf(slot) == shard })
}

// keys are a slot's values, or zero where there is none.
type keys [2]uint32

// version is a slot's history, which only the observer sees. Nil is the empty one.
type version struct {
	earlier *version
	writes  int
	keys    keys
}

func (v *version) get() version {
	if v == nil {
		return version{}
	}
	return *v
}

func (v *version) follows(other *version) bool {
	for v != nil && v.writes > other.get().writes {
		v = v.earlier
	}
	return v == other
}

type content struct {
	keys    keys
	version *version
}

// contents are never changed once they are logged. Nil is the empty ones.
type contents [slotCount]content

func (c *contents) get() contents {
	if c == nil {
		return contents{}
	}
	return *c
}

// written sets or deletes a key.
func (c *contents) written(slot int, random *rand.Rand) *contents {
	next, key, value := c.get(), random.IntN(len(keys{})), random.Uint32()*random.Uint32N(2)
	history := next[slot].version.get()
	history.earlier, history.writes = next[slot].version, history.writes+1
	next[slot].keys[key], history.keys[key], next[slot].version = value, value, &history
	return &next
}

func (c *contents) without(slots slotMask) *contents {
	next := c.get()
	for slot := range next {
		if slots.has(slot) {
			next[slot] = content{}
		}
	}
	return &next
}

// replaying does to some slots what took a source from one state to another. So it leaves alone a key that the source never had.
func (c *contents) replaying(slots slotMask, from, to *contents) *contents {
	next, before := c.get(), from.get()
	for slot, after := range to.get() {
		for key, value := range after.keys {
			if slots.has(slot) && value != before[slot].keys[key] {
				next[slot].keys[key] = value
			}
		}
		if slots.has(slot) {
			next[slot].version = after.version
		}
	}
	return &next
}

// routes are what the data goes by, which is some time behind the Machine.
type routes struct {
	layout              uint64
	own, held, arriving slotMask
	move                uint64
}

func (r routes) served() slotMask { return r.own &^ r.held }

// slotWork is the data's part in a cluster.
type slotWork struct {
	routes            routes
	driven, imported  uint64 // the last move out, and in
	movesAt, sweepsAt time.Duration
}

// isPrimary is group.State's Serves.
func (p *process) isPrimary() bool {
	return p.hasBegun && p.duty.Role == control.Lead && p.duty.Epoch == p.machine.Leads()
}

func (p *process) rerouteSoon() {
	if p.on.formation.IsCluster {
		p.after(p.on.dutyLag(), p.reroute)
	}
}

func (p *process) reroute() {
	m := p.machine
	if p.routes = (routes{}); !p.on.formation.IsCluster || m.Leads() == 0 || p.duty.Self != m.Duty().Self {
		return
	}
	p.routes = routes{layout: m.Topology().Layout, own: ownedBy(m.Topology(), m.Node.Shard), held: maskWhere(new(m.Withheld()).Has)}
	if move := m.Incoming(); move != nil && p.isPrimary() {
		p.routes.move, p.routes.arriving = move.ID, maskWhere(move.Slots.Has)
	}
	p.on.checkSoleServer(p)
}

// slotReply is what a client is told of one slot.
type slotReply struct {
	content
	slot      int
	slotFloor int    // the writes that clients had been told of when the command was sent
	layout    uint64 // of the routes
}

func (p *process) runOnSlot(isWrite bool) (r slotReply, after *contents) {
	h := p.on
	for r.slot = h.random.IntN(slotCount); !p.routes.served().has(r.slot); {
		r.slot = h.random.IntN(slotCount)
	}
	if after = h.log.last().slots; isWrite {
		after = after.written(r.slot, h.random)
	}
	r.content, r.slotFloor, r.layout = after.get()[r.slot], h.slots[r.slot].latest.get().writes, p.routes.layout
	return r, after
}

func (p *process) tendSlots() {
	h := p.on
	if !h.formation.IsCluster || !h.hasClients || !p.isPrimary() {
		return
	}
	if h.now >= p.movesAt {
		p.movesAt = h.now + h.between(0, 100*ms)
		p.advanceMoves()
	}
	if h.now >= p.sweepsAt {
		p.sweepsAt = h.now + h.between(0, time.Second)
		p.sweep()
	}
}

// sweep deletes what moves have left behind.
func (p *process) sweep() {
	h, t, epoch := p.on, p.machine.Topology(), p.duty.Epoch
	others := allSlots &^ ownedBy(t, p.machine.Node.Shard) &^ ownedBy(t, control.NoShard)
	if move := p.machine.Incoming(); move != nil {
		others &^= maskWhere(move.Slots.Has)
	}
	p.reroute()
	p.after(h.dutyLag(), func() {
		before := h.log.last().slots
		if after := before.without(others &^ p.routes.own &^ p.routes.arriving); p.mayLog(epoch) && p.routes.layout >= t.Layout && *after != before.get() {
			p.write(0, after)
		}
	})
}

func (p *process) mayLog(epoch uint64) bool {
	return p.hasBegun && p.duty.Role == control.Lead && p.duty.Epoch == epoch && p.duty.Admission != control.Frozen && p.on.diskFault == ""
}
