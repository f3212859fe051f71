package lua

import "math"

// State is an interpreter with its globals.
type State struct {
	callStack // that of the running thread

	work      int // what is left before the hook is due
	hook      func() error
	hookEvery int

	memory memoryAccount

	nesting  int  // Go calls into Lua that are under way
	handling bool // a message handler is running, and may exceed the depth limits a little

	running, main     *thread
	globals, registry *Table
	stringMeta        *Table
}

// NewState returns a State with the base and coroutine libraries in its
// globals, no hook and no bound on memory.
func NewState() *State {
	l := &State{main: &thread{status: statusRunning}}
	l.running = l.main
	l.SetHook(0, nil)
	l.SetMemoryLimit(0)
	l.globals, l.registry = l.NewTable(0, 2), l.NewTable(0, 0)
	l.callStack = newCallStack()
	l.openBase()
	l.openCoroutine()
	return l
}

// Globals returns the table that is _G at first.
func (l *State) Globals() *Table { return l.globals }

// Registry returns a table that scripts cannot reach. Values that the host
// keeps count as memory in use only if they can be reached from here.
func (l *State) Registry() *Table { return l.registry }

// SetStringMetatable sets the metatable that all strings share.
func (l *State) SetStringMetatable(meta *Table) { l.stringMeta = meta }

// BytesPerWork is how many bytes can be copied or compared in a unit of work.
const BytesPerWork = 32

// SetHook has hook called after about every so many units of work, counted
// afresh in each outermost call; a unit is roughly an instruction, or a few
// nanoseconds. If it returns an error, the outermost PCall or Protect returns
// that same error: no script can catch it, and no message handler runs. The hook
// may call Frame and MemoryInUse but must not run Lua. A nil hook removes it.
func (l *State) SetHook(every int, hook func() error) {
	if hook == nil {
		every = math.MaxInt
	}
	l.hook, l.hookEvery, l.work = hook, every, every
}

// Work counts units of work, and calls the hook if it is due. A native function
// calls it in any loop whose length a script controls.
func (l *State) Work(units int) {
	if l.work -= units; l.work < 0 {
		l.callHook()
	}
}

// interrupt is the panic that carries a hook's error.
type interrupt struct{ err error }

func (i interrupt) Error() string { return i.err.Error() }

func (l *State) callHook() {
	l.work = l.hookEvery
	if l.hook == nil {
		return
	}
	if err := l.hook(); err != nil {
		panic(interrupt{err})
	}
}
