package lua

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Error is a Lua error.
type Error struct {
	Value Value
	// OutOfMemory is set for "not enough memory" from the bound on memory.
	OutOfMemory bool
}

func (e *Error) Error() string {
	if text, ok := e.Value.ToText(); ok {
		return text
	}
	return fmt.Sprintf("(error object is a %s value)", e.Value.Type())
}

// Raise raises v as it is. It does not return.
func (l *State) Raise(v Value) { panic(&Error{Value: v}) }

// Errorf raises a message, after the position of the native function's caller,
// as luaL_error does. It does not return.
func (l *State) Errorf(format string, args ...any) {
	l.raiseAt(1, fmt.Sprintf(format, args...))
}

// runError raises a message after the position of the running function.
func (l *State) runError(message string) { l.raiseAt(0, message) }

func (l *State) raiseAt(level int, message string) {
	where := l.Where(level)
	l.chargeString(len(where) + len(message))
	l.Raise(String(where + message))
}

func raiseOutOfMemory() { panic(&Error{Value: String("not enough memory"), OutOfMemory: true}) }

// BeforeZero cuts text where Redis, which passes it as a C string, does.
func BeforeZero(text string) string {
	text, _, _ = strings.Cut(text, "\x00")
	return text
}

// noSlot stands for the place of a value that is not on the stack.
const noSlot = -1

// operandError raises "attempt to ...", naming the variable if the value in that
// slot is an operand of the running instruction.
func (l *State) operandError(action string, v Value, slot int) {
	if call, _ := l.frameAt(0); call != nil {
		if o := call.operandIn(slot); o.kind != unnamed {
			l.runError(fmt.Sprintf("attempt to %s %s '%s' (a %s value)", action, nameKinds[o.kind], BeforeZero(o.name), v.Type()))
		}
	}
	l.runError(fmt.Sprintf("attempt to %s a %s value", action, v.Type()))
}

// operandIn returns the name that the running instruction has for a slot.
func (f *frame) operandIn(slot int) operandName {
	p := f.function.proto
	if p == nil {
		return operandName{}
	}
	i, _ := slices.BinarySearchFunc(p.names, f.pc-1, func(o operandName, pc int32) int { return cmp.Compare(o.pc, pc) })
	for ; i < len(p.names) && p.names[i].pc == f.pc-1; i++ {
		if int(f.base)+int(p.names[i].register) == slot {
			return p.names[i]
		}
	}
	return operandName{}
}

// calledAs returns the name by which the running native function was called.
func (l *State) calledAs() (name string, isMethod bool) {
	caller, _ := l.frameAt(1)
	if caller == nil || caller.function.proto == nil || caller.pc == 0 {
		return "?", false
	}
	in := caller.function.proto.code[caller.pc-1]
	o := caller.operandIn(int(caller.base) + int(in.a))
	if o.kind == unnamed || in.op != opCall && in.op != opTailCall && in.op != opForIterate {
		return "?", false
	}
	return o.name, o.kind == methodName
}

// frameAt returns the call at a level, or nil for one that a tail call replaced.
func (l *State) frameAt(level int) (call *frame, exists bool) {
	for i := l.depth - 1; i >= 0 && level >= 0; i-- {
		if level == 0 {
			return &l.frames[i], true
		}
		level -= 1 + int(l.frames[i].tailCalls)
		if level < 0 {
			return nil, true
		}
		l.work--
	}
	return nil, false
}

// FrameInfo describes a call under way.
type FrameInfo struct {
	Source string // the name given to Compile; "=[C]" or "=(tail call)" for those
	Line   int    // the current line, or -1
	Native bool
}

// Frame describes a level of the call stack: 0 is the running function, 1 its
// caller. In a message handler, 1 is the function that raised the error.
func (l *State) Frame(level int) (FrameInfo, bool) {
	call, exists := l.frameAt(level)
	switch {
	case !exists:
		return FrameInfo{}, false
	case call == nil:
		return FrameInfo{Source: "=(tail call)", Line: -1}, true
	case call.function.proto == nil:
		return FrameInfo{Source: "=[C]", Line: -1, Native: true}, true
	}
	p := call.function.proto
	return FrameInfo{Source: p.chunk.name, Line: int(p.lines[max(call.pc-1, 0)])}, true
}

// Where returns "chunk:line: " for a level of the call stack, or "" if that is
// not a Lua function.
func (l *State) Where(level int) string {
	const nameBytes = 60
	info, _ := l.Frame(level)
	if info.Line <= 0 {
		return ""
	}
	return fmt.Sprintf("%s:%d: ", shortName(info.Source, nameBytes), info.Line)
}

// shortName abbreviates the name of a chunk as Lua does for a buffer of some size.
func shortName(name string, size int) string {
	if literal, ok := strings.CutPrefix(name, "="); ok {
		return literal[:min(len(literal), size-1)]
	}
	if file, ok := strings.CutPrefix(name, "@"); ok {
		if room := size - 8; len(file) > room {
			return "..." + file[len(file)-room:]
		}
		return file
	}
	shown := name[:min(len(name), size-17)]
	if end := strings.IndexAny(shown, "\r\n"); end >= 0 {
		shown = shown[:end]
	}
	if len(shown) < len(name) {
		shown += "..."
	}
	return `[string "` + shown + `"]`
}
