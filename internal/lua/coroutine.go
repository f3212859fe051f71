package lua

import "errors"

// thread is a coroutine. Lua 5.1 cannot yield through a native function, so a
// suspended thread has nothing on Go's stack and needs no goroutine.
type thread struct {
	saved   callStack // empty while it runs
	resumer *thread
	nesting int // the State's when it was resumed, and the only one at which it may yield
	mark    uint32
	status  threadStatus
}

type threadStatus uint8

const (
	statusSuspended threadStatus = iota
	statusRunning
	statusNormal
	statusDead
)

var statusNames = [...]string{"suspended", "running", "normal", "dead"}

func (l *State) openCoroutine() {
	library := l.NewTable(0, 6)
	l.globals.SetString("coroutine", library.Value())
	library.Register("create", coroutineCreate)
	library.Register("resume", coroutineResume)
	library.Register("running", coroutineRunning)
	library.Register("status", coroutineStatus)
	library.Register("wrap", coroutineWrap)
	library.Register("yield", coroutineYield)
}

func coroutineCreate(l *State) int {
	if f := l.Arg(1).Function(); f == nil || f.native != nil {
		l.ArgError(1, "Lua function expected")
	}
	l.Charge(threadBytes + firstSlots*valueBytes)
	t := &thread{saved: newCallStack()}
	t.saved.stack[0], t.saved.top, t.saved.used = l.Arg(1), 1, 1
	return l.Return(object(t, TypeThread))
}

func (l *State) checkThread(n int) *thread {
	t := l.Arg(n).thread()
	if t == nil {
		l.ArgError(n, "coroutine expected")
	}
	return t
}

func coroutineResume(l *State) int {
	if failure := l.resume(l.checkThread(1), 1); failure != nil {
		l.Push(Bool(false))
		return 1 + l.Return(failure.Value)
	}
	l.SetArg(1, Bool(true))
	return l.Top()
}

func coroutineWrap(l *State) int {
	coroutineCreate(l)
	v := l.Arg(l.Top())
	return l.Return(l.NewFunction(func(l *State) int {
		if failure := l.resume(v.thread(), 0); failure != nil {
			l.raiseWithPosition(failure.Value, 1)
		}
		return l.Top()
	}, v).Value())
}

func coroutineYield(l *State) int {
	if l.running == l.main || l.nesting != l.running.nesting {
		l.runError("attempt to yield across metamethod/C-call boundary")
	}
	return suspend
}

func coroutineStatus(l *State) int { return l.Return(String(statusNames[l.checkThread(1).status])) }

func coroutineRunning(l *State) int {
	if l.running == l.main {
		return l.Return(Nil)
	}
	return l.Return(object(l.running, TypeThread))
}

// resume runs t with all but the first kept values on the stack, and replaces
// those with what it yields or returns.
func (l *State) resume(t *thread, kept int) *Error {
	args := l.Args()[kept:]
	switch {
	case len(args) > MaxNativeSlots:
		l.Errorf("too many arguments to resume")
	case t.status != statusSuspended:
		return &Error{Value: l.NewString("cannot resume " + statusNames[t.status] + " coroutine")}
	case l.nesting >= maxNesting:
		return &Error{Value: String(nestingMessage)}
	}
	results, err := l.runThread(t, args)
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure
	}
	if len(results) >= MaxNativeSlots {
		l.Errorf("too many results to resume")
	}
	l.SetTop(kept)
	l.reserve(l.top + len(results))
	l.top += copy(l.stack[l.top:], results)
	return nil
}

// runThread switches to t, and back however that ends.
func (l *State) runThread(t *thread, args []Value) (results []Value, err error) {
	t.resumer = l.running
	l.switchTo(t, statusNormal)
	c := l.begin(0)
	status := statusDead
	defer func() {
		if status == statusDead {
			l.closeUpvalues(0)
			l.callStack = callStack{}
		}
		l.switchTo(t.resumer, status)
		t.resumer, l.nesting, l.memory.held = nil, c.nesting, c.held
	}()
	err = l.try(&c, func() {
		l.nesting++
		t.nesting = l.nesting
		for _, v := range args {
			l.Push(v)
		}
		if l.depth == 0 {
			l.enter(l.stack[0].Function(), 0, MultipleResults).entry = true
		} else {
			l.leave(l.top-len(args), len(args))
		}
		if l.execute(); l.depth == 0 {
			l.base = 0
		} else {
			status = statusSuspended
		}
		results = l.Args()
	})
	return results, err
}

// switchTo makes t the running thread, and gives the one that was a new status.
func (l *State) switchTo(t *thread, status threadStatus) {
	l.running.saved, l.running.status = l.callStack, status
	l.callStack, l.running = t.saved, t
	t.saved, t.status = callStack{}, statusRunning
}
