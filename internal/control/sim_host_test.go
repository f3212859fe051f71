package control_test

import (
	"fmt"
	"slices"
	"time"

	"go.etcd.io/raft/v3/raftpb"

	"redoubt/internal/control"
)

// host is what outlasts a process.
type host struct {
	*world
	*process // nil while none runs
	disk
	name, address string
	zone          string
	priority      int
	peers         []string // if not all the hosts
	hasClients    bool

	raftCuts   int    // Raft's messages to it are lost while this is above zero
	diskStalls int    // no write is finished while this is above zero
	diskFault  string // the log takes nothing
}

// disk holds a log of which a power cut may spare only what is synced.
type disk struct {
	identity control.Identity
	saved    control.Save
	log      log
	synced   int
}

// process is a run of the server.
type process struct {
	on       *host
	machine  *control.Machine
	topology *control.Topology // the last that has been checked

	clockOffset time.Duration
	clockRate   float64
	pauses      int
	backlog     []func()

	wanted control.Duty
	duties int // how often that has changed
	gate   control.Gate
	data
	slotWork
}

func (h *host) String() string     { return h.name }
func (h *host) id() control.NodeID { return h.identity.Node }

func (h *host) others() []*host {
	return slices.DeleteFunc(slices.Clone(h.hosts), func(other *host) bool { return other == h })
}

func (h *host) seeds() (seeds []string) {
	if h.peers != nil {
		return h.peers
	}
	for _, peer := range h.hosts {
		if h.seedsByName {
			seeds = append(seeds, peer.name)
		} else {
			seeds = append(seeds, peer.address)
		}
	}
	return seeds
}

func (h *host) start() {
	if h.process != nil {
		return
	}
	if h.id() == 0 {
		h.identity.Node = control.NodeID(h.random.Uint64())
	}
	h.identity, h.synced = h.identity.AtBoot(h.isEverysec), len(h.log)
	h.note("%s starts at %s, in incarnation %d, with %d records", h, h.address, h.identity.Incarnation, len(h.log))
	p := &process{on: h, clockRate: 0.95 + h.random.Float64()/10}
	p.clockOffset = h.between(ms, time.Hour) - p.clock()
	var err error
	p.machine, err = control.Start(control.Config{
		Identity: h.identity, Node: control.Node{Address: h.address, Zone: h.zone, Witness: h.priority == witness}, Seeds: h.seeds(),
		Formation: h.formation, ReplaceAfter: h.replaceAfter,
		NewGroup: func() string { return fmt.Sprintf("%08x", h.random.Uint32()) },
		WallTime: func() time.Time { return time.Unix(0, int64(h.now)).UTC() },
	}, h.saved, p.clock())
	if err != nil {
		h.t.Fatalf("%s cannot start: %v", h, err)
	}
	h.process = p
	p.load()
	p.after(h.between(0, control.TickInterval), p.tick)
}

func (h *host) kill() {
	h.note("FAULT %s is killed", h)
	h.process = nil
}

func (h *host) cutPower() {
	h.note("FAULT %s loses power", h)
	h.process, h.log = nil, h.log.upTo(h.synced+h.random.IntN(len(h.log)-h.synced+1))
}

func (h *host) wipe() {
	h.note("FAULT %s is wiped", h)
	h.process, h.disk = nil, disk{}
}

func (h *host) shutDown() {
	h.note("%s shuts down", h)
	h.process, h.synced, h.identity.Unsafe = nil, len(h.log), false
}

func (h *host) stallDisk() (mend func()) {
	h.note("FAULT the disk of %s stalls", h)
	h.diskStalls++
	return func() {
		h.note("the disk of %s goes on", h)
		h.diskStalls--
	}
}

func (h *host) fillDisk() (mend func()) {
	h.note("FAULT the disk of %s is full", h)
	h.diskFault = "the disk is full"
	return func() {
		h.note("the disk of %s has room", h)
		h.diskFault = ""
	}
}

func (p *process) pause() (resume func()) {
	p.on.note("FAULT %s is paused", p.on)
	p.pauses++
	return func() {
		p.on.note("%s resumes", p.on)
		backlog := p.backlog
		p.pauses, p.backlog = p.pauses-1, nil
		for _, do := range backlog {
			p.whenAwake(do)
		}
	}
}

func (p *process) clock() time.Duration {
	return p.clockOffset + time.Duration(float64(p.on.now)*p.clockRate)
}

func (p *process) isDead() bool { return p.on.process != p }

func (p *process) whenAwake(do func()) {
	switch {
	case p.isDead():
	case p.pauses > 0:
		p.backlog = append(p.backlog, do)
	default:
		do()
	}
}

func (p *process) after(delay time.Duration, do func()) {
	p.on.world.after(delay, func() { p.whenAwake(do) })
}

func (p *process) afterDiskWrite(do func()) {
	p.after(p.on.between(ms/5, 4*ms), func() {
		if p.on.diskStalls > 0 {
			p.after(10*ms, func() { p.afterDiskWrite(do) })
		} else {
			do()
		}
	})
}

func (p *process) tick() {
	h := p.on
	local := control.Local{Loading: p.loads > 0, Fault: h.diskFault, Priority: max(h.priority, 0), LogEpoch: h.log.last().epoch, LogEnd: int64(len(h.log))}
	if p.machine.Topology() == nil && len(h.log) > 0 {
		local.Digest = fmt.Sprint(h.log.last().sum)
	}
	p.machine.Tick(p.clock(), local)
	p.obey()
	p.work()
	p.tendSlots()
	p.after(time.Duration(float64(control.TickInterval)/p.clockRate), p.tick)
}

// obey follows every call that tells the Machine something.
func (p *process) obey() {
	h, gate := p.on, p.machine.Gate()
	h.checkGate(p, gate)
	if t := p.machine.Topology(); t != p.topology {
		p.topology = t
		h.checkDecisions(t)
		p.rerouteSoon()
	}
	p.gate = gate
	p.release()
	envelopes := p.machine.TakeMessages()
	for i := range envelopes {
		h.post(h, &envelopes[i])
	}
	if save := p.machine.TakeSave(); save != nil {
		p.save(save)
	}
	if duty := p.machine.Duty(); duty != p.wanted {
		p.wanted, p.duties = duty, p.duties+1
		number := p.duties
		h.shardOf[duty.Epoch] = p.machine.Node.Shard
		p.after(h.dutyLag(), func() { p.assign(duty, number) })
	}
}

func (p *process) save(save *control.Save) {
	saved := func() {
		if err := p.machine.Saved(p.clock()); err != nil {
			p.on.t.Fatalf("%s cannot go on after a save: %v", p.on, err)
		}
		p.obey()
	}
	if save.IsEmpty() {
		saved()
		return
	}
	p.afterDiskWrite(func() {
		p.on.keep(save)
		p.after(ms/2, saved) // a crash may come between the two
	})
}

func (d *disk) keep(save *control.Save) {
	if save.NewID != 0 {
		d.identity.Node = save.NewID
	}
	entries := slices.Clone(d.saved.Entries)
	if save.Snapshot != nil {
		d.saved.Snapshot = save.Snapshot
		entries = slices.DeleteFunc(entries, func(e *raftpb.Entry) bool {
			return save.Reset || e.GetIndex() <= save.Snapshot.GetMetadata().GetIndex()
		})
	}
	if len(save.Entries) > 0 {
		entries = slices.DeleteFunc(entries, func(e *raftpb.Entry) bool { return e.GetIndex() >= save.Entries[0].GetIndex() })
	}
	if d.saved.Entries = slices.Concat(entries, save.Entries); save.State != nil {
		d.saved.State = save.State
	}
}
