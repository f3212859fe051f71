package lua

import "math"

const (
	callWork = 8
	// suspend is what a native function returns to suspend the running thread.
	suspend = math.MinInt
)

// Call calls the function that was pushed before the last args values, and
// replaces them all with that many results, or with all for MultipleResults.
func (l *State) Call(args, results int) {
	l.nest()
	base, origin := l.base, l.top-args-1
	l.reserve(origin + results)
	if f := l.callable(origin); f.native != nil {
		l.callNative(f, origin, results)
	} else {
		l.enter(f, origin, results).entry = true
		l.execute()
	}
	l.base = base
	l.nesting--
}

// Call1 calls f and returns its first result.
func (l *State) Call1(f Value, args ...Value) Value {
	l.Push(f)
	for _, v := range args {
		l.Push(v)
	}
	l.Call(len(args), 1)
	return l.Pop()
}

const nestingMessage = "C stack overflow"

func (l *State) nest() {
	if l.nesting++; l.nesting >= l.limit(maxNesting) {
		l.runError(nestingMessage)
	}
}

// callable returns the function in a slot. For another value with a __call, it
// puts that there, and the value becomes the first argument.
func (l *State) callable(slot int) *Function {
	v := l.stack[slot]
	if f := v.Function(); f != nil {
		return f
	}
	f := l.metamethod(v, eventCall).Function()
	if f == nil {
		l.operandError("call", v, slot)
	}
	l.insert(slot, f.Value())
	return f
}

// callNative calls f with the values from after origin to the top. It reports
// false if f suspended the thread, and then leaves its frame for resume.
func (l *State) callNative(f *Function, origin, wanted int) bool {
	*l.pushFrame() = frame{function: f, origin: int32(origin), base: int32(origin + 1), wanted: int32(wanted)}
	l.base = origin + 1
	l.Work(callWork + l.top - origin)
	count := f.native(l)
	if count == suspend {
		return false
	}
	l.leave(l.top-count, count)
	return true
}

// enter starts a call of a Lua function with the values from after origin to the top.
func (l *State) enter(f *Function, origin, wanted int) *frame {
	p, base := f.proto, origin+1
	l.Work(len(p.code))
	if p.isVararg {
		base = l.setVarargsAside(p, origin)
	} else {
		l.reserve(base + p.registers)
		for slot := l.top; slot < base+p.parameters; slot++ {
			l.stack[slot] = Nil
		}
	}
	call := l.pushFrame()
	*call = frame{function: f, origin: int32(origin), base: int32(base), wanted: int32(wanted)}
	return call
}

// setVarargsAside starts the registers above all the arguments, copies the
// named ones there, and returns that base.
func (l *State) setVarargsAside(p *prototype, origin int) int {
	firstExtra := origin + 1 + p.parameters
	for l.top < firstExtra {
		l.Push(Nil)
	}
	base, arg := l.top, Nil
	l.reserve(base + p.registers)
	if p.fillsArg {
		t := l.NewTable(base-firstExtra, 1)
		copy(t.array, l.stack[firstExtra:base])
		t.SetString("n", Int(base-firstExtra))
		arg = t.Value()
	}
	for i := range p.parameters {
		l.stack[base+i], l.stack[origin+1+i] = l.stack[origin+1+i], Nil
	}
	if p.hasArg {
		l.stack[base+p.parameters] = arg
	}
	l.top = base + p.registers
	return base
}

// leave ends the innermost call, whose results are the count values from first.
// The top is left just after those that the caller takes.
func (l *State) leave(first, count int) {
	l.depth--
	call := &l.frames[l.depth]
	origin, wanted := int(call.origin), int(call.wanted)
	if wanted == MultipleResults {
		wanted = count
		l.work -= count
	}
	stack := l.stack
	for i := range wanted {
		if i < count {
			stack[origin+i] = stack[first+i]
		} else {
			stack[origin+i] = Nil
		}
	}
	l.top = origin + wanted
}

// replaceCall makes a tail call of the Lua function at origin.
func (l *State) replaceCall(f *Function, origin int) {
	// Entering first leaves the caller in place if that fails.
	l.enter(f, origin, 0)
	l.depth--
	old, call := &l.frames[l.depth-1], &l.frames[l.depth]
	l.closeUpvalues(int(old.base))
	end := int(call.base) + f.proto.parameters + int(flag(f.proto.hasArg))
	l.top = int(old.origin) + copy(l.stack[old.origin:], l.stack[origin:end])
	old.function, old.base, old.pc = f, call.base-(call.origin-old.origin), 0
	old.tailCalls = min(old.tailCalls, math.MaxInt32-1) + 1
}

// varargs copies count extra arguments, or all for toTop, to the slots from target on.
func (l *State) varargs(call *frame, target, count int) {
	first, end := int(call.origin)+1+call.function.proto.parameters, int(call.base)
	if count == toTop {
		count = end - first
		l.Work(count)
		l.reserve(target + count)
		l.top = target + count
	}
	slots := l.stack[target : target+count]
	clear(slots[copy(slots, l.stack[first:end]):])
}

// liveTop returns the first slot that the innermost call is not using.
func (s *callStack) liveTop() int {
	if s.depth > 0 {
		if call := &s.frames[s.depth-1]; call.function.proto != nil {
			return max(s.top, int(call.base)+call.function.proto.registers)
		}
	}
	return s.top
}
