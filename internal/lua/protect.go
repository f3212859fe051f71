package lua

import "errors"

// checkpoint is what a protected call restores when it fails.
type checkpoint struct {
	base, top, depth, nesting, held int
	handling                        bool
}

// begin starts a protected call, whose part of the stack is from top on.
func (l *State) begin(top int) checkpoint {
	if l.nesting == 0 {
		l.work = l.hookEvery
	}
	return checkpoint{l.base, top, l.depth, l.nesting, l.memory.held, l.handling}
}

func (l *State) restore(c *checkpoint) {
	l.closeUpvalues(c.top)
	clear(l.stack[c.top:max(c.top, l.liveTop())]) // or it would still count as in use
	l.base, l.top, l.depth = c.base, c.top, c.depth
	l.nesting, l.memory.held, l.handling = c.nesting, c.held, c.handling
	l.dropFrames()
	if l.nesting == 0 {
		l.tidy()
	}
}

// try runs body and returns what it raised. After an *Error the calls that
// failed are still on Lua's stack, though no longer on Go's.
func (l *State) try(c *checkpoint, body func()) (err error) {
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case *Error:
			const unwindingWork = 256
			l.work -= unwindingWork
			err = failure
		default:
			l.restore(c)
			stop, isInterrupt := failure.(interrupt)
			if !isInterrupt || c.nesting > 0 {
				panic(failure)
			}
			err = stop
		}
	}()
	body()
	return nil
}

// PCall is Call, but returns an error instead of raising it, with the function
// and arguments removed. The error is an *Error, or, from the outermost PCall
// only, that of the hook. A handler that is not Nil is called with the error's
// value while Frame still sees the calls that failed, and its result replaces
// that value. It is not called for lack of memory.
func (l *State) PCall(args, results int, handler Value) error {
	c := l.begin(l.top - args - 1)
	err := l.try(&c, func() { l.Call(args, results) })
	if err != nil && !handler.IsNil() {
		err = l.handle(&c, err, handler)
	}
	return l.end(&c, err)
}

// Protect runs body, and returns what it raises as PCall does. Values that body
// pushed stay on the stack if it succeeds.
func (l *State) Protect(body func()) error {
	c := l.begin(l.top)
	return l.end(&c, l.try(&c, func() {
		l.nest()
		body()
		l.nesting--
	}))
}

func (l *State) end(c *checkpoint, err error) error {
	if err == nil {
		if l.nesting == 0 {
			l.tidy()
		}
		return nil
	}
	l.restore(c)
	if stop, ok := errors.AsType[interrupt](err); ok {
		return stop.err
	}
	return err
}

// handle passes an error through a message handler. An error in the handler
// goes to the handler again, as in Lua 5.1, until there have been too many.
func (l *State) handle(c *checkpoint, err error, handler Value) error {
	for range maxNesting {
		failure, ok := errors.AsType[*Error](err)
		if !ok || failure.OutOfMemory {
			return err
		}
		if handler.Function() == nil {
			break
		}
		l.top, l.nesting, l.memory.held, l.handling = l.liveTop(), c.nesting, c.held, true
		var result Value
		if err = l.try(c, func() { result = l.Call1(handler, failure.Value) }); err == nil {
			return &Error{Value: result}
		}
	}
	if _, ok := errors.AsType[interrupt](err); ok {
		return err
	}
	return &Error{Value: String("error in error handling")}
}
