package lua

import "math"

// What things take on a 64-bit machine, rounded as Go's allocator rounds them.
const (
	pointerBytes     = 8
	valueBytes       = 16
	nodeBytes        = 40
	frameBytes       = 32
	tableBytes       = 80
	functionBytes    = 64
	upvalueBytes     = 48
	threadBytes      = 128
	prototypeBytes   = 160
	instructionBytes = 24 + 4 // with its line
	operandNameBytes = 24
)

// memoryAccount bounds memory without hearing of anything being freed.
type memoryAccount struct {
	limit     int
	charged   int // what was in use when last measured, and every charge since
	measureAt int
	held      int    // in use by native functions, where no walk can see it
	epoch     uint32 // the mark of the objects that the last walk reached

	spareBuffer []byte
	spareArrays spares[Value]
	spareNodes  spares[node]
	recentKeys  [256]Value
}

// SetMemoryLimit bounds the memory in use, in bytes; 0 removes the bound. So as
// not to measure too often, a script may get up to an eighth more.
func (l *State) SetMemoryLimit(bytes int) {
	if bytes <= 0 {
		bytes = math.MaxInt / 4
	}
	l.memory.limit, l.memory.measureAt = bytes, bytes
}

// Charge accounts for bytes that are about to be allocated, or raises "not
// enough memory". Tables, Builders and NewString charge for themselves. Only
// what can be reached from the stack, the globals or the registry counts as in
// use later, so push a large table before filling it.
func (l *State) Charge(bytes int) {
	if bytes > l.memory.measureAt-l.memory.charged {
		l.makeRoom(bytes)
	}
	l.memory.charged += bytes
	l.work -= bytes / BytesPerWork
}

func (l *State) makeRoom(bytes int) {
	m := &l.memory
	if bytes > m.limit {
		raiseOutOfMemory()
	}
	m.charged, m.measureAt = l.MemoryInUse(), m.limit
	if bytes > m.limit-m.charged {
		raiseOutOfMemory()
	}
	m.measureAt = max(m.limit, m.charged+m.limit/8)
}

// hold charges for memory that stays in use until memory.held is set back.
func (l *State) hold(bytes int) {
	l.Charge(bytes)
	l.memory.held += bytes
}

// MemoryInUse measures what is reachable, in time proportional to it.
func (l *State) MemoryInUse() int {
	l.memory.epoch = max(l.memory.epoch+1, 1)
	w := walk{epoch: l.memory.epoch, state: l, bytes: l.memory.held}
	w.reachTable(l.globals)
	w.reachTable(l.registry)
	w.reachTable(l.stringMeta)
	w.reachThread(l.running)
	for len(w.pending) > 0 {
		v := w.pending[len(w.pending)-1]
		w.pending = w.pending[:len(w.pending)-1]
		w.visit(v)
	}
	return w.bytes
}

// walk adds up what can be reached, without recursion.
type walk struct {
	state   *State
	epoch   uint32
	bytes   int
	pending []Value              // marked, but not yet looked into
	seen    map[uintptr]struct{} // long strings and chunks, which have no mark
}

func (w *walk) firstMark(mark *uint32) bool {
	first := *mark != w.epoch
	*mark = w.epoch
	return first
}

func (w *walk) firstSight(v Value) bool {
	if w.seen == nil {
		w.seen = map[uintptr]struct{}{}
	}
	before := len(w.seen)
	w.seen[v.ref.Address()] = struct{}{}
	return len(w.seen) > before
}

// Remembering a short string would take more memory than the string does, so it
// is counted wherever it appears.
const shortStringBytes = 32

func (w *walk) reach(v Value) {
	w.state.work--
	switch v.Type() {
	case TypeString:
		if size := len(v.text()); size <= shortStringBytes || w.firstSight(v) {
			w.bytes += size
		}
	case TypeTable:
		w.reachTable(v.Table())
	case TypeFunction:
		if w.firstMark(&v.Function().mark) {
			w.pending = append(w.pending, v)
		}
	case TypeThread:
		w.reachThread(v.thread())
	}
}

func (w *walk) reachTable(t *Table) {
	if t != nil && w.firstMark(&t.mark) {
		w.pending = append(w.pending, t.Value())
	}
}

func (w *walk) reachThread(t *thread) {
	if t != nil && w.firstMark(&t.mark) {
		w.pending = append(w.pending, object(t, TypeThread))
	}
}

func (w *walk) visit(v Value) {
	switch v.Type() {
	case TypeTable:
		w.visitTable(v.Table())
	case TypeFunction:
		w.visitFunction(v.Function())
	default:
		w.visitThread(v.thread())
	}
}

func (w *walk) visitTable(t *Table) {
	w.bytes += tableBytes + cap(t.array)*valueBytes + len(t.nodes)*nodeBytes
	w.reachTable(t.meta)
	for _, v := range t.array {
		w.reach(v)
	}
	for i := range t.nodes {
		w.reach(t.nodes[i].key)
		w.reach(t.nodes[i].value)
	}
}

func (w *walk) visitFunction(f *Function) {
	w.bytes += functionBytes + len(f.upvalues)*pointerBytes
	w.reachTable(f.env)
	if f.proto != nil && w.firstSight(object(f.proto.chunk, TypeNil)) {
		w.bytes += f.proto.chunk.bytes
	}
	for _, u := range f.upvalues {
		if w.firstMark(&u.mark) {
			w.bytes += upvalueBytes
			w.reach(u.closed)
			w.reachThread(u.owner)
		}
	}
}

// visitThread also clears what earlier calls left on the stack, so that what is
// not counted is not kept.
func (w *walk) visitThread(t *thread) {
	s := &t.saved
	if t == w.state.running {
		s = &w.state.callStack
	}
	w.bytes += threadBytes + len(s.stack)*valueBytes + cap(s.frames)*frameBytes
	top := s.liveTop()
	w.state.work -= s.used - top + len(s.frames)
	clear(s.stack[top:s.used])
	clear(s.frames[s.depth:])
	for _, v := range s.stack[:top] {
		w.reach(v)
	}
	w.reachThread(t.resumer)
}

func (p *prototype) bytes() int {
	return prototypeBytes + len(p.code)*instructionBytes + len(p.names)*operandNameBytes +
		len(p.children)*pointerBytes + len(p.captures)*2
}
