package control_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"redoubt/internal/control"
)

// ledger is what an observer of all nodes and clients knows.
type ledger struct {
	acknowledged log // the longest that any client has been told of
	shard        control.Shard
	alerts       int
	leaders      map[uint64]*process

	mayLose   bool   // an operator has used force
	lossEpoch uint64 // the last that began with an alert
	onlyReads bool

	servedEpoch uint64 // the highest in which a write was acknowledged
}

func (w *world) violation(format string, args ...any) {
	w.t.Fatalf("VIOLATION at %.3f: %s", w.now.Seconds(), fmt.Sprintf(format, args...))
}

// checkReply is an exact check of linearizability. Each reply shows a whole log, so all must
// be prefixes of one, and each must have all that any client knew when its command was sent.
func (w *world) checkReply(p *process, r reply) {
	writes := r.seen.last().writes
	switch {
	case p.duty.Epoch < w.lossEpoch:
		return
	case r.isWrite && writes <= r.floor:
		w.violation("lost write: %s acknowledges write %d, after %d were acknowledged", p.on, writes, r.floor)
	case writes < r.floor:
		w.violation("stale read: %s shows %d writes, after %d were acknowledged", p.on, writes, r.floor)
	case w.acknowledged.startsWith(r.seen):
	case r.seen.startsWith(w.acknowledged):
		w.acknowledged = r.seen
		w.checkCopies()
	default:
		w.violation("lost write: %s shows a log that has forked from what was acknowledged", p.on)
	}
	if r.isWrite {
		w.servedEpoch = max(w.servedEpoch, p.duty.Epoch)
	}
}

// checkCopies finds a loss that is only waiting for the right crash.
func (w *world) checkCopies() {
	for _, member := range w.shard.InSync {
		h := w.hostOf(member.Node)
		if h == nil || h.identity.Member != member || h.process == nil && h.identity.Unsafe {
			continue
		}
		held := h.log
		if !w.isEverysec {
			held = held[:h.synced]
		}
		if !held.startsWith(w.acknowledged) {
			w.violation("unsafe copy: %s could be promoted, but holds %d records where %d were acknowledged", h, len(held), len(w.acknowledged))
		}
	}
}

func (w *world) checkNewLeader(p *process) {
	epoch := p.duty.Epoch
	if earlier := w.leaders[epoch]; earlier != nil {
		w.violation("epoch led twice: %s leads in %d, as %s has before", p.on, epoch, earlier.on)
	}
	if w.leaders[epoch] = p; epoch >= w.acknowledged.last().epoch && epoch >= w.lossEpoch && !p.on.log.startsWith(w.acknowledged) {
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
	if !p.serves() || w.mayLose {
		return
	}
	for _, h := range w.hosts {
		if h != p.on && h.serves() {
			w.violation("two primaries: %s serves in epoch %d, and %s in %d", p.on, p.duty.Epoch, h, h.duty.Epoch)
		}
	}
}

// checkDecisions looks at each version of the shard's record when the first node learns of it.
func (w *world) checkDecisions(t *control.Topology) {
	if t == nil || t.Shards[0].Version <= w.shard.Version {
		return
	}
	before, shard := w.shard, t.Shards[0]
	w.shard = shard
	var inSync []*host
	for _, member := range shard.InSync {
		inSync = append(inSync, w.hostOf(member.Node))
	}
	w.note("DECIDED version %d, epoch %d, primary %v, in sync %v: %s", shard.Version, shard.Epoch, w.hostOf(shard.Primary.Node), inSync, t.Events[len(t.Events)-1].Text)
	if shard.Epoch < before.Epoch || !shard.IsInSync(shard.Primary) {
		w.violation("the record has gone from %+v to %+v", before, shard)
	}
	if alerts := len(slices.DeleteFunc(slices.Clone(t.Events), func(e control.Event) bool { return e.Kind != "alert" })); alerts > w.alerts {
		w.alerts = alerts
		w.allowLoss(before)
	}
	w.checkCopies()
}

// allowLoss forgets what an alert says may be lost, if there is cause for one.
func (w *world) allowLoss(before control.Shard) {
	for _, member := range before.InSync {
		if h := w.hostOf(member.Node); !w.mayLose && (!w.isEverysec || h != nil && h.identity.Member == member && !w.wasRemoved(h)) {
			w.violation("writes are given up although a copy has kept its incarnation: %+v", member)
		}
	}
	var kept log
	if h := w.hostOf(w.shard.Primary.Node); h != nil {
		kept = h.log[:h.synced]
	}
	w.acknowledged, w.lossEpoch = w.acknowledged.upTo(w.acknowledged.forkWith(kept)), w.shard.Epoch
}

func (w *world) wasRemoved(h *host) bool {
	return slices.ContainsFunc(w.hosts, func(other *host) bool {
		return other.process != nil && other.machine.Topology() != nil && other.machine.Topology().Node(h.id()) == nil
	})
}

// servingHost returns nil while no primary serves.
func (w *world) servingHost() *host {
	if h := w.hostOf(w.shard.Primary.Node); h != nil && h.serves() {
		return h
	}
	return nil
}

// unsettled is empty once every host knows of every other as it is now, and of the right number of voters.
func (w *world) unsettled() string {
	for _, h := range w.hosts {
		if h.process == nil {
			return h.name + " is down"
		}
		view, voters := h.machine.View(), 0
		for _, node := range view.Nodes {
			if other := w.hostOf(node.ID); other == nil || other.address != node.Address {
				return fmt.Sprintf("%s believes in a node at %s", h, node.Address)
			}
			if node.IsVoter {
				voters++
			}
		}
		if wanted := len(w.hosts) - 1 + len(w.hosts)%2; len(view.Nodes) != len(w.hosts) || voters != wanted {
			return fmt.Sprintf("%s knows of %d nodes and %d voters", h, len(view.Nodes), voters)
		}
	}
	return ""
}

func (w *world) unhealthy() string {
	if w.servingHost() == nil || w.servedEpoch != w.shard.Epoch {
		return "no primary serves"
	}
	if why := w.unsettled(); why != "" {
		return why
	}
	for _, h := range w.hosts {
		if h.priority != witness && !w.shard.IsInSync(h.member) {
			return h.name + " is not in sync"
		}
		if problems := h.machine.View().Problems; len(problems) > 0 {
			return h.name + " says: " + strings.Join(problems, "; ")
		}
	}
	return ""
}

const healingLimit = 10 * time.Second

// awaitHealth also demands that a new write is acknowledged, and that the copies are equal once writes stop.
func (w *world) awaitHealth() {
	w.t.Helper()
	w.servedEpoch = 0
	w.await(healingLimit, w.unhealthy)
	w.onlyReads = true
	w.await(healingLimit, func() string {
		for _, h := range w.hosts {
			if h.priority != witness && h.log.last() != w.acknowledged.last() {
				return h.name + " holds other than what was acknowledged"
			}
		}
		return ""
	})
	w.onlyReads = false
}

func describe(duty control.Duty) string {
	switch duty.Role {
	case control.Lead:
		return fmt.Sprintf("leads in epoch %d, %s", duty.Epoch, []string{"frozen", "open", "refusing clients"}[duty.Admission])
	case control.Follow:
		return fmt.Sprintf("follows %s in epoch %d", duty.Primary, duty.Epoch)
	}
	return "is idle"
}
