package control_test

import (
	"slices"
	"time"

	"redoubt/internal/control"
)

// network counts the faults on each path, so that they can overlap.
type network struct {
	cuts    map[[2]*host]int
	weather weather
	lastAt  map[string]*host // spares a search among thousands
	tap     func(from, to *host, message *control.Message)
}

func newNetwork() network {
	return network{cuts: make(map[[2]*host]int), lastAt: make(map[string]*host)}
}

// weather is what befalls messages on any path. The zero value is a good local network.
type weather struct {
	lost, repeated, late float64
	lateness             time.Duration
}

// cut stops all from one host to others, until the function that it returns is called.
func (w *world) cut(from *host, to ...*host) (mend func()) {
	w.note("FAULT nothing passes from %s to %s", from, to)
	add := func(n int) {
		for _, h := range to {
			w.cuts[[2]*host{from, h}] += n
		}
	}
	add(1)
	return func() {
		w.note("the way from %s to %s is mended", from, to)
		add(-1)
	}
}

// deafen is cut in the other direction.
func (w *world) deafen(h *host, to ...*host) (mend func()) {
	var mends []func()
	for _, other := range to {
		mends = append(mends, w.cut(other, h))
	}
	return inTurn(mends...)
}

func (w *world) separate(h *host, from ...*host) (mend func()) {
	return inTurn(w.cut(h, from...), w.deafen(h, from...))
}

func (w *world) loseRaft(h *host) func() {
	w.note("FAULT Raft's messages to %s are lost", h)
	h.raftCuts++
	return func() {
		w.note("Raft's messages reach %s", h)
		h.raftCuts--
	}
}

func inTurn(steps ...func()) func() {
	return func() {
		for _, step := range steps {
			step()
		}
	}
}

func (w *world) isCut(from, to *host) bool { return from != to && w.cuts[[2]*host{from, to}] > 0 }

func (w *world) latency() time.Duration {
	if w.random.Float64() < w.weather.late {
		return w.between(0, w.weather.lateness)
	}
	return w.between(ms/10, ms)
}

func (w *world) resolve(address string) *host {
	isThere := func(h *host) bool { return h != nil && (h.address == address || h.name == address) }
	if h := w.lastAt[address]; isThere(h) {
		return h
	}
	if at := slices.IndexFunc(w.hosts, isThere); at >= 0 {
		w.lastAt[address] = w.hosts[at]
		return w.hosts[at]
	}
	return nil
}

// post delivers to whichever process is at the address when the message gets there.
func (w *world) post(from *host, envelope *control.Envelope) {
	deliver := func() {
		to := w.resolve(envelope.Address)
		if to == nil || to.process == nil || w.isCut(from, to) || envelope.Message.Raft != nil && to.raftCuts > 0 {
			return
		}
		p := to.process
		p.whenAwake(func() {
			p.machine.Receive(p.clock(), &envelope.Message)
			p.obey()
		})
	}
	if w.tap != nil {
		w.tap(from, w.resolve(envelope.Address), &envelope.Message)
	}
	if w.random.Float64() >= w.weather.lost {
		w.after(w.latency(), deliver)
	}
	if w.random.Float64() < w.weather.repeated {
		w.after(w.between(0, w.weather.lateness), deliver)
	}
}
