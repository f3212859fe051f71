package lua

// Native is a function written in Go. It finds its arguments on the stack,
// pushes its results and returns how many there are.
type Native func(l *State) int

// Function is a Lua closure or a native function.
type Function struct {
	proto    *prototype
	env      *Table
	upvalues []*upvalue
	native   Native
	mark     uint32
	iterates iteration
}

// iteration marks the native functions that a for loop need not really call.
type iteration uint8

const (
	everyKey iteration = 1 + iota
	everyItem
)

// upvalue is a variable that closures share. It is open while it is still on a stack.
type upvalue struct {
	value  *Value
	closed Value
	next   *upvalue // the next open one
	owner  *thread  // whose stack it keeps alive while open
	slot   int32
	mark   uint32
}

// NewFunction makes a native function. If its Go closure keeps Lua values
// alive, list them in retained, so that they count as memory in use.
func (l *State) NewFunction(native Native, retained ...Value) *Function {
	l.Charge(functionBytes + len(retained)*(pointerBytes+upvalueBytes))
	f := &Function{native: native, upvalues: make([]*upvalue, len(retained))}
	for i, v := range retained {
		f.upvalues[i] = &upvalue{closed: v}
	}
	return f
}

// Register does t[name] = a new native function.
func (t *Table) Register(name string, native Native) {
	t.SetString(name, t.state.NewFunction(native).Value())
}

// Load makes a function that runs the chunk with env as its globals. It can be
// called any number of times, and never raises an error.
func (l *State) Load(c *Chunk, env *Table) *Function {
	l.memory.charged += functionBytes
	return &Function{proto: c.main, env: env}
}

// IsNative reports whether f is written in Go.
func (f *Function) IsNative() bool { return f.native != nil }

// Value returns f as a Value.
func (f *Function) Value() Value { return object(f, TypeFunction) }

// newClosure instantiates a child of the function whose registers start at base.
func (l *State) newClosure(p *prototype, parent *Function, base int) *Function {
	l.Charge(functionBytes + len(p.captures)*(pointerBytes+upvalueBytes))
	f := &Function{proto: p, env: parent.env, upvalues: make([]*upvalue, len(p.captures))}
	for i, c := range p.captures {
		if c.isRegister {
			f.upvalues[i] = l.openUpvalue(int32(base) + int32(c.index))
		} else {
			f.upvalues[i] = parent.upvalues[c.index]
		}
	}
	return f
}

func (l *State) openUpvalue(slot int32) *upvalue {
	link := &l.open
	for *link != nil && (*link).slot > slot {
		link = &(*link).next
	}
	if *link == nil || (*link).slot != slot {
		*link = &upvalue{value: &l.stack[slot], next: *link, owner: l.running, slot: slot}
	}
	return *link
}

// closeUpvalues moves the captured variables from a slot on off the stack.
func (s *callStack) closeUpvalues(slot int) {
	for u := s.open; u != nil && int(u.slot) >= slot; u = s.open {
		s.open = u.next
		u.closed, u.value, u.next, u.owner = *u.value, &u.closed, nil, nil
	}
}
