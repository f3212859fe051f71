package control_test

import (
	"slices"
	"time"

	"redoubt/internal/control"
)

// record is a client's write, or the start of an epoch. An offset counts records.
type record struct {
	epoch  uint64
	writes int       // up to and with this one
	sum    uint64    // of the log up to here
	slots  *contents // after it, in a cluster
}

// log is never changed in place, so a copy of the slice is a snapshot.
type log []record

func (l log) last() record {
	if len(l) == 0 {
		return record{}
	}
	return l[len(l)-1]
}

func (l log) upTo(end int) log { return slices.Clip(l[:end]) }

func (l log) startsWith(prefix log) bool {
	return len(prefix) <= len(l) && l[:len(prefix)].last() == prefix.last()
}

// forkWith goes by epochs and offsets alone, as replication does.
func (l log) forkWith(other log) int {
	end := min(len(l), len(other))
	for end > 0 && l[end-1].epoch != other[end-1].epoch {
		end--
	}
	return end
}

func (h *host) append(epoch uint64, writes int, slots *contents) {
	h.log = append(h.log, record{epoch, h.log.last().writes + writes, h.random.Uint64(), slots})
}

// data is the part of a server that a Duty is given to.
type data struct {
	assigned  control.Duty // and perhaps not yet carried out
	number    int
	duty      control.Duty
	loads     int
	isSyncing bool

	hasBegun  bool
	held      []reply
	replicas  []*link
	primary   *link
	dialledAt time.Duration
}

// reply tells a client the whole log as it was just after its command.
type reply struct {
	seen     log
	isWrite  bool
	isLeased bool
	floor    int // the writes that clients had been told of when the command was sent
	slotReply
}

// dutyLag is mostly short. In bad weather it is as long as a message may take.
func (w *world) dutyLag() time.Duration { return w.latency() + w.between(0, 2*ms) }

// assign skips a Duty that has been overtaken by a later one.
func (p *process) assign(duty control.Duty, number int) {
	if number > p.number {
		p.assigned, p.number = duty, number
		p.carryOut()
	}
}

func (p *process) load() {
	p.loads++
	p.after(p.on.between(5*ms, 150*ms), func() {
		p.loads--
		p.carryOut()
		p.hold()
	})
}

func (p *process) carryOut() {
	h, next := p.on, p.assigned
	if next == p.duty || p.loads > 0 {
		return
	}
	h.note("%s: %s", h, describe(next))
	if next.Role != p.duty.Role || next.Self != p.duty.Self || next.Epoch != p.duty.Epoch || next.Primary != p.duty.Primary {
		p.primary, p.replicas = nil, nil
		p.held, p.hasBegun, p.dialledAt = nil, false, 0
	}
	if p.duty = next; next.Admission == control.Refused {
		p.held = nil
	}
	p.work()
}

// work is what the data does by itself, and what clients ask of it.
// Every node that thinks that it leads has clients, so some always stay with a deposed primary.
func (p *process) work() {
	h := p.on
	switch {
	case p.loads > 0:
	case p.duty.Role == control.Follow:
		p.dial()
	case p.duty.Role != control.Lead:
	case !p.hasBegun && h.diskFault == "":
		h.checkNewLeader(p)
		p.hasBegun = true
		p.write(0, h.log.last().slots)
		p.machine.Began(p.duty.Epoch, int64(len(h.log)))
		p.reroute()
		p.work()
	case !p.hasBegun:
	case p.duty.Admission == control.Frozen:
		p.machine.Frozen(p.duty.Epoch, p.duty.Turn, int64(len(h.log)))
		p.obey()
	case p.duty.Admission == control.Open && h.hasClients:
		p.after(h.between(0, control.TickInterval), p.runCommand)
	}
	p.sync()
}

func (p *process) runCommand() {
	h := p.on
	if p.duty.Role != control.Lead || p.duty.Admission != control.Open || !p.hasBegun {
		return
	}
	r := reply{isWrite: h.diskFault == "" && !h.onlyReads && h.oneIn(2), floor: p.ledger().acknowledged.last().writes}
	after := h.log.last().slots
	if h.formation.IsCluster {
		if p.routes.served() == 0 {
			return
		}
		r.slotReply, after = p.runOnSlot(r.isWrite)
	}
	if r.isWrite {
		p.write(1, after)
	}
	r.seen = h.log
	p.held = append(p.held, r)
	p.release()
}

// write sends a record to the replicas before it is on the leader's own disk.
func (p *process) write(writes int, slots *contents) {
	p.on.append(p.duty.Epoch, writes, slots)
	for _, l := range p.replicas {
		l.stream()
	}
	p.hold()
}

func (p *process) release() {
	if len(p.held) == 0 || p.gate.Epoch != p.duty.Epoch {
		return
	}
	hasLease, kept := p.clock() < p.gate.LeaseUntil, p.held[:0]
	for _, r := range p.held {
		if r.isLeased = r.isLeased || hasLease; int64(len(r.seen)) <= p.gate.Commit && (r.isWrite || r.isLeased) {
			p.on.checkReply(p, r)
		} else {
			kept = append(kept, r)
		}
	}
	p.held = kept
}

// hold acknowledges as much of the log as appendfsync allows, and sees to the rest.
func (p *process) hold() {
	end := p.on.synced
	if p.on.isEverysec {
		end = len(p.on.log)
	}
	switch epoch, self := p.duty.Epoch, p.duty.Self; {
	case p.loads > 0:
	case p.primary != nil:
		p.primary.acknowledge(end)
	case p.hasBegun:
		p.after(0, func() {
			p.machine.Acked(epoch, self, int64(end))
			p.obey()
		})
	}
	p.sync()
}

func (p *process) sync() {
	h := p.on
	if p.isSyncing || h.synced == len(h.log) || h.diskFault != "" {
		return
	}
	var wait time.Duration
	if p.isSyncing = true; h.isEverysec {
		wait = time.Second
	}
	written := h.log
	p.after(wait, func() {
		p.afterDiskWrite(func() {
			if p.isSyncing = false; h.log.startsWith(written) {
				h.synced = len(written)
			}
			p.hold()
		})
	})
}
