package control_test

import (
	"fmt"
	"slices"

	"redoubt/internal/control"
)

// ledger is what an observer of all nodes and clients knows.
type ledger struct {
	*shardLedger // of the first shard, which a group without slots is
	shards       []*shardLedger
	slots        [slotCount]slotLedger
	decided      *control.Topology // the latest that any node knows
	alerts       []control.Event
	leaders      map[uint64]*process // by epoch
	shardOf      map[uint64]int      // likewise

	mayLose   bool // an operator has used force
	isSplit   bool // there are several groups, of which no one ledger can be kept
	onlyReads bool
}

type shardLedger struct {
	shard        control.Shard
	acknowledged log    // the longest that any client has been told of
	lossEpoch    uint64 // the last that need not have begun with that
	servedEpoch  uint64 // the highest in which a write was acknowledged
}

func newLedger() ledger {
	first := new(shardLedger)
	return ledger{shardLedger: first, shards: []*shardLedger{first}, leaders: make(map[uint64]*process), shardOf: make(map[uint64]int)}
}

// ledgerOf is that of the shard which a host has last been given.
func (w *world) ledgerOf(h *host) *shardLedger {
	if w.decided != nil && w.decided.Node(h.id()) != nil {
		return w.shards[w.decided.Node(h.id()).Shard]
	}
	return w.shardLedger
}

// ledger is that of the shard which the data works for.
func (p *process) ledger() *shardLedger { return p.on.shards[p.on.shardOf[p.duty.Epoch]] }

// holderOf returns nil if a member has lost its incarnation.
func (w *world) holderOf(member control.Member) *host {
	h := w.hostOf(member.Node)
	if h == nil {
		return nil
	}
	incarnation := h.identity.Incarnation
	for _, node := range slices.Concat(w.decided.Nodes, w.decided.Banned) {
		if node.ID == member.Node {
			incarnation += node.Reassignments
		}
	}
	if incarnation != member.Incarnation {
		return nil
	}
	return h
}

func (w *world) violation(format string, args ...any) {
	w.t.Fatalf("VIOLATION at %.3f: %s", w.now.Seconds(), fmt.Sprintf(format, args...))
}

// checkReply is an exact check of linearizability. Each reply shows a whole log, so all must
// be prefixes of one, and each must have all that any client knew when its command was sent.
func (w *world) checkReply(p *process, r reply) {
	if w.formation.IsCluster {
		w.checkSlotReply(p, r)
	}
	l, writes := p.ledger(), r.seen.last().writes
	switch {
	case p.duty.Epoch < l.lossEpoch:
		return
	case r.isWrite && writes <= r.floor:
		w.violation("lost write: %s acknowledges write %d, after %d were acknowledged", p.on, writes, r.floor)
	case writes < r.floor:
		w.violation("stale read: %s shows %d writes, after %d were acknowledged", p.on, writes, r.floor)
	case l.acknowledged.startsWith(r.seen):
	case r.seen.startsWith(l.acknowledged):
		l.acknowledged = r.seen
		w.checkCopies(l)
	default:
		w.violation("lost write: %s shows a log that has forked from what was acknowledged", p.on)
	}
	if r.isWrite {
		l.servedEpoch = max(l.servedEpoch, p.duty.Epoch)
	}
}

// checkCopies finds a loss that is only waiting for the right crash.
func (w *world) checkCopies(l *shardLedger) {
	for _, member := range l.shard.InSync {
		h := w.hostOf(member.Node)
		if h == nil || h.process == nil && h.identity.Unsafe {
			continue
		}
		held := h.log
		if !w.isEverysec {
			held = held[:h.synced]
		}
		if !held.startsWith(l.acknowledged) && w.holderOf(member) != nil {
			w.violation("unsafe copy: %s could be promoted, but holds %d records that do not begin with the %d acknowledged", h, len(held), len(l.acknowledged))
		}
	}
}

func (w *world) checkNewLeader(p *process) {
	if w.isSplit {
		return
	}
	epoch, l := p.duty.Epoch, p.ledger()
	if earlier := w.leaders[epoch]; earlier != nil {
		w.violation("epoch led twice: %s leads in %d, as %s has before", p.on, epoch, earlier.on)
	}
	if w.leaders[epoch] = p; epoch >= l.acknowledged.last().epoch && epoch >= l.lossEpoch && !p.on.log.startsWith(l.acknowledged) {
		w.violation("lost write: %s leads in epoch %d without all that was acknowledged", p.on, epoch)
	}
}

// serves reports that a read would be answered now, or as soon as the process is resumed.
func (p *process) serves() bool {
	return p != nil && p.duty.Role == control.Lead && p.duty.Admission == control.Open && p.gate.Epoch == p.duty.Epoch && p.clock() < p.gate.LeaseUntil
}

func (w *world) checkGate(p *process, gate control.Gate) {
	if gate.Epoch != 0 && gate.Epoch == p.gate.Epoch && gate.Commit < p.gate.Commit {
		w.violation("the commit of %s has gone back from %d to %d", p.on, p.gate.Commit, gate.Commit)
	}
	w.checkSoleServer(p)
}

func (w *world) checkSoleServer(p *process) {
	if !p.serves() || w.mayLose || !p.on.hasClients {
		return
	}
	for _, h := range w.watched {
		if h != p.on && h.serves() && (!w.formation.IsCluster || h.hasBegun && p.hasBegun && h.routes.served()&p.routes.served() != 0) {
			w.violation("two primaries: %s serves in epoch %d what %s does in %d", p.on, p.duty.Epoch, h, h.duty.Epoch)
		}
	}
}

// checkDecisions looks at each version of each record when the first node learns of it.
func (w *world) checkDecisions(t *control.Topology) {
	if t == nil || w.isSplit {
		return
	}
	last, isNews := w.decided, w.decided == nil || t.Layout > w.decided.Layout && t.Group == w.decided.Group
	for index := range t.Shards {
		if index == len(w.shards) {
			w.shards = append(w.shards, new(shardLedger))
		}
		isNews = isNews || t.Shards[index].Version > w.shards[index].shard.Version
	}
	if !isNews {
		return
	}
	w.decided = t
	w.noteLayout(last, t)
	alerts := len(w.alerts)
	for _, event := range t.Events {
		if event.Kind == "alert" && !slices.Contains(w.alerts, event) {
			w.alerts = append(w.alerts, event)
		}
	}
	for index := range t.Shards {
		if t.Shards[index].Version > w.shards[index].shard.Version {
			wasBare := !t.HoldsData(index) || last != nil && (index >= len(last.Shards) || !last.HoldsData(index))
			w.checkRecord(index, wasBare, len(w.alerts) > alerts)
		}
	}
}

func (w *world) checkRecord(index int, wasBare, hasAlert bool) {
	t, l := w.decided, w.shards[index]
	before, shard := l.shard, t.Shards[index]
	l.shard = shard
	var inSync []*host
	for _, member := range shard.InSync {
		inSync = append(inSync, w.hostOf(member.Node))
	}
	w.note("DECIDED shard %d, version %d, epoch %d, primary %v, in sync %v: %s",
		index, shard.Version, shard.Epoch, w.hostOf(shard.Primary.Node), inSync, t.Events[len(t.Events)-1].Text)
	switch {
	case wasBare && shard.Epoch == 0:
		l.acknowledged, l.lossEpoch = nil, t.LastEpoch+1
	case shard.Epoch < before.Epoch || shard.Epoch != 0 && !shard.IsInSync(shard.Primary):
		w.violation("the record has gone from %+v to %+v", before, shard)
	case shard.Epoch == before.Epoch:
	case hasAlert && (!t.IsCluster || t.HoldsData(index) && !before.IsInSync(shard.Primary)):
		w.allowLoss(l, before)
		w.allowLossOfSlots(index)
	case wasBare:
		l.acknowledged, l.lossEpoch = nil, shard.Epoch
	}
	w.checkCopies(l)
}

// allowLoss forgets what an alert says may be lost, if there is cause for one.
func (w *world) allowLoss(l *shardLedger, before control.Shard) {
	for _, member := range before.InSync {
		if h := w.holderOf(member); !w.mayLose && (!w.isEverysec || h != nil && !w.wasRemoved(h)) {
			w.violation("writes are given up although a copy has kept its incarnation: %+v", member)
		}
	}
	var kept log
	if h := w.hostOf(l.shard.Primary.Node); h != nil {
		kept = h.log[:h.synced]
	}
	l.acknowledged, l.lossEpoch = l.acknowledged.upTo(l.acknowledged.forkWith(kept)), l.shard.Epoch
}

func (w *world) wasRemoved(h *host) bool {
	return slices.ContainsFunc(w.hosts, func(other *host) bool {
		return other.process != nil && other.machine.Topology() != nil && other.machine.Topology().Node(h.id()) == nil
	})
}
