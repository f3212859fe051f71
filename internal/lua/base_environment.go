package lua

import "errors"

// functionMeant returns the function that the first argument is, or whose level it is.
func (l *State) functionMeant(level func() int) *Function {
	if f := l.Arg(1).Function(); f != nil {
		return f
	}
	n := level()
	if n < 0 {
		l.ArgError(1, "level must be non-negative")
	}
	call, exists := l.frameAt(n)
	if !exists {
		l.ArgError(1, "invalid level")
	}
	if call == nil {
		l.Errorf("no function environment for tail call at level %d", n)
	}
	return call.function
}

func baseGetfenv(l *State) int {
	if f := l.functionMeant(func() int { return l.OptInt(1, 1) }); f.native == nil {
		return l.Return(f.env.Value())
	}
	return l.Return(l.env.Value())
}

func baseSetfenv(l *State) int {
	env := l.CheckTable(2)
	f := l.functionMeant(func() int { return l.CheckInt(1) })
	if level, ok := l.Arg(1).ToNumber(); ok && level == 0 {
		l.env = env
		return 0
	}
	if f.native != nil {
		l.Errorf("'setfenv' cannot change environment of given object")
	}
	f.env = env
	return l.Return(f.Value())
}

func baseLoadString(l *State) int {
	source := l.CheckString(1)
	return l.returnLoaded(l.Compile(source, l.OptString(2, source)))
}

func baseLoad(l *State) int {
	name := l.OptString(2, "=(load)")
	reader := l.CheckFunction(1).Value()
	err := l.Protect(func() {
		source := l.NewBuilder()
		for piece := l.Call1(reader); !piece.IsNil(); piece = l.Call1(reader) {
			text, ok := piece.ToText()
			if !ok {
				l.Errorf("reader function must return a string")
			}
			if text == "" {
				break
			}
			source.AddString(text)
		}
		l.Push(source.Value())
	})
	if err != nil {
		return l.returnLoaded(nil, err)
	}
	return l.returnLoaded(l.Compile(l.Arg(l.Top()).Text(), name))
}

func (l *State) returnLoaded(chunk *Chunk, err error) int {
	if failure, ok := errors.AsType[*Error](err); ok {
		l.Push(Nil)
		return 1 + l.Return(failure.Value)
	}
	return l.Return(l.Load(chunk, l.env).Value())
}

func baseGCInfo(l *State) int { return l.Return(Int(l.MemoryInUse() / 1024)) }

// baseCollectGarbage leaves collecting to Go. The options that would steer a
// collector change nothing, and answer as if Lua's defaults were still set.
func baseCollectGarbage(l *State) int {
	const defaultPercent = 200
	var result Value
	switch option := l.OptString(1, "collect"); option {
	case "count":
		result = Number(float64(l.MemoryInUse()) / 1024)
	case "collect", "stop", "restart":
		result = Int(0)
	case "step":
		result = Bool(true)
	case "setpause", "setstepmul":
		result = Int(defaultPercent)
	default:
		l.ArgError(1, "invalid option '"+option+"'")
	}
	l.OptInt(2, 0)
	return l.Return(result)
}
