package control

import (
	"fmt"

	"redoubt/internal/hashslot"
)

// The source's primary drives a move. It streams the slots to the target's, which has
// emptied them, then seals them, and commits once the target has committed all of it.
// From then on the slots may be the target's at any moment, so the source serves them
// again only when it has seen the move end in another way.

// moveEnd holds while the move is in the topology, and so only one end does.
type moveEnd struct {
	ID      uint64 `json:"id"`
	Commits bool   `json:"commits,omitempty"`
	Setback string `json:"setback,omitempty"`
}

func (t *Topology) endMove(end *moveEnd) (holds bool) {
	move := t.findMove(func(move *Move) bool { return move.ID == end.ID })
	if move == nil {
		return false
	}
	if t.Plan.Setback = end.Setback; end.Commits {
		t.assign(move.Slots, move.To)
		return true
	}
	moves := t.Moves
	t.Moves = nil
	for _, other := range moves {
		if other.ID != end.ID {
			t.Moves = append(t.Moves, other)
		}
	}
	return true
}

// departure is how far a primary has come with a move.
type departure struct {
	id       uint64
	isSealed bool
	end      *moveEnd // is proposed until the move is over
}

// Outgoing returns the move that this node is to drive, or nil.
func (m *Machine) Outgoing() *Move {
	if m.leadership == nil {
		return nil
	}
	return m.topology.MoveFrom(m.Node.Shard)
}

// Incoming returns the move that this node is to take in, or nil.
func (m *Machine) Incoming() *Move {
	if m.leadership == nil {
		return nil
	}
	return m.topology.MoveTo(m.Node.Shard)
}

// NextTransfer returns slots of the plan that this node could start to move now, or nil.
func (m *Machine) NextTransfer() *Transfer {
	if m.leadership == nil || !m.topology.Plan.IsRunning() || m.Outgoing() != nil || m.Gate().LeaseUntil <= m.now || m.leaving {
		return nil
	}
	own := m.topology.SlotsOf(m.Node.Shard)
	for _, transfer := range m.topology.Plan.Transfers {
		transfer.Slots = transfer.Slots.Within(own)
		if !transfer.Slots.IsEmpty() && m.topology.MoveTo(transfer.To) == nil && m.topology.isFitForSlots(transfer.To) && m.isServing(transfer.To) {
			return &transfer
		}
	}
	return nil
}

// isFitForSlots keeps a move from leaving keys with fewer copies than they are meant to have.
func (t *Topology) isFitForSlots(shard int) bool {
	return t.Shards[shard].Epoch != 0 && len(t.Shards[shard].InSync) >= min(t.Replicas+1, 2)
}

// StartMove proposes once to move some slots of the NextTransfer.
func (m *Machine) StartMove(slots hashslot.Set) {
	if next := m.NextTransfer(); next != nil && !slots.Within(next.Slots).IsEmpty() {
		t := m.topology
		move := Move{t.Layout, m.Node.Shard, next.To, m.leadership.epoch, t.Shards[next.To].Epoch, slots.Within(next.Slots)}
		_ = m.proposeLayout(layoutChange{Start: &move}, Event{}) // the caller asks again
	}
}

// departure returns nil unless this node drives the move.
func (m *Machine) departure(id uint64) *departure {
	if move := m.Outgoing(); move == nil || move.ID != id {
		return nil
	}
	if l := m.leadership; l.departure.id != id {
		l.departure = departure{id: id}
	}
	return &m.leadership.departure
}

// Seal adds a move's slots to those that are Withheld.
func (m *Machine) Seal(id uint64) {
	if d := m.departure(id); d != nil && d.end == nil {
		d.isSealed = true
	}
}

// Commit follows once the target has committed all that was logged before the slots were withheld.
func (m *Machine) Commit(id uint64) {
	if d := m.departure(id); d != nil && d.isSealed && d.end == nil {
		d.end = &moveEnd{ID: id, Commits: true}
		m.continueMove()
	}
}

// Abort gives a move up, unless its commit may have been proposed.
func (m *Machine) Abort(id uint64, setback string) {
	if d := m.departure(id); d != nil && d.end == nil {
		d.isSealed, d.end = false, &moveEnd{ID: id, Setback: setback}
		m.continueMove()
	}
}

// Withheld returns the slots that the shard owns, but that this node must not serve.
func (m *Machine) Withheld() (slots hashslot.Set) {
	if move := m.Outgoing(); move != nil && m.departure(move.ID).isSealed {
		return move.Slots
	}
	return slots
}

func (m *Machine) continueMove() {
	d, plan := &m.leadership.departure, &m.topology.Plan
	if move := m.Outgoing(); move == nil || move.ID != d.id || d.end == nil {
		return
	}
	var event Event
	if d.end.Commits {
		event = m.event("moved", "%d slots have been moved, to %s", plan.Slots, plan.Purpose) // is kept only with the last
	} else if d.end.Setback != plan.Setback {
		event = m.event("moving", "a move of slots is rolled back, and will be tried again: %s", d.end.Setback)
	}
	m.propose(fmt.Sprint("end of move ", d.id), change{End: d.end, Event: event})
}

// endStrandedMoves is the Raft leader's. A source that is gone, and is not replaced, would keep its target from taking other slots.
func (m *Machine) endStrandedMoves() {
	for i := range m.topology.Moves {
		move := &m.topology.Moves[i]
		if source := &m.topology.Shards[move.From]; m.isSilent(source.Primary.Node) && !m.isVouchedFor(source) {
			end := &moveEnd{ID: move.ID, Setback: m.topology.nameOf(source.Primary.Node) + " is silent"}
			m.propose(fmt.Sprint("end of move ", move.ID), change{End: end})
		}
	}
}
