package control_test

import (
	"fmt"
	"slices"
	"strings"

	"redoubt/internal/control"
)

// slotLedger follows a slot from shard to shard.
type slotLedger struct {
	latest     *version // that any client has been told of
	lossLayout uint64   // the last in which an alert gave its writes up
	isWritten  bool     // since forgetWrites
	moves      int
}

func (w *world) acknowledgeAllOf(h *host) {
	w.acknowledged = h.log
	for slot, content := range h.log.last().slots.get() {
		w.slots[slot].latest = content.version
	}
}

// checkSlotReply is checkReply for one slot, whichever shards have had it.
func (w *world) checkSlotReply(p *process, r reply) {
	l, seen := &w.slots[r.slot], r.version.get()
	switch {
	case r.layout < l.lossLayout:
		return
	case seen.writes < r.slotFloor || r.isWrite && seen.writes == r.slotFloor:
		w.violation("lost write: %s shows %d writes to slot %d, after %d were acknowledged", p.on, seen.writes, r.slot, r.slotFloor)
	case r.keys != seen.keys:
		w.violation("left-over data: %s shows %v in slot %d, whose writes have made it %v", p.on, r.keys, r.slot, seen.keys)
	case r.version.follows(l.latest):
		l.latest = r.version
	case !l.latest.follows(r.version):
		w.violation("lost write: %s shows a history of slot %d that has forked from what was acknowledged", p.on, r.slot)
	}
	l.isWritten = l.isWritten || r.isWrite
}

func (w *world) allowLossOfSlots(shard int) {
	for slot := range w.slots {
		if ownedBy(w.decided, shard).has(slot) {
			w.slots[slot].latest, w.slots[slot].lossLayout = nil, w.decided.Layout
		}
	}
}

func (w *world) noteLayout(last, t *control.Topology) {
	if !t.IsCluster || last == nil || last.Layout == t.Layout {
		return
	}
	var owners, places []int
	for slot := range w.slots {
		if owners = append(owners, t.OwnerOf(slot*blockSize)); owners[slot] != last.OwnerOf(slot*blockSize) {
			w.slots[slot].moves++
		}
	}
	for _, h := range w.watched {
		if places = append(places, control.NoShard); t.Node(h.id()) != nil {
			places[len(places)-1] = t.Node(h.id()).Shard
		}
	}
	w.note("DECIDED layout %d, slots in %v, hosts in %v, %d moves, %d transfers", t.Layout, owners, places, len(t.Moves), len(t.Plan.Transfers))
}

func (w *world) forgetWrites() {
	for slot := range w.slots {
		w.slots[slot].isWritten = false
	}
}

func (w *world) unwritten(slots slotMask) string {
	for slot := range w.slots {
		if slots.has(slot) && !w.slots[slot].isWritten {
			return fmt.Sprint("no write is acknowledged in slot ", slot)
		}
	}
	return ""
}

func (w *world) hasSpare() bool {
	return slices.ContainsFunc(w.decided.Nodes, func(n control.Node) bool { return !n.Witness && !w.decided.IsInUse(n.Shard) })
}

// unfinished is empty once a cluster has done all that it has the nodes for.
func (w *world) unfinished() string {
	t := w.decided
	if t == nil {
		return "no cluster is founded"
	}
	for index := range t.Shards {
		if t.IsInUse(index) && len(t.CopiesOf(index)) <= t.Replicas && w.hasSpare() {
			return fmt.Sprintf("shard %d is short of a copy, though there is a spare", index)
		}
	}
	for _, transfer := range t.Plan.Transfers {
		if len(t.CopiesOf(transfer.To)) > min(t.Replicas, 1) {
			return fmt.Sprintf("slots %v have not reached shard %d", transfer.Slots, transfer.To)
		}
	}
	return ""
}

// isForWantOfNodes reports a problem that a cluster is right to have, as a shard is short of a copy and nothing is spare.
func (w *world) isForWantOfNodes(problem string) bool {
	for index := range w.decided.Shards {
		if w.formation.IsCluster && len(w.decided.CopiesOf(index)) < 2 && strings.Contains(strings.ToLower(problem), fmt.Sprintf("shard %d ", index)) {
			return true
		}
	}
	return w.decided.Plan.IsRunning() && strings.Contains(problem, "rolled back")
}

func (w *world) holdsJustItsSlots(h *host) bool {
	node := w.decided.Node(h.id())
	if node == nil {
		return false
	}
	var want contents
	for slot, l := range w.slots {
		if ownedBy(w.decided, node.Shard).has(slot) {
			want[slot] = content{l.latest.get().keys, l.latest}
		}
	}
	return h.log.last().slots.get() == want
}
