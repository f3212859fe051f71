package lua

const (
	// MultipleResults asks a call for all of its results.
	MultipleResults = -1
	// MaxNativeSlots is the stack that Lua 5.1 allows a native function.
	MaxNativeSlots = 8000

	maxCallDepth = 20000
	maxNesting   = 200
	// handlerHeadroom lets a message handler run when a depth limit was the error.
	handlerHeadroom = 25

	// windowSlots is how far the stack always extends past its used part. It lets
	// a frame be an array that a one-byte register number cannot overrun.
	windowSlots = 256
	firstSlots  = windowSlots + 32
	// A stack larger than this is given back after a run.
	keptSlots, keptFrames = 2048, 128
)

// callStack is the part of a thread that changes as it runs.
type callStack struct {
	stack []Value
	base  int // the first argument of the running native function
	top   int // the first free slot, in a native function or after an open call
	used  int // the slots from here on are nil

	// frames[:depth] are the calls under way; the rest is left from earlier ones.
	frames []frame
	depth  int

	open *upvalue // the open upvalues, from the highest slot down
}

// frame is a call under way.
type frame struct {
	function  *Function
	origin    int32 // the slot of the function, where the results go
	base      int32 // the slot of its first register or argument
	pc        int32 // the instruction after the one being run
	wanted    int32 // how many results the caller takes
	tailCalls int32 // how many calls this one has replaced
	entry     bool  // it was called from Go, and execute returns with it
}

func newCallStack() callStack { return callStack{stack: make([]Value, firstSlots)} }

// reserve makes the slots below end usable. It may move the stack.
func (l *State) reserve(end int) {
	if end > l.used {
		l.extendStack(end)
	}
}

func (l *State) extendStack(end int) {
	if end+windowSlots > len(l.stack) {
		size := max(end+windowSlots, len(l.stack)*3/2)
		l.Charge(size * valueBytes)
		l.moveStack(size)
	}
	l.used = end
}

func (s *callStack) moveStack(size int) {
	moved := make([]Value, size)
	copy(moved, s.stack[:s.used])
	s.stack = moved
	for u := s.open; u != nil; u = u.next {
		u.value = &moved[u.slot]
	}
}

// pushFrame returns a new frame with undefined contents. It may move the others.
func (l *State) pushFrame() *frame {
	if l.depth == len(l.frames) {
		l.extendFrames()
	}
	l.depth++
	return &l.frames[l.depth-1]
}

func (l *State) extendFrames() {
	if l.depth >= l.limit(maxCallDepth) {
		l.runError("stack overflow")
	}
	if l.depth == cap(l.frames) {
		size := max(4, 2*l.depth)
		l.Charge(size * frameBytes)
		l.frames = append(make([]frame, 0, size), l.frames...)
	}
	l.frames = l.frames[:l.depth+1]
}

func (l *State) limit(depth int) int {
	if l.handling {
		return depth + handlerHeadroom
	}
	return depth
}

// dropFrames forgets the frames of calls that have returned.
func (s *callStack) dropFrames() {
	clear(s.frames[s.depth:])
	s.frames = s.frames[:s.depth]
}

// tidy follows an outermost call, and leaves nothing of it but its results.
func (l *State) tidy() {
	clear(l.stack[l.top:l.used])
	l.used = l.top
	l.dropFrames()
	if len(l.stack) > keptSlots+l.used {
		l.moveStack(l.used + keptSlots/2)
	}
	if cap(l.frames) > keptFrames {
		l.frames = nil
	}
}

// Top returns how many values the running native function has on its stack: at
// first, its arguments. The host has such a stack too.
func (l *State) Top() int { return l.top - l.base }

// SetTop drops values or adds nils, to leave n.
func (l *State) SetTop(n int) {
	end := l.base + n
	if end > l.top {
		l.reserve(end)
		clear(l.stack[l.top:end])
	} else if l.nesting == 0 {
		l.top = end
		l.tidy()
	}
	l.top = end
}

// Arg returns the nth value on the stack, counting from 1, or nil past the top.
func (l *State) Arg(n int) Value {
	if slot := l.base + n - 1; slot < l.top {
		return l.stack[slot]
	}
	return Nil
}

// Args returns the values on the stack. The slice is valid until the next push or call.
func (l *State) Args() []Value { return l.stack[l.base:l.top] }

// SetArg replaces the nth value on the stack, which must exist.
func (l *State) SetArg(n int, v Value) { l.Args()[n-1] = v }

// Push adds a value to the stack, which grows as needed.
func (l *State) Push(v Value) {
	l.reserve(l.top + 1)
	l.stack[l.top] = v
	l.top++
}

// Return pushes v and returns 1, to end a native function with one result.
func (l *State) Return(v Value) int {
	l.Push(v)
	return 1
}

// Pop removes the last value from the stack and returns it.
func (l *State) Pop() Value {
	l.top--
	v := l.stack[l.top]
	l.stack[l.top] = Nil
	return v
}

// HasRoom reports whether n more values keep the stack within MaxNativeSlots.
func (l *State) HasRoom(n int) bool { return n <= MaxNativeSlots-l.Top() }

// CheckStack raises "stack overflow (what)" unless HasRoom(n).
func (l *State) CheckStack(n int, what string) {
	if !l.HasRoom(n) {
		l.Errorf("stack overflow (%s)", what)
	}
	l.Work(max(n, 0))
}

// insert puts v in a slot, moving up those from there to the top.
func (l *State) insert(slot int, v Value) {
	l.Push(Nil)
	copy(l.stack[slot+1:l.top], l.stack[slot:])
	l.stack[slot] = v
}
