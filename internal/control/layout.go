package control

import (
	"errors"
	"fmt"
	"slices"

	"redoubt/internal/hashslot"
)

// layoutChange is a compare-and-set on the layout, with one of its parts set.
// So whatever its author saw of slots, nodes and epochs still holds when it is applied.
type layoutChange struct {
	Expects uint64 `json:"expects"`

	Assign   *Transfer     `json:"assign,omitempty"`
	Open     *OpenSlot     `json:"open,omitempty"`
	Reassign *reassignment `json:"reassign,omitempty"`
	Plan     *Plan         `json:"plan,omitempty"`
	Start    *Move         `json:"start,omitempty"`
}

type reassignment struct {
	Node NodeID `json:"node"`
	To   int    `json:"to"`
}

func (t *Topology) changeLayout(c *layoutChange) (holds bool) {
	switch {
	case c.Assign != nil && (c.Assign.To == NoShard || t.hasShard(c.Assign.To) && len(t.Shards[c.Assign.To].InSync) > 0):
		t.assign(c.Assign.Slots, c.Assign.To)
	case c.Open != nil:
		t.Open = append(slices.Clip(t.Open), *c.Open)
	case c.Reassign != nil:
		return t.reassign(c.Reassign.Node, c.Reassign.To)
	case c.Plan != nil:
		t.Plan, t.Moves = *c.Plan, nil
	case c.Start != nil:
		t.Moves = append(slices.Clip(t.Moves), *c.Start)
	default:
		return false
	}
	return true
}

// The methods below propose once, as the operator's commands do.

func (m *Machine) proposeLayout(c layoutChange, event Event) error {
	err := m.CanDecide()
	if c.Expects = m.topology.Layout; err == nil {
		m.propose("layout "+string(encodeJSON(c)), change{Layout: &c, Event: event})
	}
	return err
}

// Assign gives slots to a shard, or with NoShard to none, and closes those that are open. It moves no keys,
// so the caller has made sure that no other shard has any, and that none can get any.
func (m *Machine) Assign(slots hashslot.Set, to int) error {
	var event Event
	for slot := range slots.All() {
		if owner := m.topology.OwnerOf(slot); owner != NoShard && len(m.topology.CopiesOf(owner)) == 0 {
			event = m.event("alert", "an operator has given away slots of shard %d, which has no node left. Their keys are lost", owner)
		}
	}
	return m.proposeLayout(layoutChange{Assign: &Transfer{to, slots}}, event)
}

// OpenSlot is for the primary that is to get a slot by MIGRATE, and has no old keys of it.
func (m *Machine) OpenSlot(slot int) error {
	switch t := m.topology; {
	case t.OwnerOf(slot) == NoShard:
		return fmt.Errorf("hash slot %d has no owner to be moved from", slot)
	case t.OpenTo(slot) != NoShard || new(t.Plan.Left()).Has(slot):
		return fmt.Errorf("hash slot %d is being moved already", slot)
	}
	return m.proposeLayout(layoutChange{Open: &OpenSlot{slot, m.Node.Shard}}, Event{})
}

// Replicate makes this node a copy of another shard.
func (m *Machine) Replicate(shard int) error {
	t, own := m.topology, m.Node.Shard
	if t.HoldsData(own) && (m.shard().Primary.Node == m.Node.ID || m.shard().Epoch == 0) {
		return errors.New("this node is the primary of a shard that has slots")
	} else if t.HoldsData(own) && m.shard().IsInSync(m.self()) && m.liveMember(m.shard().Primary) == nil {
		return errors.New("this node has writes that its shard may need, as its primary is out of reach")
	}
	return m.reassign(m.Node.ID, shard, "an operator has asked for it")
}

func (m *Machine) reassign(id NodeID, to int, cause string) error {
	event := m.event("reassigned", "%s is a copy of shard %d, as %s", m.topology.nameOf(id), to, cause)
	if to == NoShard {
		event = m.event("reassigned", "%s is a spare, as %s", m.topology.nameOf(id), cause)
	}
	return m.proposeLayout(layoutChange{Reassign: &reassignment{id, to}}, event)
}

// Begin has slots moved. The plan's ID is the caller's to choose, and to look for.
func (m *Machine) Begin(plan Plan) error {
	left := plan.Left()
	if running := &m.topology.Plan; running.IsRunning() {
		return fmt.Errorf("slots are being moved already, to %s; wait for that, or run: redoubt rebalance --cancel", running.Purpose)
	} else if at := slices.IndexFunc(m.topology.Open, func(open OpenSlot) bool { return left.Has(open.Slot) }); at >= 0 {
		return fmt.Errorf("hash slot %d is being moved with MIGRATE; wait for that", m.topology.Open[at].Slot)
	}
	assigned := m.topology.Assigned()
	for _, transfer := range plan.Transfers {
		if !m.topology.hasShard(transfer.To) || !transfer.Slots.Without(assigned.Without(m.topology.SlotsOf(transfer.To))).IsEmpty() {
			return errors.New("slots have changed hands since the plan was made; try again")
		}
	}
	plan.Slots = left.Len()
	return m.proposeLayout(layoutChange{Plan: &plan}, m.event("moving", "%d slots are to be moved, to %s", plan.Slots, plan.Purpose))
}

// Cancel leaves each slot where it is.
func (m *Machine) Cancel() error {
	plan := m.topology.Plan
	left := plan.Left().Len()
	plan.Transfers, plan.IsCancelled = nil, true
	return m.proposeLayout(layoutChange{Plan: &plan}, m.event("moving", "an operator has cancelled the move of the last %d of %d slots", left, plan.Slots))
}
